"""Checks and edits Cursor's hooks.json, all of which Cursor drops for a single fault."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from agentclient.agents.cursor.config import DEFAULT_TIMEOUT, EVENTS
from agentclient.agents.cursor.js_regex import syntax_error
from agentclient.errors import ClientError
from agentclient.hook_files.formats import Entries, Fault, FileChanges
from agentclient.hook_files.json_hooks import JsonHooks, ours_in
from agentclient.hook_files.jsonc import Document


class CursorHooks(JsonHooks):
    """The format of Cursor's hooks.json."""

    required = {"version": 1, "hooks": {}}

    def __init__(self, *, repair: bool, extra_events: Collection[str] = ()) -> None:
        super().__init__(repair=repair)
        self.extra_events = extra_events

    def faults(self, document: object) -> Iterator[Fault]:
        return file_faults(document, self.extra_events)

    def merge(self, text: str, entries: Entries, changes: FileChanges) -> str:
        document = Document(super().merge(text, entries, changes))
        seen = as_cursor_reads(document.text)
        if self.repair and seen != document.value:
            changes.escaped = True
            document = document.with_safe_slashes()
            seen = as_cursor_reads(document.text)
        if seen is None or any(ours_in(seen, event) != [*entries[event]] for event in entries):
            raise ClientError(r"has // or /* in a string, which Cursor takes for a comment: use \/")
        for fault in self.faults(seen):
            raise ClientError(f"would not load in Cursor: {fault}")
        return document.text


def as_cursor_reads(text: str) -> Any:
    """The text's value, or None, as Cursor parses it: it strips comments even inside strings."""
    # A /* that never closes is no comment. Splitting there keeps the search linear.
    closable = text.rfind("*/") + 2
    comment = re.compile(r"//[^\r\n]*|/\*")
    pieces, at = [], 0
    while match := comment.search(text, at):
        end = match.end()
        if match[0] == "/*" and end + 2 > closable:
            pieces.append(text[at:end])
        else:
            pieces.append(text[at : match.start()])
            end = text.index("*/", end) + 2 if match[0] == "/*" else end
        at = end
    try:
        return Document("".join(pieces) + text[at:]).value
    except ClientError:
        return None


def file_faults(document: object, extra_events: Collection[str] = ()) -> Iterator[Fault]:
    """What surely voids a parsed hooks.json."""
    if not isinstance(document, dict):
        yield Fault((), "must be a JSON object")
        return
    if not _is_count(document.get("version")):
        yield Fault(("version",), "must be 1")
    hooks = document.get("hooks")
    if not isinstance(hooks, dict):
        yield Fault(("hooks",), "must be an object keyed by event")
        return
    for event, entries in hooks.items():
        if event not in EVENTS and event not in extra_events:
            yield Fault(("hooks", event), "is not an event that Cursor knows")
        elif not isinstance(entries, list):
            yield Fault(("hooks", event), "must be a list of entries")
        else:
            for index, entry in enumerate(entries):
                for fault in entry_faults(entry, lenient=True):
                    yield Fault(("hooks", event, index, *fault.path), fault.message)


def entry_faults(entry: object, *, lenient: bool = False) -> Iterator[Fault]:
    """What is invalid in one entry. `lenient` is as for `matcher_error`."""
    if not isinstance(entry, dict):
        yield Fault((), "must be an object")
        return
    kind = entry.get("type", "command")
    if kind not in ("command", "prompt"):
        yield Fault(("type",), 'must be "command" or "prompt"')
    elif not isinstance(entry.get(kind), str) or not entry[kind].strip():
        yield Fault((kind,), "is required, and must be text")
    if kind == "prompt" and not isinstance(entry.get("model", ""), str):
        yield Fault(("model",), "must be text")
    timeout = entry.get("timeout", DEFAULT_TIMEOUT)
    if type(timeout) not in (int, float) or not timeout > 0:
        yield Fault(("timeout",), "must be a number of seconds above 0")
    if not isinstance(entry.get("failClosed", False), bool):
        yield Fault(("failClosed",), "must be true or false")
    if entry.get("loop_limit") is not None and not _is_count(entry["loop_limit"]):
        yield Fault(("loop_limit",), "must be a whole number above 0, or null")
    matcher = entry.get("matcher", "")
    if not isinstance(matcher, str):
        yield Fault(("matcher",), "must be text")
    elif error := matcher_error(matcher, lenient=lenient):
        yield Fault(("matcher",), f"does not compile in JavaScript: {error}")


def matcher_error(matcher: str, *, lenient: bool = False) -> str | None:
    """Why Cursor cannot compile this matcher, or None if it can.

    `lenient` lets through what only recent JavaScript engines accept, such as `(?i:x)`.
    """
    return None if matcher == "*" else syntax_error(matcher, lenient=lenient)


def _is_count(value: object) -> bool:
    if isinstance(value, float):
        return value >= 1 and value.is_integer()
    return type(value) is int and value >= 1
