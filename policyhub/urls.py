"""Each app's `urlpatterns` go at the root, and its `api_urlpatterns` under /api/v1/."""

from importlib import import_module
from importlib.util import find_spec

from django.conf import settings
from django.urls import include, path

_modules = [
    import_module(name) for app in settings.APPS if find_spec(name := f"policyhub.{app}.urls")
]
_api = [route for app in _modules for route in getattr(app, "api_urlpatterns", [])]

urlpatterns = [
    path("api/v1/", include(_api)),
    *(route for app in _modules for route in app.urlpatterns),
]

handler400 = "policyhub.ui.error_responses.bad_request"
handler403 = "policyhub.ui.error_responses.forbidden"
handler404 = "policyhub.ui.error_responses.not_found"
handler429 = "policyhub.ui.error_responses.too_many"
handler500 = "policyhub.ui.error_responses.server_error"
