"""Reading and writing the messages of `agentclient.policy.messages`, within their limits."""

import zlib
from collections.abc import Container
from typing import Any, TypeVar

import msgspec
from django.http import HttpRequest, HttpResponse

from agentclient.policy.messages import HeldRelease, Report
from policyhub.errors import Refused, TooLarge

MAX_MESSAGE_BYTES = 2 * 1024 * 1024
MAX_GROUPS = 500
MAX_TOOLS_BYTES = 4 * 1024 * 1024

# Longer text and lists are cut, not refused: a device with an odd name must still get its policy.
_TEXT = {
    "hostname": 255,
    "os_version": 100,
    "serial": 200,
    "hardware_uuid": 100,
    "client_version": 50,
    "agent": 30,
    "layer": 20,
    "event": 100,
    "program": 200,
    "name": 200,
    "digest": 100,
    "tools_digest": 64,
    "code": 100,
}
_ITEMS = {"groups": MAX_GROUPS, "agents": 20, "layers": 20, "problems": 50, "releases": 10_000}

M = TypeVar("M", bound=msgspec.Struct)


def body(request: HttpRequest, limit: int = MAX_MESSAGE_BYTES) -> bytes:
    """The body, unpacked. No more than `limit` bytes of it are ever read or unpacked."""
    encoding = request.META.get("HTTP_CONTENT_ENCODING", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise Refused("Send the body as it is, or gzipped.", code="encoding", status=415)
    declared = request.META.get("CONTENT_LENGTH") or "0"
    if declared.isdecimal() and int(declared) > limit:
        raise _too_large(limit)
    data = request.read(limit + 1)
    if encoding == "gzip":
        unpacker = zlib.decompressobj(wbits=31)
        try:
            data = unpacker.decompress(data, limit + 1)
        except zlib.error as error:
            raise Refused(f"The body is not valid gzip: {error}.", code="invalid") from error
        if len(data) <= limit and not unpacker.eof:
            raise Refused("The gzipped body is cut off.", code="invalid")
    if len(data) > limit:
        raise _too_large(limit)
    return data


def decode(data: bytes, kind: type[M]) -> M:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refused(f"This is no valid {kind.__name__}: {error}.", code="invalid") from error


def storable(message: M) -> M:
    """The message, cut to what the database's columns hold."""
    return msgspec.convert(_cut(msgspec.to_builtins(message), ""), type(message))


def storable_report(report: Report, groups_in_use: Container[str]) -> Report:
    """As `storable`, but a list that is too long loses only what decides nothing."""
    report = msgspec.structs.replace(report)
    if len(report.groups) > MAX_GROUPS:
        distinct = dict.fromkeys(report.groups)
        report.groups = sorted(distinct, key=lambda name: name not in groups_in_use)
    if len(report.problems) > _ITEMS["problems"]:
        report.problems = sorted(report.problems, key=lambda problem: not problem.failing)
    return storable(report)


def are_storable(releases: list[HeldRelease]) -> bool:
    """Whether `storable` would leave them as they are. It is far quicker than that."""
    return len(releases) <= _ITEMS["releases"] and all(
        len(it.name) <= _TEXT["name"]
        and len(it.digest) <= _TEXT["digest"]
        and "\0" not in it.name + it.digest
        for it in releases
    )


def message_response(message: msgspec.Struct, status: int = 200) -> HttpResponse:
    return json_response(msgspec.json.encode(message), status)


def json_response(content: bytes, status: int = 200) -> HttpResponse:
    headers = {"Content-Length": len(content), "Cache-Control": "no-store"}
    return HttpResponse(content, "application/json", status, headers=headers)


def _cut(value: Any, field: str) -> Any:
    if isinstance(value, str):
        return value[: _TEXT.get(field, 1_000)].replace("\0", "\ufffd")
    if isinstance(value, dict):
        if field == "agents":
            value["name"] = value["name"][: _TEXT["agent"]]
        return {key: _cut(inner, key) for key, inner in value.items()}
    if isinstance(value, list):
        return [_cut(inner, field) for inner in value[: _ITEMS.get(field, 500)]]
    return value


def _too_large(limit: int) -> TooLarge:
    return TooLarge(f"The body may hold at most {limit // 1024 // 1024} MB after decompression.")
