from django.apps import AppConfig


class PoliciesConfig(AppConfig):
    name = "policyhub.policies"

    def ready(self) -> None:
        from policyhub.policies import index
        from policyhub.policies.rollouts import notices
        from policyhub.signing.repository import index_signed
        from policyhub.ui.navigation import notice_source

        index_signed.connect(index.note_signed)
        notice_source(notices.halted)
