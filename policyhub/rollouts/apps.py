from django.apps import AppConfig


class RolloutsConfig(AppConfig):
    name = "policyhub.rollouts"

    def ready(self) -> None:
        from policyhub.rollouts import notices
        from policyhub.ui.navigation import notice_source

        notice_source(notices.halted)
