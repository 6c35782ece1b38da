"""Decodes a helper's reply, cut to what the device's state and the server can hold.

The limits go by type, so a field that is added later has them too.
"""

import json
import math
import re
from typing import Any, TypeVar

import msgspec

MAX_BYTES = 2 * 1024 * 1024
MAX_ITEMS = 1_000  # of each list or mapping
MAX_TEXT_BYTES = 200
MAX_LONG_TEXT_BYTES = 1_000
# Fields that name users and their folders, and so never leave the device.
LONG_TEXTS = frozenset({"path", "warning"})
_MAX_NUMBER = 2**53
_UNSTORABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")

T = TypeVar("T")


def decode(data: bytes, shape: type[T]) -> T | None:
    """The value, cut to the limits. None if it is too large, or not of this shape."""
    try:
        return cut(msgspec.convert(json.loads(data), shape)) if len(data) <= MAX_BYTES else None
    except (ValueError, RecursionError):
        return None


def cut(value: T) -> T:
    return msgspec.convert(_cut(msgspec.to_builtins(value), ""), type(value))


def _cut(value: Any, field: str) -> Any:
    match value:
        case str():
            limit = MAX_LONG_TEXT_BYTES if field in LONG_TEXTS else MAX_TEXT_BYTES
            encoded = _UNSTORABLE.sub("\ufffd", value[: limit + 1]).encode()
            if len(encoded) <= limit:
                return encoded.decode()
            return encoded[: limit - 3].decode(errors="ignore") + "..."
        case dict():
            return {_cut(k, ""): _cut(inner, k) for k, inner in [*value.items()][:MAX_ITEMS]}
        case list() | tuple():
            return [_cut(inner, field) for inner in value[:MAX_ITEMS]]
        case float() if math.isnan(value):
            return 0
        case int() | float():
            return min(max(value, -_MAX_NUMBER), _MAX_NUMBER)
    return value
