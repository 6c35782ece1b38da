"""Finds the comments of a YAML text, and the entry that each belongs to."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from policyhub.authoring.editing.layout import Entry, TextLayout
from policyhub.authoring.problems import Path

# In the order that comments take when they meet between two lines.
Side: TypeAlias = Literal[
    "key",  # at the end of the entry's first line, before its value
    "opening",  # after the bracket or the | that opens its value
    "after",  # on the line where it ends
    "below",  # on later lines, indented under it
    "closing",  # on lines before its closing bracket
    "apart",  # before it, with a blank line between, as a heading is
    "above",  # on the lines just before it
    "before value",  # on lines between its key and its value
]

_CONTENT = re.compile(r"\S|\Z")
_NO_COMMA = re.compile(r"[^\s,]|\Z")
_LINE = re.compile(r"(?:[ \t]*\n)*([ \t]*)#.*\n")
_UP_TO_BLANK_LINE = re.compile(r"(?s).*\n[ \t]*\n")


@dataclass(frozen=True)
class Comment:
    owner: Path
    side: Side
    start: int
    text: str  # with the space before it; for lines of their own, with the line ends too
    indent: int  # of its owner's line


def find(layout: TextLayout) -> list[Comment]:
    """The comments in order, but for those that head or end the document, which never move."""
    return [*_CommentFinder(layout).comments()]


def without(text: str, comments: list[Comment]) -> str:
    starts = [0, *(it.start + len(it.text) for it in comments)]
    ends = [*(it.start for it in comments), len(text)]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


class _CommentFinder:
    def __init__(self, layout: TextLayout) -> None:
        self.layout = layout
        self.entries = [*layout.root.walk()]
        self.starts = [entry.start for entry in self.entries]

    def comments(self) -> Iterator[Comment]:
        layout, done = self.layout, self.layout.root.start
        for start, end in layout.comments:
            if start < done:
                continue
            line = layout.line_start(start)
            if before := layout.text[line:start].rstrip():
                yield self.beside(line + len(before), end)
            else:
                done = layout.line_start(self.next(_CONTENT, end))
                yield from self.on_own_lines(line, done)

    def comment(self, owner: Entry, side: Side, start: int, end: int) -> Comment:
        layout = self.layout
        return Comment(owner.path, side, start, layout.text[start:end], layout.indent(owner.start))

    def beside(self, start: int, end: int) -> Comment:
        layout = self.layout
        ended, holder = self.around(start)
        owner = next((it for it in reversed(ended) if not it.is_block), None)
        if owner is None:
            opened = holder.value.start < start and holder.value.style != "block"
            return self.comment(holder, "opening" if opened else "key", start, end)
        # In a list with a comment on each line, the bracket may close before the last one.
        while owner.children and layout.starts_line((last := owner.children[-1]).start):
            inside = slice(owner.start, owner.end)
            if layout.line_end(last.end) < start or layout.text[inside] == layout.bare[inside]:
                break
            owner = last
        return self.comment(owner, "after", start, end)

    def on_own_lines(self, start: int, end: int) -> Iterator[Comment]:
        layout, text = self.layout, self.layout.text
        following = self.next(_NO_COMMA, end)
        at = bisect_left(self.starts, following, 1)
        upcoming = self.entries[at] if self.starts[at : at + 1] == [following] else None
        ended, holder = self.around(start)
        if not upcoming and holder.value.start >= following:
            yield self.comment(holder, "before value", start, end)
            return
        depth, blank = layout.column(following), start
        while not text[layout.line_start(blank - 1) : blank].strip():
            blank = layout.line_start(blank - 1)
        while line := _LINE.match(text, blank, end):
            over = [it for it in ended if depth <= layout.column(it.start) < len(line[1])]
            if not over:
                break
            yield self.comment(over[0], "below", blank, line.end())
            blank = line.end()
        if not line or following == len(text):
            return
        start = line.start(1)
        if not upcoming:
            yield self.comment(holder, "closing", start, end)
            return
        if apart := _UP_TO_BLANK_LINE.match(text, start, end):
            yield self.comment(upcoming, "apart", start, apart.end())
            start = apart.end()
        if start < end:
            yield self.comment(upcoming, "above", start, end)

    def around(self, at: int) -> tuple[list[Entry], Entry]:
        """The entries that have just ended here, innermost first, and the one still open."""
        entry, ended = self.entries[max(0, bisect_left(self.starts, at) - 1)], []
        while entry.parent and entry.end <= at:
            ended.append(entry)
            entry = entry.parent
        return ended, entry

    def next(self, pattern: re.Pattern[str], at: int) -> int:
        found = pattern.search(self.layout.bare, at)
        assert found is not None
        return found.start()
