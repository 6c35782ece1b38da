"""The four ways of going round in circles. Each looks at one turn's moves, the latest last."""

from __future__ import annotations

from agentclient.supervision.moves import is_test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agentclient.supervision.journal import Note

    # What happened, in words, and the moves that made it up.
    Loop = tuple[str, list[Note]]

ATTEMPTS = 3


def _attempts(moves: list[Note]) -> list[int]:
    """Where the latest run failed the same way before, with no other result in between."""
    last = moves[-1]
    found: list[int] = []
    if "failure" in last and not last.get("waits"):
        for at in reversed(range(len(moves))):
            if moves[at].get("failure") == last["failure"] and (
                last["error"] or moves[at]["key"] == last["key"]
            ):
                found.insert(0, at)
            elif moves[at]["key"] == last["key"]:
                break
    return found


def repeat(moves: list[Note], earlier: list[Note]) -> Loop | None:
    edited = max((at for at, move in enumerate(moves) if move["kind"] == "edit"), default=-1)
    same = [moves[at] for at in _attempts(moves) if at > edited]
    same = [move for move in same if move["key"] == moves[-1]["key"]]
    if len(same) < ATTEMPTS:
        return None
    return f"Attempt {len(same)} failed the same way, with no file edited in between.", same


def same_error(moves: list[Note], earlier: list[Note]) -> Loop | None:
    attempts = _attempts(moves)
    fixes = {
        frozenset(move["key"] for move in moves[start:end] if move["kind"] == "edit")
        for start, end in zip(attempts, attempts[1:], strict=False)  # noqa: RUF007
    } - {frozenset()}
    if len(fixes) < ATTEMPTS - 1:
        return None
    said = f"Attempt {len(attempts)} ended in the same error, after {len(fixes)} different fixes."
    return said, [move for move in moves[attempts[0] :] if not move.get("looks")]


def back_and_forth(moves: list[Note], earlier: list[Note]) -> Loop | None:
    last = moves[-1]
    edits = [at for at, move in enumerate(moves) if move.get("files") == last.get("files", "")]
    # A whole file is written over whatever was written last.
    steps = [
        (moves[at].get("from") or (moves[edits[n - 1]]["to"] if n else ""), moves[at]["to"])
        for n, at in enumerate(edits)
    ]
    turns = 1
    while turns < len(steps) and steps[-turns] == steps[-turns - 1][::-1] != steps[-turns - 1]:
        turns += 1
    if turns < ATTEMPTS:
        return None
    stretch = moves[edits[-turns] :]
    # Taking a fix out to see the test fail, and putting it back, is sound practice.
    if turns == ATTEMPTS and any(move.get("tests") and "failure" not in move for move in stretch):
        return None
    said = f"Attempt {turns}: the file has gone back and forth between the same two versions."
    return said, [move for move in stretch if not move.get("looks")]


def tests_only(moves: list[Note], earlier: list[Note]) -> Loop | None:
    last = moves[-1]
    runs = [at for at, move in enumerate(moves[:-1]) if move["key"] == last["key"]]
    if not last.get("tests") or "failure" in last or not runs or "failure" not in moves[runs[-1]]:
        return None
    since = [move for move in moves[runs[-1] + 1 : -1] if not move.get("looks")]
    changed = {path for move in since for path in move.get("files", ())}
    if not changed or not all(map(is_test, changed)):
        return None
    if any(move["kind"] == "run" and not move["tests"] for move in since if "tests" in move):
        return None  # An install or a checkout may be what mended it.
    # Mending a test that it has just written, or one that the user named, is ordinary work.
    passed = max((at for at in runs if "failure" not in moves[at]), default=-1)
    first_red = next(at for at in runs if at > passed)
    own = {path for note in (*earlier, *moves[:first_red]) for path in note.get("files", ())}
    named = tuple(word for note in earlier for word in note.get("words", ()))
    if all(path in own or path.endswith(named) for path in changed):
        return None
    attempt = sum(at > passed for at in runs) + 1
    return f"Attempt {attempt} passed, and only test files changed since the failure.", since


SIGNALS: dict[str, Callable[[list[Note], list[Note]], Loop | None]] = {
    "repeat": repeat,
    "same-error": same_error,
    "back-and-forth": back_and_forth,
    "tests-only": tests_only,
}
