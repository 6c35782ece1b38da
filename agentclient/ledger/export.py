"""Local records in formats that other tools read. Secrets in commands are redacted."""

from collections.abc import Iterable
from typing import Any

import msgspec

from agentclient import __version__
from agentclient.ledger.redaction import redact
from agentclient.ledger.segments import Entry

_INFO, _WARN, _ERROR = (9, "INFO"), (13, "WARN"), (17, "ERROR")
_INTERNAL = ("action", "call_id", "workspaces")


def plain(entry: Entry) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(entry)
    for name in ("subject", "detail"):
        if name in fields:
            fields[name] = redact(fields[name])
    return {name: value for name, value in fields.items() if name not in _INTERNAL}


def otlp(entries: Iterable[Entry], host: str) -> dict[str, Any]:
    """The JSON body of an OTLP/HTTP request to /v1/logs."""
    resource = {
        "service.name": "policyhub-agent",
        "service.version": __version__,
        "host.name": host,
    }
    scope = {"scope": {"name": "policyhub"}, "logRecords": [_log_record(e) for e in entries]}
    return {"resourceLogs": [{"resource": {"attributes": _pairs(resource)}, "scopeLogs": [scope]}]}


def _log_record(entry: Entry) -> dict[str, Any]:
    fields = plain(entry)
    del fields["time"]
    number, text = _INFO
    if entry.error or entry.kind == "hook":
        number, text = _ERROR
    elif entry.matches or entry.kind == "signal":
        number, text = _WARN
    words = (entry.agent, entry.verdict, entry.type, entry.hook, entry.signal, entry.outcome)
    return {
        "timeUnixNano": str(round(entry.time * 1_000) * 1_000_000),
        "severityNumber": number,
        "severityText": text,
        "eventName": f"policyhub.{entry.kind}",
        "body": _value(" ".join(filter(None, words))),
        "attributes": _pairs({f"policyhub.{name}": value for name, value in fields.items()}),
    }


def _pairs(fields: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in fields.items()]


def _value(value: object) -> dict[str, Any]:
    match value:
        case bool():
            return {"boolValue": value}
        case int() | float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [_value(item) for item in value]}}
        case dict():
            return {"kvlistValue": {"values": _pairs(value)}}
    return {"stringValue": str(value)}
