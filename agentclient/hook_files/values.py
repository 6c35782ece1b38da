"""Placing our values among other people's settings, and taking them out again.

A value carries no mark as a hook entry does, so only its `Placed` record says that it is ours.
"""

import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import msgspec

from agentclient.errors import ClientError
from agentclient.hook_files.formats import value_at
from agentclient.hook_files.syntaxes import MARKDOWN, PASSAGE, Keys, Syntax, folded

# How a value joins what the file already has under its keys. Each is undone when it is withdrawn.
#   add     Only where there is none. Someone else's stays, and that is reported.
#   force   Replaces another value, which is put back later. For a switch that tightens.
#   append  Its items join a list, or its text follows the text.
#   narrow  A list of what is allowed. Where there is one, only the items on both remain. An empty
#           list can mean "all", so one is never the result, and one that is there counts as none.
Joining: TypeAlias = Literal["add", "force", "append", "narrow"]

_ABSENT: Any = object()
_PARAGRAPH = "\n\n"


class Wanted(msgspec.Struct):
    keys: Keys
    value: Any
    joining: Joining


class Placed(msgspec.Struct):
    """What was done for one wanted value."""

    wanted: Wanted
    ours: Any  # the value, or the part of it, that we wrote
    made: int  # how many of its keys the file lacked, from the last
    previous: Any = None  # what it replaced
    source: str = ""  # and how that was spelt
    # If not, the value may be someone else's, and only what is still as we wrote it is ours.
    sure: bool = True


class Clash(NamedTuple):
    """A wanted value that someone else's keeps out, wholly or in part."""

    keys: Keys
    kind: Literal["taken", "disjoint", "narrower"]


def place(syntax: Syntax, text: str, wanted: Sequence[Wanted]) -> tuple[str, list[Placed]]:
    """The text with each value that does not clash, and what was done."""
    placed = []
    text, unfold = folded(syntax, text, {each.keys[0] for each in wanted})
    for each in wanted:
        document = syntax.parse(text)
        value, _ = _joined(each, document)
        if value is _ABSENT:
            continue
        found = _at(document, each.keys)
        made = sum(_at(document, each.keys[:n]) is _ABSENT for n in range(1, len(each.keys) + 1))
        done = Placed(each, value, made)
        if not made and each.joining == "append":
            done.ours = each.value if isinstance(found, str) else value[len(found) :]
        elif not made:
            done.previous, done.source = found, syntax.source(text, each.keys)
        depth = len(each.keys) - max(made - 1, 0)
        for key in reversed(each.keys[depth:]):
            value = {key: value}
        text = _set(syntax, text, each.keys[:depth], value)
        placed.append(done)
    return unfold(text), placed


def strip(syntax: Syntax, text: str, placed: Sequence[Placed]) -> str:
    """The text without our values, and with what they replaced."""
    if syntax is MARKDOWN:  # A passage has markers, so it is ours even without a record.
        return syntax.delete(text, PASSAGE)
    if not placed:
        return text
    text, unfold = folded(syntax, text, {each.wanted.keys[0] for each in placed})
    for each in reversed(placed):
        keys, document = each.wanted.keys, syntax.parse(text)
        if (theirs := _theirs(each, found := _at(document, keys))) is _ABSENT:
            if unused := _unused(document, each):
                text = _set(syntax, text, unused, _ABSENT)
        elif not same(theirs, found) and isinstance(_at(document, keys[:-1]), dict):
            source = each.source if same(theirs, each.previous) else ""
            text = _set(syntax, text, keys, theirs, source)
    return unfold(text)


def clashes(document: dict[str, Any], wanted: Iterable[Wanted]) -> list[Clash]:
    found = (_joined(each, document)[1] for each in wanted)
    return [clash for clash in found if clash]


def needs_no_change(
    document: dict[str, Any], placed: Sequence[Placed], wanted: Sequence[Wanted]
) -> bool:
    """Whether the file has all that it can have of these values, and no others of ours."""
    for each in placed:
        is_altered = each.wanted.joining == "add" and not is_intact(document, each)
        if is_altered or each.wanted not in wanted:
            return False
    return all(_joined(each, document)[0] is _ABSENT for each in wanted)


def is_intact(document: dict[str, Any], placed: Placed) -> bool:
    found = _at(document, placed.wanted.keys)
    if placed.wanted.joining != "append":
        return same(found, placed.ours)
    if isinstance(found, list) and isinstance(placed.ours, list):
        return all(item in found for item in placed.ours)
    return isinstance(found, str) and isinstance(placed.ours, str) and placed.ours in found


def same(one: Any, other: Any) -> bool:
    """Whether two values are equal, where 1 is not true."""
    return bool(one == other) and canonical(one) == canonical(other)


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str)


def _joined(wanted: Wanted, document: dict[str, Any]) -> tuple[Any, Clash | None]:
    """The value to write, or _ABSENT if there is none, and what keeps ours out."""
    keys, value = wanted.keys, wanted.value
    found, taken = _at(document, keys), (_ABSENT, Clash(keys, "taken"))
    parents = (_at(document, keys[:depth]) for depth in range(1, len(keys)))
    if any(parent is not _ABSENT and not isinstance(parent, dict) for parent in parents):
        return taken
    if found is _ABSENT or same(found, value):
        return value if found is _ABSENT else _ABSENT, None
    if wanted.joining == "force":
        return taken if isinstance(found, dict) else (value, None)
    if wanted.joining == "add" or type(found) is not type(value):
        return taken
    if isinstance(found, str):
        return _ABSENT if value in found else found + _PARAGRAPH * bool(found) + value, None
    if wanted.joining == "append":
        new = [item for item in value if item not in found]
        return found + new if new else _ABSENT, None
    both = [item for item in found if item in value] if found else value
    if not both and value:
        return _ABSENT, Clash(keys, "disjoint")
    clash = Clash(keys, "narrower") if any(item not in both for item in value) else None
    return _ABSENT if both == found else both, clash


def _theirs(placed: Placed, found: Any) -> Any:
    """What would be under a value's keys without us, or _ABSENT."""
    ours, joining = placed.ours, placed.wanted.joining
    if joining == "append":
        rest = found
        if isinstance(found, list) and isinstance(ours, list):
            rest = [item for item in found if item not in ours]
        elif isinstance(found, str) and isinstance(ours, str):
            parts = (_PARAGRAPH + ours, ours + _PARAGRAPH, ours)
            rest = found.replace(next((it for it in parts if it in found), ours), "", 1)
        return _ABSENT if placed.made and rest in ("", []) else rest
    if joining == "narrow" and isinstance(found, list) and found and found != ours:
        if placed.previous:  # What others have since added or removed applies to their own list.
            kept = [item for item in placed.previous if item in found or item not in ours]
            return kept + [item for item in found if item not in (*ours, *kept)]
        if all(item in ours for item in found):  # Someone has made it stricter.
            return found
    has_gained = ours == {} and isinstance(found, dict)  # An empty table is there to be filled.
    if (has_gained or not placed.sure) and not same(found, ours):
        return found
    return _ABSENT if placed.made else placed.previous


def _unused(document: dict[str, Any], placed: Placed) -> Keys:
    """The outermost of the keys that we made which holds nothing but our value."""
    keys = placed.wanted.keys
    unused = keys if _at(document, keys) is not _ABSENT else ()
    for depth in range(len(keys) - 1, len(keys) - placed.made, -1):
        holder = _at(document, keys[:depth])
        if holder is not _ABSENT:
            if not isinstance(holder, dict) or holder.keys() - {keys[depth]}:
                break
            unused = keys[:depth]
    return unused


def _set(syntax: Syntax, text: str, keys: Keys, value: Any, source: str = "") -> str:
    """Put or delete a value, and make sure that nothing else has changed."""
    expected = _replaced(syntax.parse(text), keys, value)
    edited = (
        syntax.delete(text, keys) if value is _ABSENT else syntax.put(text, keys, value, source)
    )
    if not same(_pruned(syntax.parse(edited), keys), _pruned(expected, keys)):
        raise ClientError("is laid out in a way that cannot be edited safely")
    return edited


def _replaced(document: dict[str, Any], keys: Keys, value: Any) -> dict[str, Any]:
    inner = _replaced(document[keys[0]], keys[1:], value) if keys[1:] else value
    return {key: it for key, it in {**document, keys[0]: inner}.items() if it is not _ABSENT}


def _pruned(document: dict[str, Any], keys: Keys) -> dict[str, Any]:
    """The document without the keys' empty parents, which TOML may leave unwritten."""
    for depth in range(len(keys) - 1, 0, -1):
        if value_at(document, keys[:depth]) == {}:
            document = _replaced(document, keys[:depth], _ABSENT)
    return document


def _at(document: Any, keys: Keys) -> Any:
    for key in keys:
        document = document.get(key, _ABSENT) if isinstance(document, dict) else _ABSENT
    return document
