"""What people and programs see when a request cannot be served. Never a traceback."""

import logging
from typing import Any

from django.core.exceptions import DisallowedHost, RequestDataTooBig
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin

from policyhub.errors import Forbidden, Refused, TooLarge
from policyhub.ui import unsaved_form

log = logging.getLogger(__name__)

RETRY_SECONDS = 15
_TITLES = {
    401: "You are not signed in",
    403: "You cannot do that",
    404: "Nothing is here",
    409: "Something else changed first",
    410: "That has been shown",
    413: "That is too large",
    429: "Too many attempts",
    500: "The server failed",
    503: "The server is busy",
}


def answer(request: HttpRequest, error: Refused) -> HttpResponse:
    """Return a refusal as JSON for programs, and as a page for people."""
    response: HttpResponse
    if request.path.startswith(("/api/v1/", "/device/")) or request.headers.get("HX-Request"):
        body = {"code": error.code, "detail": error.detail}
        response = JsonResponse(body, status=error.status)
    else:
        # Rendered without the request, since the session's database may be what failed.
        context = {
            "title": _TITLES.get(error.status, "That did not work"),
            "error": error,
            "messages": [],
            "theme": request.COOKIES.get("theme"),
            "unsaved": unsaved_form.of(request),
        }
        response = HttpResponse(render_to_string("ui/error.html", context), status=error.status)
        add_never_cache_headers(response)
    if error.status in (429, 503):
        response["Retry-After"] = str(RETRY_SECONDS)
    return response


class RefusalMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: Any) -> HttpResponse | None:
        # PostgreSQL cannot even compare with such text.
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return answer(request, Refused("The address holds a NUL character."))
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refused):
            return answer(request, error)
        from redis import RedisError  # It is slow to load, and many servers have no Redis.

        if isinstance(error, OperationalError | InterfaceError | RedisError):
            log.error("Storage is unavailable", exc_info=error)
            detail = "The server cannot use its storage just now. Try again shortly."
            return answer(request, Refused(detail, code="unavailable", status=503))
        return None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        return answer(request, TooLarge("A request may hold 12 MB, apart from uploaded files."))
    if isinstance(exception, DisallowedHost):
        detail = "The server does not answer to that name. Set POLICYHUB_PUBLIC_URL to its address."
        return answer(request, Refused(detail, code="unknown-host"))
    return answer(request, Refused("The request is malformed.", code="malformed"))


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return answer(request, Forbidden("Your account may not do this. Ask an admin."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = f"The form is out of date, or came from another site. ({reason})"
    return answer(request, Forbidden(detail, code="csrf"))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    detail = "Nothing has that address. It may have been removed, or the link may be wrong."
    return answer(request, Refused(detail, code="not-found", status=404))


def too_many(request: HttpRequest) -> HttpResponse:
    return answer(request, Refused("Wait a minute, then try again.", code="throttled", status=429))


def server_error(request: HttpRequest) -> HttpResponse:
    detail = "This is a fault in policyhub. The server's log has the details."
    return answer(request, Refused(detail, code="server-error", status=500))
