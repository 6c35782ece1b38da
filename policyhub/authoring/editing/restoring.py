"""Puts the comments of a YAML text into its edited text, each with the entry that it belongs to."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate
from typing import get_args

from policyhub.authoring.editing.comments import Comment, Side
from policyhub.authoring.editing.layout import Entry, TextLayout
from policyhub.authoring.editing.tracking import Counterparts

_CLOSERS = re.compile(r"[ \t,\]}]*")
_INDENT = re.compile(r"^[ \t]*(?=#)", re.MULTILINE)


def restore(comments: list[Comment], old: TextLayout, text: str, counterparts: Counterparts) -> str:
    """`text` with the comments of `old`, less those whose entries are gone."""
    if not comments:
        return text
    new = TextLayout(text)
    kept = [it for comment in comments if (it := _with_new_owner(comment, old, new, counterparts))]
    if breaks := {at: indent for it in kept for at, indent in _line_breaks(it, new)}:
        new = TextLayout(_with_breaks(text, breaks))
    lines = _CommentPlacer(new)
    insertions = sorted(map(lines.insertion, kept), key=lambda insertion: insertion[0])
    pieces, position = [], 0
    for (at, *_), inserted in insertions:
        pieces += [new.text[position:at], inserted]
        position = at
    return "".join(pieces) + new.text[position:]


def _with_new_owner(
    comment: Comment, old: TextLayout, new: TextLayout, counterparts: Counterparts
) -> Comment | None:
    """The comment with its owner's new path, or None if it goes with its owner."""

    def counterpart(entry: Entry) -> Entry | None:
        return new.entries.get(counterparts[entry.path]) if entry.path in counterparts else None

    owner = old.entries[comment.owner]
    if comment.side != "apart" and (now := counterpart(owner)):
        return replace(comment, owner=now.path)
    # A heading, or an item that is commented out at the end of a list, is no one entry's.
    ends_list = comment.side in ("below", "closing") and isinstance(owner.value.value, list)
    if comment.side != "apart" and not ends_list:
        return None
    assert owner.parent is not None
    while not (parent := counterpart(owner.parent)):
        owner = owner.parent
        if owner.key is None or owner.parent is None:
            return None  # it was inside an item that is gone
    # It keeps its place: where the fewest of the remaining entries change sides.
    assert owner.parent is not None
    sides = {
        counterpart(sibling): 1 if sibling.start >= owner.start else -1
        for sibling in owner.parent.children
    }
    costs = [0, *accumulate(sides.get(child, 0) for child in parent.children)]
    place = len(costs) - 1 - costs[::-1].index(min(costs))
    if place < len(parent.children):
        return replace(comment, owner=parent.children[place].path, side="apart")
    return replace(comment, owner=parent.path, side="closing")


def _line_breaks(comment: Comment, layout: TextLayout) -> Iterator[tuple[int, int]]:
    """Where a line must end inside brackets to make room for it, and the next one's indentation."""
    owner = layout.entries[comment.owner]
    if owner.parent is None or owner.parent.is_block:
        return
    indent = layout.column(owner.parent.children[0].start)
    if comment.side in ("above", "apart", "before value"):
        if not layout.starts_line(owner.start):
            yield owner.start, indent
    elif comment.side in ("after", "below") or layout.line_end(owner.start) >= owner.end:
        closers = _CLOSERS.match(layout.text, owner.end)
        if closers and layout.text[closers.end()] != "\n":
            yield closers.end(), indent


def _with_breaks(text: str, breaks: dict[int, int]) -> str:
    pieces, position = [], 0
    for at, indent in sorted(breaks.items()):
        pieces += [text[position:at].rstrip(" \t"), "\n", " " * indent]
        position = at
    return "".join(pieces) + text[position:]


class _CommentPlacer:
    """Finds each comment's place in a text that has room for it."""

    def __init__(self, layout: TextLayout) -> None:
        self.layout = layout
        self.blocks = [it for it in layout.root.walk() if it.is_block and not it.children]

    def insertion(self, comment: Comment) -> tuple[tuple[int, int, int], str]:
        """Its position, with its rank among others there, and its text."""
        layout, side = self.layout, comment.side
        owner = layout.entries[comment.owner]
        rank, depth = get_args(Side).index(side), len(owner.path)
        if side in ("key", "opening", "after"):
            ends = {"key": owner.start, "opening": owner.value.start, "after": owner.end}
            if owner.is_block and (side == "after" or owner.children):
                ends[side] = owner.start
            return (layout.comment_place(ends[side]), 0, 0), comment.text
        if side == "closing" and not owner.is_block and layout.starts_line(owner.end - 1):
            at, depth = layout.line_start(owner.end - 1), -depth
        elif side in ("below", "closing"):
            at, depth = layout.comment_place(owner.end) + 1, -depth
        else:
            at = layout.line_start(owner.value.start if side == "before value" else owner.start)
        shift = layout.indent(owner.start) - comment.indent
        return (at, rank, depth), self.indented(comment.text, shift, at)

    def indented(self, lines: str, shift: int, at: int) -> str:
        """The comment's lines, shifted, but never so deep that they join a block of text above."""
        deepest = len(lines) + abs(shift)
        if earlier := bisect_left(self.blocks, at, key=lambda block: block.end):
            block = self.blocks[earlier - 1]
            if self.layout.text[block.end : at].isspace():
                deepest = self.layout.column(block.start)

        def moved(space: re.Match[str]) -> str:
            width = min(len(space[0]) + shift, deepest)
            return space[0] if width == len(space[0]) else " " * width

        return _INDENT.sub(moved, lines)
