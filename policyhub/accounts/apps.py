from importlib import import_module

from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "policyhub.accounts"

    def ready(self) -> None:
        import_module("policyhub.accounts.sign_in")
