"""Changes a YAML document's data, and leaves the rest of its text alone.

Each step splices the text at the first place where it differs from what is wanted, and reads it
again. So comments, order and layout survive, a review shows only what changed, and the result is
known to say what was meant.
"""

import json
from collections.abc import Callable
from typing import Any

from policyhub.authoring import writing
from policyhub.authoring.document import Node, parse
from policyhub.authoring.problems import Unreadable
from policyhub.errors import Refused

_MAX_STEPS = 120
# A list that changes more than this is written afresh.
_MAX_LIST_STEPS = 10


def data_of(text: str) -> dict[str, Any]:
    try:
        data = parse(text).plain()
    except Unreadable as error:
        raise Refused(f"Mend the YAML first, at {error}", code="unreadable") from None
    if not isinstance(data, dict):
        raise Refused("Mend the YAML first: a set is a map of fields.", code="unreadable")
    return data


def edit(text: str, change: Callable[[dict[str, Any]], object]) -> str:
    """The text after `change` has altered its data in place."""
    wanted = data_of(text)
    change(wanted)
    if _is_json(text):
        return json.dumps(wanted, indent=2, ensure_ascii=False) + "\n"
    text = text if text.endswith("\n") else text + "\n"
    try:
        for _ in range(_MAX_STEPS):
            root = parse(text)
            if same(root.plain(), wanted):
                return text
            text = _Splicer(text).step(root, wanted) or writing.document(wanted)
    except Unreadable as error:
        if error.problem.code == "limit":
            raise Refused(error.problem.message, code="limit") from None
    raise Refused(
        "The forms cannot make this change and keep the text around it, perhaps because of an "
        "anchor. Make it in the YAML tab.",
        code="not-editable",
    )


def same(one: Any, other: Any) -> bool:
    """Equal as the format reads them, to which 9 and "9" are the same word."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool((type(one) is type(other) and one == other) or one == json.dumps(other))


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


class _Splicer:
    def __init__(self, text: str) -> None:
        self.text = text

    def step(self, node: Node, wanted: Any) -> str | None:
        """The text after one change inside `node`, or None if it must be replaced whole."""
        if not node.value or not wanted or self.text[node.start] == "*":
            return None
        if isinstance(node.value, dict) and isinstance(wanted, dict):
            return self.in_map(node, node.value, wanted)
        if isinstance(node.value, list) and isinstance(wanted, list):
            return self.in_list(node, node.value, wanted)
        return None

    def in_map(self, node: Node, values: dict[str, Node], wanted: dict[str, Any]) -> str | None:
        keys = node.keys or {}
        if not keys:
            return None
        spans = [(key.start, self.end(values[name])) for name, key in keys.items()]
        indent = self.column(spans[0][0])
        for name, value in wanted.items():
            if name in values and same(values[name].plain(), value):
                continue
            flow = node.style == "flow"
            rest = " " + writing.inline(value) if flow else writing.after_key(value, indent)
            if name in keys:
                inner = self.step(values[name], value)
                return inner or self.replace(keys[name].end, self.end(values[name]), ":" + rest)
            # A new key goes after the one that it follows in the wanted order.
            earlier = [key for key in list(wanted)[: list(wanted).index(name)] if key in keys]
            after = self.end(values[earlier[-1]]) if earlier else spans[-1][1]
            return self.insert(node, after, indent, f"{writing.inline(name)}:{rest}")
        gone = next(name for name in values if name not in wanted)
        return self.remove(node, spans, list(keys).index(gone)) if gone in keys else None

    def in_list(self, node: Node, items: list[Node], wanted: list[Any]) -> str | None:
        have, flow = [item.plain() for item in items], node.style == "flow"
        differing = [
            at for at, pair in enumerate(zip(have, wanted, strict=False)) if not same(*pair)
        ]
        at = differing[0] if differing else min(len(have), len(wanted))
        surplus = len(have) - len(wanted)
        if surplus > 0 and same(have[at + 1 : at + 2], wanted[at : at + 1]):
            differing = []
        if len(differing) + abs(surplus) > _MAX_LIST_STEPS:
            return None
        spans = [(item.start if flow else self.dash(item), self.end(item)) for item in items]
        if surplus > 0:
            return self.remove(node, spans, at)
        indent = self.column(spans[0][0])
        entry = writing.inline(wanted[at]) if flow else "-" + writing.after_dash(wanted[at], indent)
        if surplus < 0 and at > 0:
            return self.insert(node, spans[at - 1][1], indent, entry)
        return self.step(items[at], wanted[at]) or self.replace(*spans[at], entry)

    def replace(self, start: int, end: int, new: str) -> str:
        # A comment after the old value stays on the first line, where it cannot become text.
        line_end = self.text.index("\n", end)
        first, newline, rest = new.partition("\n")
        return (
            self.text[:start]
            + first
            + self.text[end:line_end]
            + newline
            + rest
            + self.text[line_end:]
        )

    def insert(self, parent: Node, after: int, indent: int, entry: str) -> str:
        if parent.style == "flow":
            return f"{self.text[:after]}, {entry}{self.text[after:]}"
        at = self.text.index("\n", after)
        return f"{self.text[:at]}\n{' ' * indent}{entry}{self.text[at:]}"

    def remove(self, parent: Node, spans: list[tuple[int, int]], at: int) -> str | None:
        text, (start, end) = self.text, spans[at]
        line_start, line_end = start - self.column(start), text.index("\n", end) + 1
        after = text[end:line_end].partition("#")[0].strip()
        if not text[line_start:start].strip() and after in ("", ","):
            return text[:line_start] + text[line_end:]
        if at + 1 < len(spans):
            return text[:start] + text[spans[at + 1][0] :]
        return text[: spans[at - 1][1]] + text[end:] if at and parent.style == "flow" else None

    def end(self, node: Node) -> int:
        """Where its own text ends: libyaml counts the blank lines after a block of text too."""
        return len(self.text[: node.end].rstrip()) if self.text[node.end - 1] == "\n" else node.end

    def dash(self, item: Node) -> int:
        return self.text.rindex("-", 0, item.start)

    def column(self, at: int) -> int:
        return at - self.text.rfind("\n", 0, at) - 1
