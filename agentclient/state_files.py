"""Reads and writes the client's own small JSON files.

Each can be made again, so a damaged one counts as absent.
"""

import json
from typing import TypeVar

import msgspec

from agentclient import files
from agentclient.errors import LimitError

T = TypeVar("T")
MAX_BYTES = 64 * 1024 * 1024


def load(path: str, shape: type[T], limit: int = MAX_BYTES) -> T | None:
    """The file's value, or None. A link is not followed, since users write some of these files."""
    try:
        return msgspec.convert(json.loads(files.read(path, limit, follow=False) or ""), shape)
    except (LimitError, ValueError, RecursionError):
        return None


def save(path: str, value: object, *, public: bool = False) -> bool:
    """Write the value as JSON. Returns whether the file had to change."""
    # The standard encoder, since a path can hold lone surrogates.
    data = json.dumps(msgspec.to_builtins(value)).encode()
    return files.write_atomic(path, data, mode=0o644 if public else 0o600)
