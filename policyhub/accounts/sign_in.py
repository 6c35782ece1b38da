"""How django-allauth signs people in here: no sign-up, and every change in the audit trail."""

import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core import context, ratelimit
from allauth.mfa import signals
from allauth.mfa.models import Authenticator
from allauth.mfa.totp.forms import ActivateTOTPForm
from allauth.mfa.totp.internal import auth as totp
from django import forms
from django.conf import settings
from django.db import transaction
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from policyhub.accounts import audit
from policyhub.accounts.audit import Actor
from policyhub.accounts.models import User
from policyhub.errors import Forbidden

log = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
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

    def pre_login(self, request: HttpRequest, user: User, **kwargs: Any) -> None:
        if not user.permissions:
            raise Forbidden("Your account is deactivated or has no role. Ask an admin.")

    def login(self, request: HttpRequest, user: User) -> None:
        super().login(request, user)
        origin = {"from": self.get_client_ip(request)}
        audit.record(Actor.person(user), "person.sign-in", user, after=origin)

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        # Not the name that was typed: people put passwords in the wrong box.
        log.warning("A sign-in from %s failed", self.get_client_ip(request))

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        # allauth adds the Host header, so that each port named there would bring new guesses.
        # A reset changes the key: the command that makes one cannot reach the server's cache.
        name = str(credentials.get("username", "")).lower()
        person = User.objects.filter(username__iexact=name).first()
        return f"{person.generation if person else 0}:{name}"


class ActivateTotpForm(ActivateTOTPForm):  # type: ignore[misc]
    """Keeps one key until it is confirmed.

    allauth makes a new one whenever the page loads. Under POLICYHUB_REQUIRE_TOTP every other tab
    and link leads here, and would void the key that has just been scanned.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.user = kwargs.pop("user")
        forms.Form.__init__(self, *args, **kwargs)
        self.secret = totp.get_totp_secret()

    def clean_code(self) -> str:
        # The key is on the page, so there is nothing to guess, and a reset must end a lockout.
        code: str = self.cleaned_data["code"]
        if not totp.validate_totp_code(self.secret, code):
            raise forms.ValidationError("That is not this key's code. Check your phone's clock.")
        ratelimit.clear(context.request, action="login_failed", key=f"mfa-auth-user-{self.user.pk}")
        return code


@receiver([signals.authenticator_added, signals.authenticator_removed, signals.authenticator_reset])
def _record_second_factor(signal: object, user: User, authenticator: Any, **_: Any) -> None:
    verb = "remove" if signal is signals.authenticator_removed else "set"
    kind = {"kind": authenticator.type}
    audit.record(Actor.person(user), f"person.{verb}-second-factor", user, after=kind)


def has_second_factor(user: User) -> bool:
    return bool(Authenticator.objects.filter(user=user, type="totp").exists())


class RequireSecondFactor(MiddlewareMixin):
    """Under POLICYHUB_REQUIRE_TOTP, a password alone leads only to setting one up."""

    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        if not settings.REQUIRE_TOTP or not request.resolver_match:
            return None
        if request.resolver_match.view_name.startswith(("account_", "mfa_")):
            return None
        user = request.user
        if isinstance(user, User) and not user.single_sign_on and not has_second_factor(user):
            return redirect("mfa_activate_totp")
        return None
