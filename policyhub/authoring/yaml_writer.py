"""Data written as the YAML that a person would write."""

import json
import re
from typing import Any

WIDTH = 100

# Safe without quotes for every YAML reader, inside brackets too.
_PLAIN = re.compile(r"(?:-{1,2}[A-Za-z]|[A-Za-z_/]|\.[A-Za-z/])(?:[\w./@+=()' -]|[:;]\w|:/)*(?<! )")
_PLAIN_OUTSIDE_BRACKETS = re.compile(r"[A-Za-z](?:(?!: | #).)*(?<![: ])")
_KEYWORDS = {"true", "false", "yes", "no", "on", "off", "y", "n", "null", ".inf", ".nan"}


def document(data: dict[str, Any]) -> str:
    return "".join(f"{inline(key)}:{after_key(value, 0)}\n" for key, value in data.items())


def inline(value: Any) -> str:
    """The value on one line, fit to stand inside brackets."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(inline, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if not value.isprintable():
        return '"' + "".join(map(_escape, value)) + '"'
    if _PLAIN.fullmatch(value) and value.lower() not in _KEYWORDS:
        return value
    return "'" + value.replace("'", "''") + "'" if {"\\", '"'} & set(value) else f'"{value}"'


def after_key(value: Any, indent: int) -> str:
    """What follows the colon of a key that stands at this indentation."""
    if isinstance(value, str):
        return " " + _text(value, indent + 2)
    if not isinstance(value, dict | list) or _fits(value, indent):
        return " " + inline(value)
    return "\n" + " " * (indent + 2) + _block(value, indent + 2)


def after_dash(value: Any, indent: int) -> str:
    """What follows the dash of a list item that stands at this indentation."""
    if isinstance(value, dict) and value:
        return " " + _block(value, indent + 2)
    return " " + (_text(value, indent + 2) if isinstance(value, str) else inline(value))


def _block(value: dict[str, Any] | list[Any], indent: int) -> str:
    if isinstance(value, dict):
        lines = [f"{inline(key)}:{after_key(item, indent)}" for key, item in value.items()]
    else:
        lines = [f"-{after_dash(item, indent)}" for item in value]
    return ("\n" + " " * indent).join(lines)


def _fits(value: dict[str, Any] | list[Any], indent: int) -> bool:
    items = list(value.values() if isinstance(value, dict) else value)
    if any(isinstance(item, dict) or (isinstance(item, str) and "\n" in item) for item in items):
        return False
    if any(isinstance(item, list) and not _fits(item, indent) for item in items):
        return False
    return len(inline(value)) <= WIDTH - 12 - indent


def _text(text: str, indent: int) -> str:
    body = text.removesuffix("\n")
    printable = body.replace("\n", "").replace("\t", "").isprintable()
    if "\n" in text and printable and body[:1].strip() and body.rpartition("\n")[2].strip():
        lines = (line and " " * indent + line for line in body.split("\n"))
        return ("|\n" if body != text else "|-\n") + "\n".join(lines)
    plain = _PLAIN_OUTSIDE_BRACKETS.fullmatch(text) and text.lower() not in _KEYWORDS
    return text if plain and text.isprintable() else inline(text)


def _escape(char: str) -> str:
    if char in '"\\\n\t\r':
        return json.dumps(char)[1:-1]
    return char if char.isprintable() else ascii(char)[1:-1]
