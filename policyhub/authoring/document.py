"""YAML read into a tree that remembers where each value stands.

Scalars stay as they were typed. What they mean is for the format to say, so that `args: [no, 1.10]`
are the words "no" and "1.10".
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from policyhub.authoring import yaml_mistakes
from policyhub.authoring.problems import Path, Unreadable, quote

MAX_BYTES = 2 * 1024 * 1024
MAX_DEPTH = 64

_SURROGATE_PAIR = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
# Only spellings that come back the same when the value is written again.
_AS_IN_JSON = re.compile(r"true|false|0|-?[1-9][0-9]{0,14}|[1-9]?[0-9]\.[0-9]{0,2}[1-9]")
_NULLS = ("", "~", "null", "Null", "NULL")


@dataclass(slots=True, eq=False)
class Node:
    """A scalar, a list or a map, with its position in the text."""

    value: "str | list[Node] | dict[str, Node]"
    line: int
    start: int
    end: int
    # A scalar's quote or block sign ("" if plain); for a collection, "flow" or "block".
    style: str
    keys: "dict[str, Node] | None" = None  # a map's own keys, without those merged in by `<<`
    pairs: "Sequence[tuple[Node, Node]]" = ()  # a map's keys and values as written, `<<` included
    lost: str = ""  # for an unquoted scalar: a comment that looks like more of it
    unclosed: bool = False  # for a quoted one: it looks as if its closing quote is missing

    @property
    def is_null(self) -> bool:
        return self.style == "" and self.value in _NULLS

    def child(self, step: str | int) -> "Node | None":
        if isinstance(self.value, dict):
            return self.value.get(str(step))
        if isinstance(self.value, list) and isinstance(step, int):
            return self.value[step] if 0 <= step < len(self.value) else None
        return None

    def line_of(self, path: Path) -> int:
        """The line of the value at `path`, or of the nearest thing around it."""
        node, line = self, self.line
        for step in path:
            if step == 0 and not isinstance(node.value, list):
                continue  # a single value stands for a list
            found = node.child(step)
            if found is None:
                break
            node, line = found, (node.keys or {}).get(str(step), found).line
        return line

    def plain(self) -> Any:
        """As ordinary data, with scalars read as JSON reads them."""
        if isinstance(self.value, dict):
            return {key: item.plain() for key, item in self.value.items()}
        if isinstance(self.value, list):
            return [item.plain() for item in self.value]
        if self.is_null and self.value != "~":  # the home folder, far more often than null
            return None
        if self.style == "" and _AS_IN_JSON.fullmatch(self.value):
            return json.loads(self.value)
        return self.value


def decode(data: bytes | str, limit: int = MAX_BYTES, what: str = "A policy set") -> str:
    """A file's text, with no byte order mark and with Unix line ends."""
    if len(data) > limit or (
        isinstance(data, str) and len(data.encode(errors="surrogatepass")) > limit
    ):
        raise _too_large(1, limit, what)
    if isinstance(data, bytes):
        try:
            data = data.decode(json.detect_encoding(data))
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise Unreadable("encoding", line, "This is not UTF-8.", "Save it as UTF-8.") from None
    return data.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def parse(text: str) -> Node:
    if len(text) > MAX_BYTES:
        raise _too_large(1)
    if stray := _UNPRINTABLE.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        message = f"The text holds the control character U+{ord(stray[0]):04X}."
        raise Unreadable("syntax", line, message, "Remove it.")
    if text.lstrip().startswith("{"):
        text = _SURROGATE_PAIR.sub(_join_pair, text)
    builder = _Builder(text)
    try:
        return builder.document()
    except yaml.MarkedYAMLError as error:
        failure = _syntax(error, text)
    except Unreadable as error:
        failure = error
    # After a quote that is left open, every later quote is read the wrong way round.
    if builder.unclosed and failure.problem.code != "limit":
        raise _unclosed(builder.unclosed.line)
    raise failure


def _join_pair(match: re.Match[str]) -> str:
    """Decodes an emoji that JSON escaped as two halves, which YAML does not accept."""
    return str(json.loads(f'"{match[1]}"')) if match[1] else match[0]


def _too_large(line: int, limit: int = MAX_BYTES, what: str = "A policy set") -> Unreadable:
    expanded = ", with its aliases expanded" if limit == MAX_BYTES else ""
    message = f"{what} is limited to {limit >> 20} MB{expanded}."
    return Unreadable("limit", line, message, "Split it into smaller ones.")


def _unclosed(line: int) -> Unreadable:
    message = "This is not valid YAML: a quote that opens on this line is never closed."
    return Unreadable("syntax", line, message, "Add the closing quote.")


def _syntax(error: yaml.MarkedYAMLError, text: str) -> Unreadable:
    problem = str(error.problem)
    mark, begun = error.problem_mark, error.context_mark
    if begun and mark and "quoted scalar" in str(error.context):
        ended = "unexpected" in problem
        if ended or yaml_mistakes.swallows_entries(text, begun.index, mark.index):
            return _unclosed(begun.line + 1)
    if begun and (not mark or mark.index >= len(text) or "simple key" in str(error.context)):
        mark = begun  # never finished, so the mistake is where it began
    lines = text.split("\n")
    line = min(mark.line + 1 if mark else 1, len(lines))
    if re.match(r" *\t", lines[line - 1]):
        fix = "Indent with spaces, not tabs."
    elif "escape" in problem or "hexdecimal" in problem:
        fix = "Put text that holds backslashes in single quotes."
    else:
        fix = "Check indentation and brackets, and quote text that holds : # * { or [."
    since = f" from line {begun.line + 1}" if begun and begun.line + 1 != line else ""
    context = f" ({error.context}{since})" if error.context else ""
    return Unreadable("syntax", line, f"This is not valid YAML: {problem}{context}.", fix)


class _Builder:
    """Builds the tree from libyaml's events, so that reading stops as soon as a limit is passed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.unclosed: Node | None = None  # the first
        self.events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self.anchors: dict[str, tuple[Node, int, int]] = {}  # with expanded size and height
        self.bytes_left = MAX_BYTES - len(text.encode())
        self.deepest = 0

    def document(self) -> Node:
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            raise Unreadable("empty", 1, "The file is empty.", "Give schema, name and layer.")
        root = self.node(next(self.events), 0)
        for event in self.events:
            if isinstance(event, yaml.NodeEvent) and getattr(event, "value", None) != "":
                message = "A second YAML document starts here."
                raise Unreadable("syntax", _line(event), message, "Keep one set in each file.")
        return root

    def node(self, event: Any, depth: int) -> Node:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            message = f"{quote(event.tag)} reads as a YAML tag, and a policy has none."
            raise Unreadable("syntax", _line(event), message, "Quote text that starts with !.")
        bytes_left, outer = self.bytes_left, self.deepest
        self.deepest = 0
        self.check_depth(depth, event)
        node = _blank(event)
        if isinstance(event, yaml.ScalarEvent):
            self.scalar(node, event)
        else:
            self.collection(node, event, depth + 1)
        if event.anchor:
            size = node.end - node.start + bytes_left - self.bytes_left
            self.anchors[event.anchor] = (node, size, self.deepest - depth)
        self.deepest = max(self.deepest, outer)
        return node

    def scalar(self, node: Node, event: Any) -> None:
        node.value, node.style = event.value, event.style or ("'" if event.tag else "")
        if not event.style:
            node.lost = yaml_mistakes.lost_to_comment(self.text, node.start, node.end)
        elif event.style in "'\"" and _line(event) <= event.end_mark.line:
            node.unclosed = yaml_mistakes.is_unclosed(self.text, node.start, node.end)
            if node.unclosed and not self.unclosed:
                self.unclosed = node

    def check_depth(self, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            message = f"Nesting is limited to {MAX_DEPTH} levels."
            raise Unreadable("limit", _line(event), message, "Flatten it.")
        self.deepest = max(self.deepest, depth)

    def alias(self, event: Any, depth: int) -> Node:
        if event.anchor not in self.anchors:
            message = f"{quote('*' + event.anchor)} names no complete anchor above it."
            raise Unreadable("syntax", _line(event), message, "Quote text that starts with *.")
        node, size, height = self.anchors[event.anchor]
        self.check_depth(depth + height, event)
        self.bytes_left -= size
        if self.bytes_left < 0:
            raise _too_large(_line(event))
        copy = _blank(event)
        copy.value, copy.style = node.value, node.style
        return copy

    def collection(self, node: Node, opening: Any, depth: int) -> None:
        items = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            items.append(self.node(event, depth))
        node.style = "flow" if opening.flow_style else "block"
        node.end = _blank(event).end if opening.flow_style else items[-1].end
        if isinstance(opening, yaml.SequenceStartEvent):
            node.value = items
        else:
            node.pairs = [*zip(items[::2], items[1::2], strict=True)]
            node.value, node.keys = _map(node.pairs)


def _map(pairs: Sequence[tuple[Node, Node]]) -> tuple[dict[str, Node], dict[str, Node]]:
    values: dict[str, Node] = {}
    keys: dict[str, Node] = {}
    merged: dict[str, Node] = {}
    for key, value in pairs:
        if not isinstance(key.value, str):
            raise Unreadable("syntax", key.line, "A key must be text.", "Quote text with { or [.")
        if key.value in keys:
            message = f"{quote(key.value)} was already given on line {keys[key.value].line}."
            raise Unreadable("duplicate-key", key.line, message, "Join the two, or remove one.")
        if key.value == "<<" and key.style == "":
            for source in value.value if isinstance(value.value, list) else [value]:
                if not isinstance(source.value, dict):
                    raise Unreadable("syntax", key.line, "<< merges only maps.", "Name a map.")
                merged = source.value | merged
        else:
            keys[key.value], values[key.value] = key, value
    return merged | values, keys


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


def _blank(event: Any) -> Node:
    return Node("", _line(event), event.start_mark.index, event.end_mark.index, "")
