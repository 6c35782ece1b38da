"""OpenID Connect. The provider's groups decide a person's roles, anew at every sign-in."""

import logging
import re
from collections.abc import Mapping
from itertools import count
from typing import Any, NoReturn

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from requests import RequestException

from policyhub.accounts import audit, people
from policyhub.accounts.audit import Actor
from policyhub.accounts.models import User
from policyhub.accounts.permissions import public
from policyhub.errors import Forbidden, Refused

log = logging.getLogger(__name__)

_PROVIDER = Actor.system("single sign-on")
_LEFT_OUT = (
    "The provider left out the groups, as Microsoft Entra ID does for someone in more than 200 "
    "groups. An admin can set the app's groups claim there to “Groups assigned to the "
    "application”, or use app roles with POLICYHUB_OIDC_GROUPS_CLAIM=roles."
)


@public
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = views.login(request, provider_id)
    except (RequestException, KeyError) as error:
        log.error("The OpenID provider gave no configuration: %r", error)
        raise Refused(
            "The sign-in provider cannot be reached. If this lasts, check POLICYHUB_OIDC_ISSUER.",
            status=502,
        ) from error
    return response


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        # An identity is the provider's `sub`. It is never joined to an account that exists here,
        # by name, by email or on request.
        sociallogin.state["process"] = "login"
        data = sociallogin.account.extra_data
        claims = data.get("id_token", {}) | data.get("userinfo", {})
        if _groups_left_out(claims):
            _refuse_unchecked(sociallogin.user if sociallogin.is_existing else None, claims)
        roles = roles_from(claims)
        fields = {
            "roles": roles,
            "name": str(claims.get("name") or "")[:200],
            "email": _email(claims),
        }
        with transaction.atomic():
            if sociallogin.is_existing:
                # Even to no roles at all, which also ends the person's tokens and sessions.
                sociallogin.user = people.change(_PROVIDER, sociallogin.user, fields)
            elif roles:
                user, _ = people.add(_PROVIDER, _free_name(claims), single_sign_on=True, **fields)
                sociallogin.user = user
                sociallogin.save(request, connect=True)
        if not roles:
            raise Forbidden(
                "None of your groups has a role in policyhub. An admin can check that the provider "
                f"sends the claim “{settings.OIDC_GROUPS_CLAIM}”, and POLICYHUB_OIDC_ROLES."
            )

    def on_authentication_error(
        self, request: HttpRequest, provider: object, exception: object = None, **_: Any
    ) -> None:
        log.warning("Single sign-on failed: %r", exception or request.GET.get("error"))
        raise Refused(
            "Single sign-on was cancelled, took too long or was refused. Try again. "
            "The server's log has the provider's reason.",
            status=401,
        )


def roles_from(claims: Mapping[str, Any]) -> list[str]:
    """Return the roles that the groups claim maps to.

    The claim may be a list or one name, and may be nested, as in `realm_access.roles`.
    """
    name = settings.OIDC_GROUPS_CLAIM
    found: Any = claims
    for step in [name] if name in claims else name.split("."):
        found = found.get(step) if isinstance(found, Mapping) else None
    groups = found if isinstance(found, list) else [found]
    return [role for group, role in settings.OIDC_ROLES if group in groups]


def _groups_left_out(claims: Mapping[str, Any]) -> bool:
    """Whether the provider says that there are groups, and does not name them."""
    name, elsewhere = settings.OIDC_GROUPS_CLAIM, claims.get("_claim_names")
    is_elsewhere = isinstance(elsewhere, Mapping) and name in elsewhere
    has_some = name == "groups" and bool(claims.get("hasgroups"))
    return name not in claims and (is_elsewhere or has_some)


def _refuse_unchecked(user: User | None, claims: Mapping[str, Any]) -> NoReturn:
    """Refuse the sign-in. Unknown groups are no reason to take roles away, nor to let them in."""
    log.warning("Single sign-on of %s was refused. %s", user or repr(claims["sub"]), _LEFT_OUT)
    if user:
        kept = {"reason": _LEFT_OUT, "roles_kept_unchecked": user.roles}
        audit.record(_PROVIDER, "person.sign-in-refused", user, after=kept)
    raise Forbidden(f"You are not signed in, and your roles have not been changed. {_LEFT_OUT}")


def _email(claims: Mapping[str, Any]) -> str:
    email = str(claims.get("email") or "")
    try:
        validate_email(email)
    except ValidationError:
        return ""
    return email


def _free_name(claims: Mapping[str, Any]) -> str:
    wanted = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    base = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wanted))[:140]
    names = (f"{base}-{n}" if n > 1 else base for n in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
