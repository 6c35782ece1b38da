import os
import sys
from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING

import click

from agentclient.agents import questions, registry
from agentclient.errors import ClientError
from agentclient.ledger import claims, history, passes
from agentclient.machine import Machine
from agentclient.terminal import printable

if TYPE_CHECKING:
    from agentclient.agents.questions import Question

# Python calls these printable, but they take no room: fillers, joiners and variation selectors.
_INVISIBLE = {
    code: ascii(chr(code))[1:-1]
    for code in (
        *(0x34F, 0x115F, 0x1160, 0x17B4, 0x17B5, 0x2800, 0x3164, 0xFFA0),
        *(*range(0x180B, 0x1810), *range(0xFE00, 0xFE10), *range(0xE0100, 0xE01F0)),
    )
}
_SCREEN_LINES, _SCREEN_COLUMNS = 20, 80
_AGAIN = "Have the agent try again, and use the reference that it is then given."


@click.command()
@click.argument("reference")
@click.pass_obj
def command(machine: Machine, reference: str) -> None:
    """Let the action behind a denial's REFERENCE pass once, within ten minutes.

    This answers a rule's ask where the agent cannot ask you. It shows the whole action first, and
    never lifts a deny. Needs a terminal, and no root.
    """
    if sys.stdin is None or not sys.stdin.isatty():
        raise ClientError(
            "`policyhub-agent allow` needs a terminal. Run it yourself, in your own terminal."
        )
    # No hook sees what Codex types into a shell that it has open.
    if "CODEX_THREAD_ID" in os.environ:
        raise ClientError(
            "This terminal was started by Codex (CODEX_THREAD_ID is set), and only the developer "
            "may allow an action. Run it yourself, in your own terminal."
        )
    reference = reference.strip().lower()
    asked = _questions(machine, reference)
    for line in _shown(asked):
        click.echo(line)
    if not click.confirm("Allow this once?", default=False):
        raise ClientError("Nothing was allowed.")
    _questions(machine, reference)  # It may have expired, or been answered in another terminal.
    try:
        passes.grant(machine, reference, asked)
    except OSError as error:
        raise ClientError(
            f"Nothing was allowed, since {machine.passes_dir} cannot be written "
            f"({error.strerror}). Use a terminal outside the agent's sandbox, and check the disk."
        ) from error
    is_prompt = any(title == questions.PROMPT for title, _ in asked[0]["parts"])
    step = "Send the same prompt again" if is_prompt else "Tell the agent to repeat the same action"
    click.echo(f"Allowed once. {step} within ten minutes.")


def _questions(machine: Machine, reference: str) -> list["Question"]:
    """The question with this reference, and the latest of each other hook about that action."""
    waiting = passes.waiting(machine)
    named = [question for its_reference, question in waiting if its_reference == reference]
    if not named:
        raise ClientError(printable(_why_none(machine, reference)))
    if len({questions.key(question) for question in named}) > 1:
        raise ClientError(
            f"The reference {reference} stands for several actions, so none was allowed. "
            "Have the agent try again in a new conversation."
        )
    by_source, action = {named[0]["source"]: named[0]}, questions.action_key(named[0])
    for _, question in waiting:
        if questions.action_key(question) == action:
            by_source.setdefault(question["source"], question)
    asked = [*by_source.values()]
    # Another hook may have denied the same call outright.
    rules = {reason["id"] for question in asked for reason in question["reasons"]}
    denial = history.denial(machine, reference)
    if denial and denial.call_id and (firm := [m for m in denial.matches if m.rule not in rules]):
        raise ClientError(printable(_not_an_ask(reference, [match.rule for match in firm])))
    return asked


def _why_none(machine: Machine, reference: str) -> str:
    """Why no question waits under this reference, and what to do."""
    if found := next((it for it in passes.granted(machine) if it.reference == reference), None):
        if claims.is_used(found):
            return f"The pass for {reference} has been used. {_AGAIN}"
        if found.age >= passes.PASS_SECONDS:
            return f"The pass for {reference} has expired. {_AGAIN}"
        until = datetime.fromtimestamp(found.granted + passes.PASS_SECONDS)
        return f"You have allowed {reference} already. It can pass once until {until:%H:%M}."
    if passes.is_anothers(machine, reference):
        return (
            f"The reference {reference} belongs to another account. "
            "Run this as the user whose agent was stopped, without sudo."
        )
    denial = history.denial(machine, reference)
    if denial is None or denial.verdict not in ("deny", "ask"):
        return (
            f"No denial has the reference {reference} in your log. "
            "`policyhub-agent log --findings` lists them."
        )
    if denial.allowable:
        return f"The reference {reference} has expired, or was answered under another. {_AGAIN}"
    if denial.verdict == "ask":
        return f"The agent itself asks you about {reference}. Answer it there."
    if denial.matches and all(match.release for match in denial.matches):
        return _not_an_ask(reference, [match.rule for match in denial.matches])
    return f"{reference} is no ask. `policyhub-agent explain {reference}` says what happened."


def _not_an_ask(reference: str, rules: list[str]) -> str:
    return (
        f"{reference} is a denial by {', '.join(rules)}, and `allow` lifts only asks. "
        f"To ask for an exemption, run `policyhub-agent request {reference}`."
    )


def _shown(asked: list["Question"]) -> Iterator[str]:
    """The whole action, and then the rules, which so stay in sight of the question."""
    first = asked[0]
    agent = first["agent"]
    title = registry.load(agent).TITLE if agent in registry.NAMES else f"The agent {agent}"
    yield _escaped(f"{title} was stopped at this action.")
    scripts = [(f"Runs the script {path}", text) for path, text in first["scripts"].items()]
    rows = 0
    for heading, text in (*first["parts"], *scripts):
        # The margin keeps the action's own text from passing for ours.
        block = [_escaped(heading) + ":" * bool(text), *(f"  | {it}" for it in _lines(text))]
        rows += sum(1 + len(line) // _SCREEN_COLUMNS for line in ("", *block))
        yield from ("", *block)
    yield from ("", _escaped(f"Directory: {first['directory'] or 'not told by the agent'}"))
    for reason in (reason for question in asked for reason in question["reasons"]):
        said = [f"  | {line}" for text in reason["lines"] for line in _lines(text.strip())]
        rows += sum(1 + len(line) // _SCREEN_COLUMNS for line in said)
        yield from ("", _escaped(f"Policy {reason['id']}:"), *said)
    yield ""
    if rows > _SCREEN_LINES:
        yield f"This takes about {rows:,} lines. Scroll up, and read all of it."


def _lines(text: str) -> list[str]:
    lines = text.removesuffix("\n").split("\n") if text else []
    return ["\t".join(map(_escaped, line.split("\t"))) for line in lines]


def _escaped(text: str) -> str:
    return printable(text).translate(_INVISIBLE)
