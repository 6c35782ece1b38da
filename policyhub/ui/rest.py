"""What every route of the REST API has in common: reading JSON, and the shape of a refusal."""

import json
from collections.abc import Iterator, Mapping
from typing import IO, Any

import msgspec
from django.conf import settings
from rest_framework import exceptions
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler, set_rollback

from policyhub.errors import Refused, TooLarge


class BoundedJson(JSONParser):
    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        body = stream.read(limit + 1)
        if len(body) > limit:
            raise TooLarge(f"A JSON request may hold {limit >> 20} MB.")
        try:
            # msgspec refuses lone surrogates, NaN and infinity, which no database can store.
            return msgspec.json.decode(body.decode(json.detect_encoding(body)))
        except (ValueError, RecursionError) as error:
            raise exceptions.ParseError(f"The body is not valid JSON: {error}.") from error


def describe_refusals(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Adds to the OpenAPI document what `answer_exception` sends."""
    result["components"].setdefault("schemas", {})["Refusal"] = {
        "type": "object",
        "required": ["code", "detail"],
        "properties": {
            "code": {"type": "string", "description": "Stable, for programs."},
            "detail": {"type": "string", "description": "What was wrong, and what to do."},
            "fields": {"type": "object", "description": "The problems of single fields."},
        },
    }
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Refusal"}}}
    for operations in result["paths"].values():
        for operation in operations.values():
            refused = {"description": "Refused. Nothing was changed.", "content": content}
            operation["responses"].setdefault("4XX", refused)
    return result


def answer_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    """Answer an error with {"code", "detail"}, and "fields" where single fields are at fault."""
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


class AnyAccepted(DefaultContentNegotiation):
    """Ignores the Accept header, for an export whose `format` parameter decides."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: Any = None) -> Any:
        return renderers[0], renderers[0].media_type
