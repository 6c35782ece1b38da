from django.urls import path

from policyhub.operations import health, reference

urlpatterns = [
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("api/v1/docs/", reference.docs, name="api-docs"),
]
api_urlpatterns = [path("schema/", reference.schema, name="api-schema")]
