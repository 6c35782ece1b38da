"""Brace expansion: `a{b,c}` and `{1..3}`."""

from __future__ import annotations

from agentclient.shell import UNKNOWN
from agentclient.shell.limits import too_deep
from agentclient.shell.syntax import Text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.shell.limits import Budget
    from agentclient.shell.syntax import Part

_MAX_RANGE = 32
_MAX_WORDS = 1024
_OPEN, _COMMA, _CLOSE = (Text(char, quoted=False) for char in "{,}")
_MARKS = {"{": _OPEN, ",": _COMMA, "}": _CLOSE}


def expand(parts: list[Part], budget: Budget) -> list[list[Part]]:
    """The parts of each word that the braces stand for."""
    # One frame for each open brace: its finished alternatives, and the words of the current one.
    frames: list[tuple[list[list[Part]], list[list[Part]]]] = [([], [[]])]
    for token in _tokens(parts):
        done, current = frames[-1]
        if token is _OPEN:
            if len(frames) > 256:
                raise too_deep()
            frames.append(([], [[]]))
        elif token is _COMMA and len(frames) > 1:
            done += current
            frames[-1] = (done, [[]])
        elif token is _CLOSE and len(frames) > 1:
            frames.pop()
            choices = done + current if done else _range(current)
            _append(frames[-1][1], choices or [[_OPEN, *each, _CLOSE] for each in current], budget)
        else:
            _append(current, [[token]], budget)
    return frames[0][1] if len(frames) == 1 else [parts]


def _tokens(parts: list[Part]) -> list[Part]:
    tokens: list[Part] = []
    for part in parts:
        if isinstance(part, Text) and not part.quoted:
            spaced = part.value
            for mark in _MARKS:
                spaced = spaced.replace(mark, f" {mark} ")  # a bare word holds no space
            tokens += [_MARKS.get(each) or Text(each, False) for each in spaced.split(" ") if each]
        else:
            tokens.append(part)
    return tokens


def _append(words: list[list[Part]], choices: list[list[Part]], budget: Budget) -> None:
    if len(words) > 1 and len(words) * len(choices) > _MAX_WORDS:
        choices = [[Text(UNKNOWN)]]
    budget.spend(8 * len(words) * sum(map(len, choices)))
    if len(choices) == 1:
        for word in words:
            word += choices[0]
    else:
        budget.spend(8 * len(choices) * sum(map(len, words)))
        words[:] = [word + choice for word in words for choice in choices]


def _range(words: list[list[Part]]) -> list[list[Part]]:
    first = words[0][0] if len(words) == len(words[0]) == 1 else None
    if not isinstance(first, Text) or first.quoted:
        return []
    low, dots, high = first.value.partition("..")
    if not dots:
        return []
    if low.isdecimal() and high.isdecimal() and len(low + high) < 12:
        numbers = range(int(low), int(high) + 1)
        if 0 < len(numbers) <= _MAX_RANGE:
            return [[Text(str(number))] for number in numbers]
    return [[Text(UNKNOWN)]]
