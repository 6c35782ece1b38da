from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase

from policyhub.deviceapi.urls import urlpatterns

Handler = Callable[[HttpRequest], HttpResponseBase]


def device_routes(get_response: Handler) -> Handler:
    """Send devices straight to their views: sessions and the like would cost more than those do."""

    def handle(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith("/device/v1/"):
            for pattern in urlpatterns:
                if match := pattern.resolve(request.path_info[1:]):
                    request.resolver_match = match
                    response: HttpResponseBase = match.func(request, **match.kwargs)
                    return response
        return get_response(request)

    return handle
