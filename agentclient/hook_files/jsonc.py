"""Editing JSON with comments in place, so that everything else in it stays byte for byte.

The standard decoder reads a copy whose comments are blanked, which gives both the values and their
positions. An edit splices the original text, and returns a new document.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

from agentclient.errors import ClientError, LimitError

MAX_DEPTH = 64

Path: TypeAlias = tuple[str | int, ...]
_Splice: TypeAlias = tuple[int, int, str]

# Closers are optional, so that text which never closes is still scanned once.
_STRING = r'"(?:[^"\\]++|\\.)*"?'
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|//[^\r\n]*+|/\*.*?(?:\*/|\Z)", re.DOTALL)
_STRINGS = re.compile(_STRING, re.DOTALL)
_BRACKET = re.compile(r"[\[\]{}]")
_ESCAPE_OR_SLASH = re.compile(r"\\.|/")
_SPACE = re.compile(r"[ \t\r\n]*")
_INDENT = re.compile(r"[ \t]*")
_LINE_END = re.compile(r"[ \t]*[\r\n]")
_COMMENTS_ON_LINE = re.compile(r"(?:[ \t]*/\*[^\r\n]*?\*/)*(?:[ \t]*//[^\r\n]*)?")


class UnparseableError(ClientError):
    pass


class Item(NamedTuple):
    """A member of an object, or an element of an array."""

    key: str | int
    start: int
    value_start: int
    end: int
    comma: int  # where the comma after it is, or -1 for the last


class Document:
    def __init__(self, text: str) -> None:
        self.text = text
        has_comments = "/" in _STRINGS.sub("", text)
        self._plain = _STRING_OR_COMMENT.sub(_blank_comment, text) if has_comments else text
        _check_depth(self._plain)
        try:
            self.value: Any = _DECODER.decode(self._plain)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            raise UnparseableError(f"is not JSON at {where}: {error.msg}") from None

    def items(self, path: Path) -> list[Item]:
        return list(self._items(self._find(path)))

    def item(self, path: Path) -> Item:
        return [item for item in self.items(path[:-1]) if item.key == path[-1]][-1]

    def source(self, item: Item) -> str:
        return self.text[item.value_start : item.end]

    def remove(self, paths: Iterable[Path]) -> "Document":
        """The document without these items.

        A repeated key goes altogether, lest an earlier value come back.
        """
        by_parent: dict[Path, set[str | int]] = {}
        for path in paths:
            by_parent.setdefault(path[:-1], set()).add(path[-1])
        return self._spliced(
            cut
            for parent, keys in by_parent.items()
            for cut in self._cuts(self._find(parent), keys)
        )

    def append(self, path: Path, sources: Sequence[str]) -> "Document":
        """The document with these JSON texts added at a container's end, in its style."""
        if not sources:
            return self
        opener = self._find(path)
        items = list(self._items(opener))
        after = items[-1].end if items else opener + 1
        closer = self._skip(after)
        newline = "\r\n" if "\r\n" in self.text else "\n"
        if items and "\n" not in self.text[opener:closer]:
            return self._spliced([(after, after, "".join(f", {source}" for source in sources))])
        if "\n" not in self.text.strip() and self.value and "/" not in self.text[after:closer]:
            return self._spliced([(after, after, ", ".join(sources))])
        outer = self._indent(opener)
        own_line = items and "\n" in self.text[opener : items[-1].start]
        inner = self._indent(items[-1].start) if own_line else outer + self._indent_step()
        lines = ",".join(newline + inner + source for source in sources)
        at = _end_of(_COMMENTS_ON_LINE, self.text, after)
        if not items and "\n" not in self.text[at:closer]:
            lines += newline + outer
        comma = [(after, after, ",")] if items else []
        return self._spliced([*comma, (at, at, lines)])

    def with_safe_slashes(self) -> "Document":
        """The document with each slash escaped that could start or end a comment in a string."""
        return Document(_STRING_OR_COMMENT.sub(_escape_string, self.text))

    def _cuts(self, opener: int, keys: set[str | int]) -> Iterator[_Splice]:
        items = list(self._items(opener))
        kept = [item for item in items if item.key not in keys]
        if not kept and items:
            closer = self._skip(items[-1].end)
            if self.text[opener:closer] == self._plain[opener:closer]:
                yield opener + 1, closer, ""
                return
        if kept and kept[-1].comma >= 0:
            yield kept[-1].comma, kept[-1].comma + 1, ""
        boundary = opener + 1
        for item in items:
            if item.key in keys:
                gap = self.text[boundary : item.start]
                rest = item.comma + 1 if item.comma == item.end else item.end
                # The line break that ends a // comment must stay, unless another one follows.
                needed = "//" in gap and not _LINE_END.match(self.text, rest)
                yield item.start if needed else boundary + len(gap.rstrip()), item.end, ""
                if item.comma >= 0:
                    yield item.comma, item.comma + 1, ""
            boundary = item.comma + 1

    def _spliced(self, splices: Iterable[_Splice]) -> "Document":
        pieces, at = [], 0
        for start, end, replacement in sorted(splices, key=lambda splice: splice[0]):
            pieces += [self.text[at:start], replacement]
            at = end
        return Document("".join(pieces) + self.text[at:]) if pieces else self

    def _find(self, path: Path) -> int:
        at = self._skip(0)
        for key in path:
            # Of a repeated key, the last one counts.
            at = [item.value_start for item in self._items(at) if item.key == key][-1]
        return at

    def _items(self, opener: int) -> Iterator[Item]:
        start, index = self._skip(opener + 1), 0
        while self._plain[start] not in "]}":
            key, value_start = index, start
            if self._plain[opener] == "{":
                key, key_end = _DECODER.raw_decode(self._plain, start)
                value_start = self._skip(self._skip(key_end) + 1)
            end = _DECODER.raw_decode(self._plain, value_start)[1]
            following = self._skip(end)
            more = self._plain[following] == ","
            yield Item(key, start, value_start, end, following if more else -1)
            start, index = self._skip(following + 1) if more else following, index + 1

    def _skip(self, at: int) -> int:
        return _end_of(_SPACE, self._plain, at)

    def _indent(self, at: int) -> str:
        line = self.text.rfind("\n", 0, at) + 1
        return self.text[line : _end_of(_INDENT, self.text, line)]

    def _indent_step(self) -> str:
        first = re.search(r'\n([ \t]++)"', self.text)
        return first[1] if first else "  "


def source(value: object) -> str:
    """A value as one line of JSON, in which no reader can find a comment."""
    return _STRING_OR_COMMENT.sub(_escape_string, json.dumps(value))


def member(key: str, value_source: str) -> str:
    return f"{source(key)}: {value_source}"


def _blank_comment(match: re.Match[str]) -> str:
    token = match[0]
    unclosed = token.startswith("/*") and not token.endswith("*/", 2)
    if token[0] == '"' or unclosed:
        return token
    return "\n".join(" " * len(line) for line in token.split("\n"))


def _escape_string(match: re.Match[str]) -> str:
    return _ESCAPE_OR_SLASH.sub(_escape_slash, match[0]) if match[0][0] == '"' else match[0]


def _escape_slash(match: re.Match[str]) -> str:
    before, after = match.string[match.start() - 1], match.string[match.end() : match.end() + 1]
    if match[0][-1] == "/" and after == "*":
        # In \/* the opener would still be there, for the end of any later comment to close.
        return r"\u002f"
    return r"\/" if match[0] == "/" and (before in "/*" or after == "/") else match[0]


def _check_depth(plain: str) -> None:
    depth = 0
    for bracket in _BRACKET.findall(_STRINGS.sub("", plain)):
        depth += 1 if bracket in "[{" else -1
        if depth > MAX_DEPTH:
            raise LimitError(f"is nested deeper than the limit of {MAX_DEPTH} levels")
        if depth < 0:
            return


def _end_of(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _integer(digits: str) -> float:
    # Python refuses very long integers, which JavaScript rounds.
    return int(digits) if len(digits) < 400 else float(digits)


def _refuse_constant(name: str) -> NoReturn:
    raise UnparseableError(f"is not JSON: {name} is no value")


_DECODER = json.JSONDecoder(parse_int=_integer, parse_constant=_refuse_constant)
