"""The device API as an OpenAPI document, made from the messages' own types."""

from functools import cache
from typing import Any

import msgspec

from agentclient import __version__
from agentclient.policy import messages

_POSTS = {
    "enroll": (messages.Enrollment, messages.Enrolled),
    "check-in": (messages.CheckIn, messages.CheckInAnswer),
    "events": (messages.Batch, messages.Receipt),
    "requests": (messages.ExemptionRequest, messages.RequestOutcome),
}
_UNANSWERED_POSTS = {"tools": messages.ToolList, "answers": messages.QuestionAnswer}


@cache
def document() -> bytes:
    kinds = [
        messages.Refusal,
        *_UNANSWERED_POSTS.values(),
        *(kind for pair in _POSTS.values() for kind in pair),
    ]
    references, schemas = msgspec.json.schema_components(
        kinds, ref_template="#/components/schemas/{name}"
    )
    content = {kind: _json(schema) for kind, schema in zip(kinds, references, strict=True)}

    def responses(success: dict[str, Any], status: str = "200") -> dict[str, Any]:
        return {
            status: {"description": "Done", **success},
            "default": {"description": "Refused", **content[messages.Refusal]},
        }

    paths: dict[str, Any] = {
        f"/device/v1/{name}": {
            "post": {
                "operationId": name,
                "requestBody": {"required": True, **content[sent]},
                "responses": responses(content[answered]),
                **({"security": []} if name == "enroll" else {}),
            }
        }
        for name, (sent, answered) in _POSTS.items()
    }
    for name, sent in _UNANSWERED_POSTS.items():
        paths[f"/device/v1/{name}"] = {
            "post": {
                "operationId": name,
                "requestBody": {"required": True, **content[sent]},
                "responses": responses({}, "204"),
            }
        }
    digest = {"name": "digest", "in": "path", "required": True, "schema": {"type": "string"}}
    paths["/device/v1/targets/{digest}"] = {
        "get": {
            "operationId": "target",
            "parameters": [digest],
            "responses": responses(_json({"type": "object"})),
        }
    }
    return msgspec.json.encode(
        {
            "openapi": "3.1.0",
            "info": {"title": "policyhub device API", "version": __version__},
            "paths": paths,
            "security": [{"credential": []}],
            "components": {
                "schemas": schemas,
                "securitySchemes": {"credential": {"type": "http", "scheme": "bearer"}},
            },
        }
    )


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
