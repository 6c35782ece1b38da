"""The REST API's OpenAPI document, and the page that shows it."""

import functools

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiYamlRenderer

from policyhub.accounts.permissions import VIEW, public, requires


@public
@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    if request.GET.get("format") == "yaml":
        return HttpResponse(_document(OpenApiYamlRenderer), content_type="application/yaml")
    return HttpResponse(_document(OpenApiJsonRenderer), content_type="application/json")


@requires(VIEW)
def docs(request: HttpRequest) -> HttpResponse:
    return render(request, "operations/api.html")


@functools.cache
def _document(renderer: type) -> bytes:
    document = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return bytes(renderer().render(document, renderer_context={}))
