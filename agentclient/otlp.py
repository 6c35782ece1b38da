"""OpenTelemetry logs in the JSON encoding, for the client's log and the server's exports."""

from typing import Any

_LEVELS = {"INFO": 9, "WARN": 13, "ERROR": 17}


def request(resource: dict[str, str], records: list[dict[str, Any]]) -> dict[str, Any]:
    """The body of a POST to /v1/logs."""
    scope = {"scope": {"name": "policyhub"}, "logRecords": records}
    return {"resourceLogs": [{"resource": {"attributes": _pairs(resource)}, "scopeLogs": [scope]}]}


def log_record(
    milliseconds: int, level: str, name: str, body: object, attributes: dict[str, Any]
) -> dict[str, Any]:
    return {
        "timeUnixNano": str(milliseconds * 1_000_000),
        "severityNumber": _LEVELS[level],
        "severityText": level,
        "eventName": name,
        "body": _value(body),
        "attributes": _pairs(attributes),
    }


def _pairs(fields: dict[str, Any]) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in fields.items()]


def _value(value: object) -> dict[str, Any]:
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [_value(item) for item in value]}}
        case dict():
            return {"kvlistValue": {"values": _pairs(value)}}
    return {"stringValue": str(value)}
