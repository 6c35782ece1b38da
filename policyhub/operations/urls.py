from django.urls import path

from policyhub.operations import api_docs, health

urlpatterns = [
    path("healthz", health.alive, name="healthz"),
    path("readyz", health.ready, name="readyz"),
    path("api/v1/docs/", api_docs.docs, name="api-docs"),
]
api_urlpatterns = [path("schema/", api_docs.schema, name="api-schema")]
