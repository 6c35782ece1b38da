from django.apps import AppConfig


class PoliciesConfig(AppConfig):
    name = "policyhub.policies"

    def ready(self) -> None:
        from policyhub.policies import index
        from policyhub.signing.repository import index_signed

        index_signed.connect(index.note_signed)
