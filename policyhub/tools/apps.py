from django.apps import AppConfig


class ToolsConfig(AppConfig):
    name = "policyhub.tools"

    def ready(self) -> None:
        from policyhub.signing.repository import index_signed
        from policyhub.tools import erasing

        index_signed.connect(erasing.note_signed)
