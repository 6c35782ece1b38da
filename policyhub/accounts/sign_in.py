"""How django-allauth signs people in here: no sign-up, and every change in the audit trail."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.models import User


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: Any, **kwargs: Any
    ) -> None:
        if not (template or "").endswith(("logged_in.txt", "logged_out.txt")):
            super().add_message(request, level, template, *args, **kwargs)

    @transaction.atomic
    def set_password(self, user: User, password: str) -> None:
        super().set_password(user, password)
        audit.record(Actor.person(user), "person.change-password", user)

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        audit.record(
            Actor.person(user), "person.sign-in", user, after={"from": self.get_client_ip(request)}
        )
