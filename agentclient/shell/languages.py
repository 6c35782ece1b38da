"""The interpreters whose one-liners we read."""

from __future__ import annotations

_LANGUAGES = {
    "python": "python", "pypy": "python", "py": "python", "node": "node", "nodejs": "node",
    "deno": "node", "bun": "node", "tsx": "node", "ts-node": "node", "ruby": "ruby",
    "perl": "perl", "php": "php",
}  # fmt: skip


def of(program: str) -> str:
    return _LANGUAGES.get(program.rstrip("0123456789."), "")
