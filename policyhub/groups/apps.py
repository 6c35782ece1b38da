from django.apps import AppConfig


class GroupsConfig(AppConfig):
    name = "policyhub.groups"

    def ready(self) -> None:
        from policyhub.groups import proposals
        from policyhub.policies import review
        from policyhub.policies.models import Change

        review.on_approval(Change.Kind.GROUPS, proposals.apply)
