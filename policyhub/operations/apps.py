from importlib import import_module

from django.apps import AppConfig


class OperationsConfig(AppConfig):
    name = "policyhub.operations"

    def ready(self) -> None:
        import_module("policyhub.operations.notices")
