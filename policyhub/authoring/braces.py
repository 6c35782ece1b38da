"""Braces in globs: `*.{ts,tsx}` stands for `*.ts` and `*.tsx`.

Clients do not know them, so a release holds the expanded globs. Braces with no comma between them,
as in `{{name}}`, are part of a file's name, and so is one in a class, as in `[{]`.
"""

import re
from collections.abc import Iterable, Iterator

from policyhub.authoring.document import MAX_BYTES

MAX_GLOBS = 256

_MARK = re.compile(r"\[[!^]?.[^\]/]{0,100}\]|[{,}]")


class TooManyGlobs(Exception):
    """One glob stands for more than MAX_GLOBS, or for more text than a set may hold."""


def expand(glob: str) -> list[str]:
    """The globs that this one stands for, in order."""
    # For each open brace: its finished alternatives, and the spellings of the current one.
    frames: list[tuple[list[str], list[str]]] = [([], [""])]
    position = 0
    for at in sorted(at for group in _groups(glob) for at in group):
        done, current = frames.pop()
        current, position = _join(current, [glob[position:at]]), at + 1
        if glob[at] == "{":
            frames += [(done, current), ([], [""])]
        elif glob[at] == ",":
            frames.append((_join([""], done + current), [""]))
        else:
            outer_done, outer = frames.pop()
            frames.append((outer_done, _join(outer, done + current)))
    found = _join(frames[0][1], [glob[position:]])
    # To the client an empty glob matches every path, and so does an empty list.
    return [it for it in dict.fromkeys(found) if it.removeprefix("!")] or [glob]


def expand_all(globs: Iterable[str]) -> list[str]:
    return [it for glob in globs for it in expand(glob)]


def has_alternatives(glob: str) -> bool:
    return any(_groups(glob))


def split_globs(text: str) -> list[str]:
    """The globs of a list such as `*.{ts,tsx}, docs/**`. A comma in braces or a class is kept."""
    inside = {at for group in _groups(text) for at in group}
    cuts = [it.start() for it in _MARK.finditer(text) if it[0] == "," and it.start() not in inside]
    spans = zip([-1, *cuts], [*cuts, len(text)], strict=True)
    return [glob for start, end in spans if (glob := text[start + 1 : end].strip())]


def _groups(glob: str) -> Iterator[list[int]]:
    """For each pair of braces with alternatives: where its braces and commas stand."""
    unclosed: list[list[int]] = []
    for mark in _MARK.finditer(glob):
        if mark[0] == "{":
            unclosed.append([mark.start()])
        elif mark[0] == "," and unclosed:
            unclosed[-1].append(mark.start())
        elif mark[0] == "}" and unclosed and len(group := unclosed.pop()) > 1:
            yield [*group, mark.start()]


def _join(heads: list[str], tails: list[str]) -> list[str]:
    size = sum(map(len, heads)) * len(tails) + sum(map(len, tails)) * len(heads)
    if len(heads) * len(tails) > MAX_GLOBS or size > MAX_BYTES:
        raise TooManyGlobs
    return [head + tail for head in heads for tail in tails]
