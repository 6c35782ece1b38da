"""What differs between two signed documents, for a person to judge. Needs no Django.

Every value is shown, and shown so that it cannot pass for another: a key holder signs on this.
"""

import difflib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

_CONTEXT = 3
# Matching lines is quadratic at worst. Past this many pairs, the changed stretch is shown whole.
_MOST_PAIRS = 4_000_000
_PLAIN = re.compile(r"(?!(?:true|false|null)$)[A-Za-z_/~.*][\w ./*~@#()'=+-]*(?<! )", re.ASCII)


@dataclass(frozen=True)
class Part:
    title: str
    state: Literal["added", "removed", "changed"]
    lines: list[str]  # each starts with "+", "-" or " "; "@" stands for lines left out


def of_releases(old: Mapping[str, Any] | None, new: Mapping[str, Any] | None) -> list[Part]:
    """Return what differs between two releases, apart from their numbers."""
    before, after = dict(_parts(old or {})), dict(_parts(new or {}))
    parts = of_parts(before, after)
    order = [[visible(t) for t in one if t in before and t in after] for one in (before, after)]
    return parts + of_parts({"Order": order[0]}, {"Order": order[1]})


def of_parts(old: Mapping[str, list[str]], new: Mapping[str, list[str]]) -> list[Part]:
    return [
        Part(
            visible(title),
            "added" if title not in old else "removed" if title not in new else "changed",
            compare(old.get(title, []), new.get(title, [])),
        )
        for title in {**new, **old}
        if old.get(title) != new.get(title)
    ]


def of_values(title: str, old: object, new: object) -> list[Part]:
    sides = [{} if value is None else {title: outline(value)} for value in (old, new)]
    return of_parts(*sides)


def of_texts(title: str, old: str, new: str) -> list[Part]:
    return of_parts(*({title: _text_lines(text)} if text else {} for text in (old, new)))


def as_text(parts: list[Part]) -> Iterator[str]:
    for part in parts:
        yield f"@@ {part.title} ({part.state})"
        yield from (" ..." if line == "@" else line for line in part.lines)


def compare(old: list[str], new: list[str]) -> list[str]:
    same = next(
        (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b),
        min(len(old), len(new)),
    )
    ends = zip(reversed(old[same:]), reversed(new[same:]), strict=False)
    tail = next((n for n, (a, b) in enumerate(ends) if a != b), min(len(old), len(new)) - same)
    head, tail = max(same - _CONTEXT, 0), max(tail - _CONTEXT, 0)
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(old) * len(new) > _MOST_PAIRS:
        middle = [f"-{line}" for line in old] + [f"+{line}" for line in new]
    else:
        hunks = list(difflib.unified_diff(old, new, n=_CONTEXT))[3:]
        middle = ["@" if line.startswith("@") else line for line in hunks]
    return ["@"] * bool(head) + middle + ["@"] * bool(tail)


def outline(value: object) -> list[str]:
    """JSON laid out like YAML."""
    if isinstance(value, dict) and value:
        return [line for key in sorted(value) for line in _entry(f"{_inline(key)}:", value[key])]
    if isinstance(value, list) and any(isinstance(item, dict) for item in value):
        return [
            f"{'  ' if n else '- '}{line}" for item in value for n, line in enumerate(outline(item))
        ]
    return [_inline(value)]


def visible(text: str) -> str:
    """Spell out control and direction characters, which could hide a line from its reader."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\t" else f"<U+{ord(c):04X}>" for c in text)


def _entry(label: str, value: object) -> list[str]:
    lines = outline(value)
    if lines == [_inline(value)]:
        return [f"{label} {lines[0]}"]
    return [label, *(f"  {line}" for line in lines)]


def _inline(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    # A literal < is escaped wherever it could be taken for one of `visible`'s marks.
    return visible(json.dumps(value, ensure_ascii=False).replace("<U+", "\\u003cU+"))


def _text_lines(text: str) -> list[str]:
    *lines, last = (visible(line.replace("<U+", "<U+003C>U+")) for line in text.split("\n"))
    return [*lines, f"{last}<no line break at the end>"] if last else lines


def _parts(release: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    if not release:
        return
    apart = ("number", "rules", "context", "hooks", "scripts")
    yield "The set", outline({key: value for key, value in release.items() if key not in apart})
    listed = [("Rule", release["rules"]), ("Context", release["context"])]
    listed += [(f"{event} hook", hooks) for event, hooks in sorted(release["hooks"].items())]
    seen: set[str] = set()
    for kind, items in listed:
        for position, item in enumerate(items, start=1):
            title = f"{kind} {item['id']}"
            while title in seen:
                title += f" (again, at {position})"
            seen.add(title)
            yield title, outline({key: value for key, value in item.items() if key != "id"})
    for name, body in sorted(release["scripts"].items()):
        yield f"Script {name}", _text_lines(body)
