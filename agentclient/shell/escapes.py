"""Backslash escapes, as `$'...'`, `printf` and `echo -e` read them."""

from __future__ import annotations

_LETTERS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))
_HEX_WIDTHS = {"x": 2, "u": 4, "U": 8}


def unescape(text: str) -> str:
    pieces = []
    pos = 0
    while (slash := text.find("\\", pos)) >= 0:
        pieces.append(text[pos:slash])
        value, pos = _escape(text, slash + 1)
        pieces.append(value)
    return "".join(pieces) + text[pos:]


def _escape(text: str, pos: int) -> tuple[str, int]:
    letter = text[pos : pos + 1]
    if letter in _LETTERS:
        return _LETTERS[letter], pos + 1
    if letter in _HEX_WIDTHS:
        start, width, alphabet, base = pos + 1, _HEX_WIDTHS[letter], "0123456789abcdefABCDEF", 16
    else:
        start, width, alphabet, base = pos, 3, "01234567", 8
    window = text[start : start + width]
    digits = window[: len(window) - len(window.lstrip(alphabet))]
    if not digits:
        return "\\", pos
    point = int(digits, base)
    # A NUL separates items as a newline does, and must not be taken for an unknown value.
    return chr(min(point, 0x10FFFF)) if point else "\n", start + len(digits)
