"""Local records in formats that other tools read. Secrets in commands are redacted."""

from collections.abc import Iterable
from typing import Any

import msgspec

from agentclient import __version__
from agentclient import otlp as encoding
from agentclient.ledger.entries import Entry
from agentclient.ledger.redaction import redact

_INTERNAL = ("action", "call_id", "workspaces", "replay")
_NONE: Any = None


def as_dict(entry: Entry) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(msgspec.structs.replace(entry, replay=_NONE))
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
    return encoding.request(resource, [_log_record(entry) for entry in entries])


def _log_record(entry: Entry) -> dict[str, Any]:
    fields = as_dict(entry)
    del fields["time"]
    level = "INFO"
    if entry.error or (entry.kind == "hook" and entry.outcome != "ok"):
        level = "ERROR"
    elif entry.matches or entry.kind == "signal":
        level = "WARN"
    words = (entry.agent, entry.verdict, entry.type, entry.hook, entry.signal, entry.outcome)
    return encoding.log_record(
        round(entry.time * 1_000),
        level,
        f"policyhub.{entry.kind}",
        " ".join(filter(None, words)),
        {f"policyhub.{name}": value for name, value in fields.items()},
    )
