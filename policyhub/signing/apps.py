from django.apps import AppConfig


class SigningConfig(AppConfig):
    name = "policyhub.signing"

    def ready(self) -> None:
        from policyhub.signing import notices
        from policyhub.ui.navigation import notice_source

        notice_source(notices.of_keys)
