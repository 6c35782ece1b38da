"""A rule's examples, judged by the client's own engine."""

from collections.abc import Iterator
from contextlib import suppress

from agentclient.engine import examples as engine
from agentclient.errors import LimitError
from agentclient.policy.release import OS, Rule
from policyhub.authoring import writing
from policyhub.authoring.compiler import Written, compile_rule
from policyhub.authoring.document import parse
from policyhub.authoring.format import EXAMPLE
from policyhub.authoring.lint.subject import Subject
from policyhub.authoring.notes import Notes, TooManyErrors
from policyhub.authoring.problems import Path, Unreadable, quote
from policyhub.errors import Refused

ACTIONS = ("shell", "read", "write", "delete", "prompt", "fetch", "mcp", "tool", "subagent")
_SESSION = ("model", "email")
_GOES_WITH = {
    "content": "write",
    "dialect": "shell",
    **dict.fromkeys(("server", "url", "command", "arguments"), "mcp"),
}


def check(subject: Subject) -> None:
    os = (subject.systems() or ["linux"])[0]
    for path, written in subject.sound("rules"):
        if "examples" in written:
            for where, message, fix in failures(written, compile_rule("set/", written), os):
                subject.notes.error((*path, *where), "example-failed", message, fix)


def failures(written: Written, rule: Rule, os: OS = "linux") -> Iterator[tuple[Path, str, str]]:
    """Each example that does not hold: its path inside the rule, what is wrong, and a fix."""
    for side, examples in written.get("examples", {}).items():
        for index, example in enumerate(examples):
            if failure := _flaw(example) or _failure(rule, example, side, os):
                yield ("examples", side, index), *failure


def read_example(data: object) -> Written:
    """An example that came as data, such as the action of Try it."""
    try:
        notes = Notes(parse(writing.inline(data)))
    except Unreadable as error:
        raise Refused(error.problem.message, field="action") from None
    example = None
    with suppress(TooManyErrors):
        example = EXAMPLE.read(notes.root, (), notes)
    if example is None or notes.errors:
        raise Refused(f"{notes.errors[0].message} {notes.errors[0].fix}", field="action")
    if flaw := _flaw(example):
        raise Refused(" ".join(flaw), field="action")
    return example


def _flaw(example: Written) -> tuple[str, str] | None:
    """Why this describes no one action, and a fix."""
    actions = [key for key in ACTIONS if key in example]
    if len(actions) > 1:
        return "An example is one action.", f"Split {' and '.join(actions)} into two examples."
    if not actions and not example.keys() & _SESSION:
        return "The example names no action.", f"Add one of {', '.join(ACTIONS + _SESSION)}."
    for key, action in _GOES_WITH.items():
        if key in example and action not in example:
            return f"{key} only goes with {action}.", "Remove it."
    return None


def _failure(rule: Rule, example: Written, side: str, os: OS) -> tuple[str, str] | None:
    try:
        matched = engine.matches(rule, example, os)
    except LimitError as error:
        return f"The example passes a limit: {error}.", "Use a smaller one."
    if matched == (side == "match"):
        return None
    shown = quote(next(example[key] for key in ACTIONS + _SESSION if key in example))
    if matched:
        return f"The rule matches the example {shown}, which must pass.", _NARROW
    return f"The rule does not match the example {shown}.", _widen(rule, example)


_NARROW = "Narrow the rule, add an exception under `unless`, or move the example to match."


def _widen(rule: Rule, example: Written) -> str:
    if rule["unless"] and engine.matches(rule | {"unless": []}, example):
        return "An exception under `unless` excuses it. Narrow that, or move the example to pass."
    if "shell" in example and rule["kind"] not in ("shell", "network"):
        return "A bare string is a shell command. Write a map, such as {read: path}, for others."
    return "All of the rule's fields must match. Widen the rule, or correct the example."
