"""Showing a secret once, on the page that its form leads to. It never reaches the database."""

import secrets
from typing import Any

from django.core.cache import cache
from django.http import HttpRequest, HttpResponseRedirect
from django.urls import reverse

from policyhub.errors import Refused

_LIFETIME_SECONDS = 300


def redirect(request: HttpRequest, route: str, **shown: Any) -> HttpResponseRedirect:
    """Go to a page that takes a `key`, and gets `shown` from `take`."""
    key = secrets.token_hex(8)
    cache.set(_cache_key(request, key, route), shown, _LIFETIME_SECONDS)
    return HttpResponseRedirect(reverse(route, args=[key]))


def take(request: HttpRequest, key: str) -> dict[str, Any]:
    """Return what `redirect` stored, and forget it."""
    shown = peek(request, key)
    cache.delete(_cache_key(request, key))
    return shown


def peek(request: HttpRequest, key: str) -> dict[str, Any]:
    """Return what `redirect` stored, and keep it: a download may be asked for a second time."""
    shown: dict[str, Any] | None = cache.get(_cache_key(request, key))
    if shown is None:
        raise Refused(
            "The server shows this only once, and has forgotten it. If you did not keep it, open "
            "its form anew.",
            code="shown-once",
            status=410,
        )
    return shown


def _cache_key(request: HttpRequest, key: str, route: str = "") -> str:
    assert request.resolver_match is not None
    return f"once:{request.user.pk}:{route or request.resolver_match.view_name}:{key}"
