"""Rewrites the values of a YAML text that has no comments, and keeps the text of the others."""

import re
from itertools import pairwise
from typing import Any

from policyhub.authoring import yaml_writer
from policyhub.authoring.editing.layout import Entry, TextLayout
from policyhub.authoring.editing.tracking import Counterparts, same
from policyhub.authoring.problems import Path

_ANCHOR = re.compile(r"&[\w-]+")


def splice(
    layout: TextLayout, wanted: dict[str, Any], counterparts: Counterparts, *, inline: bool
) -> str:
    """The text with `wanted` as its data. An entry that has moved takes its text along.

    With `inline`, each new value is written on one line, where nothing around it can alter it.
    """
    text, root = layout.text, layout.root
    body = _Splicer(layout, counterparts, inline).collection(root, (), wanted)
    if body is None:
        body = yaml_writer.document(wanted).rstrip("\n") or "{}"
    return text[: root.start] + body + text[root.end :]


class _Splicer:
    def __init__(self, layout: TextLayout, counterparts: Counterparts, inline: bool) -> None:
        self.inline = inline
        self.layout = layout
        self.text = layout.text
        self.counterparts = counterparts

    def collection(self, entry: Entry, path: Path, wanted: Any) -> str | None:
        """The new text of the entry's list or map, or None if it must be written afresh."""
        olds = entry.children
        if not olds or not wanted or not isinstance(entry.value.value, type(wanted)):
            return None
        flow, indent = not entry.is_block, self.layout.column(olds[0].start)
        gaps = {b: self.text[a.end : b.start] for a, b in pairwise(olds)}
        opening = self.text[entry.value.start : olds[0].start]
        if flow and not opening:
            return None  # the `a: b` of `[a: b]`, which has no braces to hold more
        usual = "," * flow + "\n" + " " * indent if "\n" in opening or not flow else ", "
        usual = gaps[olds[1]] if gaps else usual
        parts: list[str] = []
        for step, old in self.order(entry, path, wanted):
            if parts:
                parts.append(gaps.get(old, usual) if old else usual)
            if old and step is None:
                parts.append(self.text[old.start : old.end])
            elif step is not None:
                parts.append(self.entry(old, (*path, step), wanted[step], flow, indent))
        return opening + "".join(parts) + self.text[olds[-1].end : entry.end]

    def order(
        self, entry: Entry, path: Path, wanted: Any
    ) -> list[tuple[str | int | None, Entry | None]]:
        """The keys or indexes to write, each with the entry that it was. A `<<` has no key."""
        became = {old: self.counterparts.get(old.path) for old in entry.children}
        olds = {new[-1]: old for old, new in became.items() if new and new[:-1] == path}
        if isinstance(wanted, list):
            return [(index, olds.get(index)) for index in range(len(wanted))]
        assert isinstance(entry.value.value, dict)
        merged = {k: v for k, v in entry.value.value.items() if k not in (entry.value.keys or {})}
        if not merged.keys() <= wanted.keys():
            merged = {}  # `<<` cannot leave one key out, so the others are spelt out
        # A map keeps its order, and a new key goes after the one that it follows in `wanted`.
        following: dict[Entry, list[str]] = {}
        last = entry.children[-1]
        for key in wanted:
            if key in olds:
                last = olds[key]
            elif key not in merged or not same(merged[key].plain(), wanted[key]):
                following.setdefault(last, []).append(key)
        keys = {old: key for key, old in olds.items()}
        order: list[tuple[str | int | None, Entry | None]] = []
        for old in entry.children:
            if old in keys or (merged and old.path[-1] == "<<"):
                order.append((keys.get(old), old))
            order += ((key, None) for key in following.get(old, ()))
        return order

    def entry(self, old: Entry | None, path: Path, wanted: Any, flow: bool, indent: int) -> str:
        """The text of one key and its value, or of one item."""
        step = path[-1]
        name = yaml_writer.inline(step) if isinstance(step, str) else ""
        anchor = None
        if old:
            if old.key and old.path[-1] == step:
                name = self.text[old.start : old.key.end]
            lead = name + self.text[old.key.end if old.key else old.start : old.value.start]
            if same(old.value.plain(), wanted):
                return lead + self.text[old.value.start : old.end]
            if body := self.collection(old, path, wanted):
                return lead + body
            anchor = _ANCHOR.match(self.text, old.value.start, old.value.end)
        kept = f" {anchor[0]}" if anchor else ""
        lead = f"{name}:{kept}" if name else kept if flow else f"-{kept}"
        if flow or self.inline:
            return f"{lead} {yaml_writer.inline(wanted)}".lstrip()
        return lead + (yaml_writer.after_key if name else yaml_writer.after_dash)(wanted, indent)
