"""Parses and writes JSON with the standard library's C codec alone.

Importing `json` would import `re`, which costs the gate more than all of its own work.
"""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Options:
    strict = False
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


_scan = _json.make_scanner(_Options())  # type: ignore[arg-type]
_ascii, _verbatim = (
    _json.make_encoder(None, str, quote, None, ":", ",", False, False, True)
    for quote in (_json.encode_basestring_ascii, _json.encode_basestring)
)


def loads(text: str) -> Any:
    """The value that the text starts with. Raises ValueError."""
    try:
        return _scan(text.lstrip(), 0)[0]
    # The scanner's own error class lives in `json`. Without it loaded, it raises SystemError.
    except (StopIteration, RecursionError, SystemError, ValueError):
        raise ValueError("not valid JSON") from None


def dumps(value: object, *, ensure_ascii: bool = True) -> str:
    return "".join((_ascii if ensure_ascii else _verbatim)(value, 0))
