"""The bounds that keep the analysis linear, whatever the line."""

from __future__ import annotations

from agentclient.errors import LimitError

MAX_BYTES = 1 << 20
MAX_DEPTH = 64
# Variables, loops, functions and `eval` can multiply text. This bounds all of it together.
_MAX_EXPANSION = 16 * MAX_BYTES
_MAX_REPEATED_STEPS = 20_000


def too_deep() -> LimitError:
    return LimitError(f"the shell command passes the limit of {MAX_DEPTH} levels of nesting")


class Budget:
    """Counts the work of one analysis, and raises LimitError past a limit.

    As a context manager it counts one more level of nesting.
    """

    __slots__ = ("characters", "depth", "steps")

    def __init__(self) -> None:
        self.characters = _MAX_EXPANSION
        self.steps = _MAX_REPEATED_STEPS
        self.depth = 0

    def __enter__(self) -> None:
        if self.depth >= MAX_DEPTH:
            raise too_deep()
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1

    def spend(self, characters: int) -> None:
        self.characters -= characters
        if self.characters < 0:
            raise LimitError("the shell command expands past the limit of 16 MB")

    def repeat(self) -> None:
        """Counts a step that a loop or a function takes again."""
        self.steps -= 1
        if self.steps < 0:
            raise LimitError(
                f"the shell command's loops and calls pass the limit of {_MAX_REPEATED_STEPS} steps"
            )

    @property
    def has_room(self) -> bool:
        """Whether it is still worth following a loop value by value."""
        return self.steps > _MAX_REPEATED_STEPS // 2 and self.characters > _MAX_EXPANSION // 2
