import logging
import secrets
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from policyhub import logs
from policyhub.operations import health

log = logging.getLogger("policyhub.request")

Handler = Callable[[HttpRequest], HttpResponseBase]
_PROBES = {"/healthz": health.alive, "/readyz": health.ready}


def probes(get_response: Handler) -> Handler:
    """Answer /healthz and /readyz before any other middleware.

    A load balancer asks over plain HTTP and by address, which the layers below would refuse.
    """
    return lambda request: _PROBES.get(request.path_info, get_response)(request)


def request_log(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponseBase:
        started, name = time.monotonic(), secrets.token_hex(8)
        # Never reset, since Django logs a failed response after the middleware has returned.
        logs.request_id.set(name)
        response = get_response(request)
        response["X-Request-ID"] = name
        # A fleet's routine calls would drown everything else.
        routine = request.path_info.startswith(("/device/", "/static/"))
        level = logging.DEBUG if routine and response.status_code < 400 else logging.INFO
        if log.isEnabledFor(level):
            _write(level, request, response.status_code, time.monotonic() - started)
        return response

    return handle


def _write(level: int, request: HttpRequest, status: int, seconds: float) -> None:
    path = request.path[:200]
    fields = {"method": request.method, "path": path, "status": status, "ms": round(seconds * 1000)}
    log.log(level, "%s %s %s", request.method, path, status, extra={"fields": fields})
