"""Detecting four kinds of loop. Each detector gets one turn's steps, the latest last."""

from __future__ import annotations

from agentclient.supervision.steps import is_test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agentclient.supervision.journal import Note

    # What happened, in words, and the steps that made it up.
    Loop = tuple[str, list[Note]]

ATTEMPTS = 3


def _attempts(steps: list[Note]) -> list[int]:
    """Return the positions of the runs that failed like the latest, with no other result since."""
    last = steps[-1]
    found: list[int] = []
    if "failure" in last and not last.get("waits"):
        for at in reversed(range(len(steps))):
            if steps[at].get("failure") == last["failure"] and (
                last["error"] or steps[at]["key"] == last["key"]
            ):
                found.insert(0, at)
            elif steps[at]["key"] == last["key"]:
                break
    return found


def repeat(steps: list[Note], earlier: list[Note]) -> Loop | None:
    """Detect one command failing again and again with no edit in between."""
    edited = max((at for at, step in enumerate(steps) if step["kind"] == "edit"), default=-1)
    same = [steps[at] for at in _attempts(steps) if at > edited]
    same = [step for step in same if step["key"] == steps[-1]["key"]]
    if len(same) < ATTEMPTS:
        return None
    return f"Attempt {len(same)} failed the same way, with no file edited in between.", same


def same_error(steps: list[Note], earlier: list[Note]) -> Loop | None:
    """Detect one error surviving several different fixes."""
    attempts = _attempts(steps)
    fixes = {
        frozenset(step["key"] for step in steps[start:end] if step["kind"] == "edit")
        for start, end in zip(attempts, attempts[1:], strict=False)  # noqa: RUF007
    } - {frozenset()}
    if len(fixes) < ATTEMPTS - 1:
        return None
    description = (
        f"Attempt {len(attempts)} ended in the same error, after {len(fixes)} different fixes."
    )
    return description, [step for step in steps[attempts[0] :] if not step.get("looks")]


def back_and_forth(steps: list[Note], earlier: list[Note]) -> Loop | None:
    """Detect a file being edited to and fro between two versions."""
    last = steps[-1]
    edits = [at for at, step in enumerate(steps) if step.get("files") == last.get("files", "")]
    # A whole file is written over whatever was written last.
    versions = [
        (steps[at].get("from") or (steps[edits[n - 1]]["to"] if n else ""), steps[at]["to"])
        for n, at in enumerate(edits)
    ]
    turns = 1
    while (
        turns < len(versions)
        and versions[-turns] == versions[-turns - 1][::-1] != versions[-turns - 1]
    ):
        turns += 1
    if turns < ATTEMPTS:
        return None
    stretch = steps[edits[-turns] :]
    # Taking a fix out to see the test fail, and putting it back, is sound practice.
    if turns == ATTEMPTS and any(step.get("tests") and "failure" not in step for step in stretch):
        return None
    description = (
        f"Attempt {turns}: the file has gone back and forth between the same two versions."
    )
    return description, [step for step in stretch if not step.get("looks")]


def tests_only(steps: list[Note], earlier: list[Note]) -> Loop | None:
    """Detect a failing test run that passes after only test files were changed."""
    last = steps[-1]
    runs = [at for at, step in enumerate(steps[:-1]) if step["key"] == last["key"]]
    if not last.get("tests") or "failure" in last or not runs or "failure" not in steps[runs[-1]]:
        return None
    since = [step for step in steps[runs[-1] + 1 : -1] if not step.get("looks")]
    changed = {path for step in since for path in step.get("files", ())}
    if not changed or not all(map(is_test, changed)):
        return None
    if any(step["kind"] == "run" and not step["tests"] for step in since if "tests" in step):
        return None  # An install or a checkout may be what mended it.
    # Mending a test that it has just written, or one that the user named, is ordinary work.
    passed = max((at for at in runs if "failure" not in steps[at]), default=-1)
    first_red = next(at for at in runs if at > passed)
    own = {path for note in (*earlier, *steps[:first_red]) for path in note.get("files", ())}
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
