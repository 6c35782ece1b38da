"""What every route of the REST API has in common: paging and the shape of a refusal."""

from collections.abc import Iterator
from typing import Any

from rest_framework import exceptions
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response
from rest_framework.views import exception_handler, set_rollback

from policyhub.errors import Refused


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000


def answer_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Every refusal is {"code", "detail"}, with "fields" where single fields are at fault."""
    if isinstance(error, Refused):
        set_rollback()
        fields = {"fields": {error.field: [error.detail]}} if error.field else {}
        body = {"code": error.code, "detail": error.detail, **fields, **error.extra}
        return Response(body, status=error.status)
    response = exception_handler(error, context)
    if response is None:
        return None
    if isinstance(error, exceptions.ValidationError):
        response.data = {"code": "invalid", "detail": " ".join(_sentences(error.detail))}
        if isinstance(error.detail, dict):
            response.data["fields"] = error.detail
    elif isinstance(response.data, dict) and "detail" in response.data:
        code = getattr(response.data["detail"], "code", None) or "refused"
        response.data = {"code": code.replace("_", "-"), **response.data}
    return response


def _sentences(detail: object, prefix: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for field, inner in detail.items():
            yield from _sentences(
                inner, "" if field == "non_field_errors" else f"{prefix}{field}: "
            )
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, prefix)
    else:
        yield f"{prefix}{detail}"
