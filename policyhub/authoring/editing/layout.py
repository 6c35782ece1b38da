"""Where a YAML document's entries and comments stand in its text."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from policyhub.authoring.document import Node, parse
from policyhub.authoring.problems import Path

_COMMENT = re.compile(r"#.*")
_ANCHOR_OR_TAG = re.compile(r"(?:[&!][^\s,\]}]*(?:\s+|#.*)*)*")


@dataclass(slots=True, eq=False)
class Entry:
    """A key with its value, an item of a list, or the whole document."""

    path: Path
    key: Node | None
    value: Node
    start: int  # of its key, its dash, or else its value
    end: int
    parent: "Entry | None"
    is_alias: bool
    children: "list[Entry]" = field(default_factory=list)

    @property
    def is_block(self) -> bool:
        """Whether only indentation ends its value, so that a comment cannot follow it."""
        return self.value.style in ("block", "|", ">") and not self.is_alias

    def walk(self) -> "Iterator[Entry]":
        yield self
        for child in self.children:
            yield from child.walk()


class TextLayout:
    """A YAML text, with the positions of its entries and comments."""

    def __init__(self, text: str) -> None:
        self.text = text
        node = parse(text)
        self._scalar_spans = [*self._scalars(node)]
        self.comments = [*self._comments()]
        # The text with spaces for its comments, in which punctuation can be searched for.
        edges = [0, *(edge for span in self.comments for edge in span), len(text)]
        spans = enumerate(pairwise(edges))
        self.bare = "".join(" " * (b - a) if n % 2 else text[a:b] for n, (a, b) in spans)
        self.root = self._entry((), None, node, node.start, None)
        self.entries = {entry.path: entry for entry in self.root.walk()}

    def line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def line_end(self, at: int) -> int:
        return self.text.index("\n", min(at, len(self.text) - 1))

    def column(self, at: int) -> int:
        return at - self.line_start(at)

    def starts_line(self, at: int) -> bool:
        """Whether at most dashes or a comma stand before it on its line."""
        return not self.text[self.line_start(at) : at].strip(" \t-,")

    def indent(self, at: int) -> int:
        lead = self.text[self.line_start(at) : at]
        return len(lead) - len(lead.lstrip())

    def comment_place(self, at: int) -> int:
        """The first end of a line from here on that is not inside a scalar."""
        while True:
            end = self.line_end(at)
            start, at = self._scalar_spans[max(0, bisect_left(self._scalar_spans, (end,)) - 1)]
            if not start < end < at:
                return end

    def _entry(
        self, path: Path, key: Node | None, value: Node, start: int, parent: Entry | None
    ) -> Entry:
        entry = Entry(path, key, value, start, value.end, parent, self._is_alias(value))
        if entry.is_alias:
            return entry
        if isinstance(value.value, list):
            for index, item in enumerate(value.value):
                begins = self.bare.rindex("-", 0, item.start) if entry.is_block else item.start
                entry.children.append(self._entry((*path, index), None, item, begins, entry))
        for name, item in value.pairs:
            step = str(name.value)
            entry.children.append(self._entry((*path, step), name, item, name.start, entry))
        if entry.is_block:
            entry.end = entry.children[-1].end if entry.children else self._block_end(value)
        return entry

    def _block_end(self, node: Node) -> int:
        """Where a block of text ends: libyaml counts the blank lines after it too."""
        return self.line_end(node.start + len(self.text[node.start : node.end].rstrip()))

    def _comments(self) -> Iterator[tuple[int, int]]:
        """The spans of the comments: each # outside the scalars starts one."""
        position = 0
        for start, end in (*self._scalar_spans, (len(self.text), len(self.text))):
            yield from (found.span() for found in _COMMENT.finditer(self.text, position, start))
            position = end

    def _scalars(self, node: Node) -> Iterator[tuple[int, int]]:
        if self._is_alias(node):
            yield node.start, node.end
        elif isinstance(node.value, str):
            before = _ANCHOR_OR_TAG.match(self.text, node.start, node.end)
            assert before is not None
            start = before.end()
            is_block = node.style in ("|", ">")
            yield (self.line_end(start), self._block_end(node)) if is_block else (start, node.end)
        else:
            listed = node.value if isinstance(node.value, list) else ()
            for inner in (*listed, *(half for pair in node.pairs for half in pair)):
                yield from self._scalars(inner)

    def _is_alias(self, node: Node) -> bool:
        return self.text.startswith("*", node.start, node.end)
