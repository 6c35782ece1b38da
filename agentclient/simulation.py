"""Judges a described action: each payload that the agent would send for it goes to the one judge.

An action is described as a rule's example is. It has one of `ACTIONS`, the session's `model` and
`email`, or both, and may add what `GOES_WITH` lists. Nothing is run or recorded.
"""

import json
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from agentclient import lightjson
from agentclient.agents import mcp_servers, registry
from agentclient.agents.intent import Intent
from agentclient.agents.protocol import Call
from agentclient.engine import context
from agentclient.engine.action import Action
from agentclient.engine.compiled import Compiled
from agentclient.engine.place import Place, usual_dialect
from agentclient.engine.verdict import STRICTNESS, Hit, Verdict
from agentclient.errors import ClientError
from agentclient.judging import Judgement, judge
from agentclient.policy.release import OS

if TYPE_CHECKING:
    from agentclient.agents.protocol import Agent

Example = Mapping[str, Any]

AGENTS = (*registry.NAMES, registry.GENERIC)
ACTIONS = ("shell", "read", "write", "delete", "prompt", "fetch", "mcp", "tool", "subagent")
SESSION = ("model", "email")
GOES_WITH = {
    "content": "write",
    "dialect": "shell",
    **dict.fromkeys(("server", "url", "command", "arguments"), "mcp"),
}
# What an agent runs where it has no tool for the purpose.
_COMMANDS = {
    "bash": {"read": "cat", "delete": "rm -r", "fetch": "curl"},
    "powershell": {
        "read": "Get-Content",
        "delete": "Remove-Item -Recurse",
        "fetch": "Invoke-WebRequest",
    },
}


@dataclass
class Simulation:
    """The hook calls of one action, and what they come to together."""

    judgements: list[Judgement]  # in order, up to the first deny
    notes: list[str] = field(default_factory=list)  # where the agent departs from the description

    @property
    def strictest(self) -> Judgement:
        """The call that settles the action. Of equals, the last that was about it."""
        return max(
            reversed(self.judgements),
            key=lambda it: (STRICTNESS[it.outcome], bool(it.identity)),
        )

    @property
    def hits(self) -> list[Hit]:
        """Each rule that matched at any hook: the strictest first, and the exempted last."""
        verdicts = [judgement.verdict for judgement in self.judgements]
        found = {hit.number: hit for it in verdicts for hit in (*it.exempted, *it.hits)}
        together = Verdict([*found.values()])
        return [*together.hits, *together.exempted]

    @property
    def command(self) -> str | None:
        """What the rules made of the command, if they rewrote it."""
        return next(filter(None, (it.verdict.command for it in reversed(self.judgements))), None)

    @property
    def advice(self) -> list[str]:
        """The context that the model is given."""
        return [text for it in self.judgements for text in context.fitting(it.advice)]

    @property
    def fault(self) -> str:
        """Why the rules could not be applied, so that `on_error` decided."""
        return next((it.fault for it in self.judgements if it.fault), "")

    @property
    def remarks(self) -> list[str]:
        """The notes, and what the agent makes of the answer."""
        return [*dict.fromkeys([*self.notes, *_caveats(self.strictest)])]


def default_agent(example: Example, os: OS) -> str:
    """The agent to simulate where none is named.

    That is Cursor, which every device has wired, unless the example names another shell than the
    system's usual one, which only the generic protocol can say.
    """
    usual = usual_dialect(os)
    is_other = "shell" in example and example.get("dialect", usual) != usual
    return registry.GENERIC if is_other else "cursor"


def read_arguments(text: str) -> dict[str, Any]:
    """Parse an MCP tool's arguments, as a person typed them."""
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise ClientError('The arguments must be a JSON object, such as {"db": "prod"}.')
    return arguments


def simulate(
    policy: Compiled,
    example: Example,
    agent_name: str | None,
    here: Place,
    locate: Callable[[Call], Place],
    *,
    reads_settings: bool = False,
) -> Simulation:
    """Judge the action as this agent would put it to its hooks, if it was started `here`.

    With `reads_settings`, an MCP server that is only named is looked up in the agent's own files.
    Where the gate would not read those, it is the policy's server of that name.
    """
    agent = registry.load(agent_name or default_agent(example, policy.os))
    simulation = Simulation([])
    for intent in _intents(example, here):
        if not agent.payloads(intent):
            intent = _as_command(intent)
            simulation.notes.append(
                f"{agent.TITLE} has no tool for this, so it is judged as: {intent.subject}"
            )
        judgements = list(_hook_calls(policy, agent, intent, locate, reads_settings))
        simulation.judgements += judgements
        simulation.notes += _departures(intent, judgements[-1].call, agent.TITLE, policy.os)
        if judgements[-1].outcome == "deny":
            break
    return simulation


def _intents(example: Example, here: Place) -> Iterator[Intent]:
    """The example's steps: the prompt, at which a session is judged, and then the tool's call."""
    roots = sorted(here.roots, key=lambda root: root != here.root_of(here.cwd))
    own = {key: example[key] for key in (*SESSION, *GOES_WITH) if key in example}
    prompt = Intent("prompt", example.get("prompt", ""), here.home, here.cwd, roots, **own)
    if example.keys() & {"prompt", *SESSION}:
        yield prompt
    for kind in (example.keys() & ACTIONS) - {"prompt"}:
        subject, dialect = example[kind], usual_dialect(here.os)
        if kind in ("read", "write", "delete"):
            subject = here.resolve(subject)
        elif kind == "fetch" and "://" not in subject:
            subject = f"https://{subject}"
        elif kind == "shell":
            dialect = example.get("dialect", dialect)
        yield replace(prompt, kind=kind, subject=subject, dialect=dialect)


def _as_command(intent: Intent) -> Intent:
    """The same action as a shell command, for an agent that has no tool for it."""
    doubled = intent.subject.replace("'", "''")
    quoted = shlex.quote(intent.subject) if intent.dialect == "bash" else f"'{doubled}'"
    program = _COMMANDS[intent.dialect][intent.kind]
    return replace(intent, kind="shell", subject=f"{program} {quoted}")


def _hook_calls(
    policy: Compiled,
    agent: "Agent",
    intent: Intent,
    locate: Callable[[Call], Place],
    reads_settings: bool,
) -> Iterator[Judgement]:
    """Judge each hook call of one step.

    As an agent does, it stops at a deny, and shows a rewritten command to the later hooks.
    """

    def complete_and_locate(call: Call) -> Place:
        _complete(call, intent, policy, reads_settings)
        return locate(call)

    for position in range(len(agent.payloads(intent))):
        payload = lightjson.dumps(agent.payloads(intent)[position]).encode()
        judgement = judge(policy, agent, payload, policy.os, complete_and_locate)
        yield judgement
        if judgement.outcome == "deny":
            return
        if judgement.answer.command is not None:
            intent = replace(intent, subject=judgement.answer.command)


def _complete(call: Call, intent: Intent, policy: Compiled, reads_settings: bool) -> None:
    """Supply what a real agent keeps in its files, and drop what the description leaves open."""
    call.roots = call.roots or intent.roots
    mcp = call.action.mcp
    if mcp and call.server_tables:
        mcp.server, mcp.url, mcp.command = intent.server, intent.url, intent.command
        if intent.url or intent.command or not reads_settings:
            call.server_tables = None
    if mcp and not (mcp.url or mcp.command or call.server_tables):
        mcp_servers.describe(mcp, [policy.data["mcp_servers"]])
    if intent.kind == "tool":  # Only its name is known, so the input that it lacks is no fault.
        call.action, call.fault = Action(*call.action.tools), ""


def _departures(intent: Intent, call: Call, title: str, os: OS) -> Iterator[str]:
    """A note for each part of the description that did not reach the hook as it was given."""
    action = call.action
    if intent.kind == "prompt" and intent.model and not action.model:
        yield f"{title} does not tell its hooks which model it uses."
    if intent.kind == "prompt" and intent.email and not action.email:
        yield f"{title} does not tell its hooks which account it uses."
    dialect = action.dialect or usual_dialect(os)
    if intent.kind == "shell" and dialect != intent.dialect:
        yield f"A command from {title} is read as {dialect} here, not as {intent.dialect}."
    if intent.kind == "mcp" and action.mcp and action.mcp.tool != intent.subject:
        yield f"{title} gives its hooks this tool's name as {action.mcp.tool}."
    found = action.mcp and (action.mcp.url or action.mcp.command)
    if found and not (intent.url or intent.command):
        yield f"The server {intent.server} is taken to be: {found}"
    if intent.kind == "tool":
        yield "Only the tool's name is judged. In a real call its input is too."


def _caveats(judgement: Judgement) -> Iterator[str]:
    hit, point = judgement.decisive, judgement.call.point
    if judgement.outcome == "deny" and hit and hit.action != "deny":
        lift = ", which the developer can lift once with policyhub-agent allow"
        cannot = f"{judgement.agent.TITLE} cannot {hit.action} here, so it gets a deny"
        yield f"{cannot}{lift * judgement.allowable}."
    ability = {"deny": point.block, "ask": point.ask}.get(judgement.outcome)
    if ability and ability.caveat:
        yield ability.caveat
    for doubt in judgement.place.doubts() if judgement.place else ():
        yield f"The repository cannot be told, so every set's `repos` takes it: {doubt}."
