"""Searches with RE2, whose time is linear in the text. Import it only when there is text."""

from __future__ import annotations

import re2

from agentclient.errors import LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False
_OPTIONS.never_capture = True
_OPTIONS.max_mem = 256 * 1024 * 1024  # A ceiling; RE2 takes only what it needs.


class Scanner:
    """Searches a text for many regexes in one pass."""

    def __init__(self, patterns: list[str]) -> None:
        self._set = re2.Set.SearchSet(_OPTIONS)
        for pattern in patterns:
            self._set.Add(encode(pattern))
        # A set that runs out of memory reports no match. One that always matches gives that away.
        self._always_matches = self._set.Add(b"^")
        self._set.Compile()

    def matching(self, text: str) -> list[int]:
        """The positions of the patterns that occur in the text."""
        found = self._set.Match(encode(text)) or []
        if self._always_matches not in found:
            raise LimitError("the policy's regular expressions need more than 256 MB")
        return [position for position in found if position != self._always_matches]


def encode(text: str) -> bytes:
    # RE2 refuses the lone surrogates that JSON can carry.
    return text.encode(errors="replace")


def spans(patterns: Iterable[str], data: bytes) -> Iterator[tuple[int, int]]:
    for pattern in patterns:
        for found in re2.finditer(encode(pattern), data, _OPTIONS):
            yield found.span()


def occurs(patterns: Iterable[str], text: str) -> bool:
    return any(True for _ in spans(patterns, encode(text)))
