"""A rule's examples, judged as the gate judges a real call."""

from contextlib import suppress

from agentclient import examples as engine
from agentclient.agents.registry import GENERIC
from agentclient.errors import LimitError
from agentclient.policy.release import OS, Matcher, Rule
from agentclient.simulation import ACTIONS, GOES_WITH, SESSION
from policyhub.authoring import yaml_writer
from policyhub.authoring.compiler import compile_rule
from policyhub.authoring.document import parse
from policyhub.authoring.format import EXAMPLE
from policyhub.authoring.kinds import KINDS
from policyhub.authoring.lint.linted_set import LintedSet
from policyhub.authoring.problem_log import ProblemLog, TooManyErrors
from policyhub.authoring.problems import Path, Unreadable, quote
from policyhub.authoring.shapes import Written
from policyhub.errors import Refused

_SWAPPED = {"write": "delete", "delete": "write"}


def check(linted: LintedSet) -> None:
    os = (linted.systems() or ["linux"])[0]
    for path, written in linted.valid_entries("rules"):
        if "examples" in written:
            _check_rule(written, path, os, linted.log)


def _check_rule(written: Written, path: Path, os: OS, log: ProblemLog) -> None:
    rule = compile_rule("set/", written)
    for side, examples in written["examples"].items():
        for index, example in enumerate(examples):
            where = (*path, "examples", side, index)
            if flaw := _why_not_one_action(example):
                log.error(where, "example-failed", *flaw)
            elif failure := _failure(rule, example, side, os):
                note = log.warn if _holds_literally(rule, example, side, os) else log.error
                note(where, "example-failed", *failure)


def _holds_literally(rule: Rule, example: Written, side: str, os: OS) -> bool:
    """Whether the example holds if a delete takes one file, and arguments in a string are text.

    Files of `schema: 1` have published under that reading, so it must not become an error.
    """
    if "delete" in example and rule["kind"] == "file":
        # A write is judged like the delete of one file.
        example = {_SWAPPED.get(key, key): value for key, value in example.items()}
        rule = rule | {"match": _swap(rule["match"]), "unless": [*map(_swap, rule["unless"])]}
    with suppress(LimitError):
        return engine.matches(rule, example, os, GENERIC) == (side == "match")
    return False


def _swap(matcher: Matcher) -> Matcher:
    return matcher | {"access": [_SWAPPED.get(it, it) for it in matcher.get("access", ())]}


def read_example(data: object) -> Written:
    """Reads an example that came as data, such as the action of Try it. Refuses a bad one."""
    try:
        log = ProblemLog(parse(yaml_writer.inline(data)))
    except Unreadable as error:
        raise Refused(error.problem.message, field="action") from None
    except RecursionError:
        raise Refused("The action is nested too deeply.", field="action") from None
    example = None
    with suppress(TooManyErrors):
        example = EXAMPLE.read(log.root, (), log)
    if example is None or log.errors:
        raise Refused(f"{log.errors[0].message} {log.errors[0].fix}", field="action")
    if flaw := _why_not_one_action(example):
        raise Refused(" ".join(flaw), field="action")
    if isinstance(data, dict) and "arguments" in data:
        example["arguments"] = data["arguments"]  # As YAML, some numbers would become text.
    return example


def _why_not_one_action(example: Written) -> tuple[str, str] | None:
    """Why this describes no one action, and a fix."""
    actions = [key for key in ACTIONS if key in example]
    if len(actions) > 1:
        return "An example is one action.", f"Split {' and '.join(actions)} into two examples."
    if not actions and not example.keys() & SESSION:
        return "The example names no action.", f"Add one of {', '.join(ACTIONS + SESSION)}."
    for key, action in GOES_WITH.items():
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
    shown = quote(next(example[key] for key in ACTIONS + SESSION if key in example))
    if matched:
        return f"The rule matches the example {shown}, which must pass.", _NARROW
    return f"The rule does not match the example {shown}.", _how_to_widen(rule, example, os)


_NARROW = "Narrow the rule, add an exception under `unless`, or move the example to match."


def _how_to_widen(rule: Rule, example: Written, os: OS) -> str:
    if rule["unless"] and engine.matches(rule | {"unless": []}, example, os):
        return "An exception under `unless` excuses it. Narrow that, or move the example to pass."
    if "shell" in example and not KINDS[rule["kind"]].takes_commands:
        return "A bare string is a shell command. Write a map, such as {read: path}, for others."
    return "All of the rule's fields must match. Widen the rule, or correct the example."
