from django.urls import URLPattern, path

from policyhub.operations import health

urlpatterns = [path("healthz", health.alive, name="healthz")]
api_urlpatterns: list[URLPattern] = []
