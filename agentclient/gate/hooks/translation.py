"""Runs a hook that was written for Cursor in another agent, and puts its answer in plain terms."""

from __future__ import annotations

import os

from agentclient import lightjson
from agentclient.agents import answers, counterparts
from agentclient.agents.contents import text_of
from agentclient.agents.cursor import protocol as cursor
from agentclient.agents.cursor.config import STOP_EVENTS, SYSTEM_FILES
from agentclient.agents.cursor.matchers import compile_matcher
from agentclient.agents.protocol import Answer, mapping, text
from agentclient.engine import context, store
from agentclient.errors import LimitError
from agentclient.gate.hooks import payloads
from agentclient.gate.hooks.follow_ups import FollowUps
from agentclient.judging import judge
from agentclient.ledger import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from agentclient.agents.protocol import Agent, Call
    from agentclient.gate.hooks.hook_run import Firing

    Fields = dict[str, Any]
    Fire = Callable[[Firing, Call], Fields]


def answer(firing: Firing, agent: Agent, fire: Fire) -> Answer:
    """`fire` runs the hook for one call in Cursor's format."""
    call, matcher = firing.call, firing.hook["options"].get("matcher", "")
    points = counterparts.reach(agent.NAME, firing.event, matcher).points
    sent = text(call.payload, "hook_event_name")
    # The entry of an earlier release may stand at another event.
    point = next((it for it in points if it.event == sent or (call.fault and not sent)), None)
    if point is None:
        return Answer()
    call.point = call.point if call.point.event else point
    if firing.event not in STOP_EVENTS:
        return _of_all_parts(firing, agent, fire)
    follow_ups = FollowUps(firing)
    call.loop_count = follow_ups.count
    said = _of_all_parts(firing, agent, fire)
    if not follow_ups.note(given=bool(said.context)):
        said.context = ""
    return said


def _of_all_parts(firing: Firing, agent: Agent, fire: Fire) -> Answer:
    """The first deny, or else the first ask, with the advice of every part."""
    said: list[Answer] = []
    for shown in _parts(firing):
        firing.shown = shown
        _settle_in(firing)
        said.append(_read(firing, agent, fire(firing, shown)))
        if said[-1].permission == "deny":
            return said[-1]
    whole = max(said, key=_weight, default=Answer())
    whole.context = context.bounded(part.context for part in said)
    return whole


def _weight(part: Answer) -> tuple[bool, bool]:
    return part.permission == "ask", part.tool_input is not None


def _parts(firing: Firing) -> Iterator[Call]:
    """The calls in Cursor's format for which the hook runs. One that cannot be made has a fault."""
    call, system = firing.call, firing.machine.os
    matcher = compile_matcher(firing.hook["options"].get("matcher", ""))
    assert matcher is not None
    fault, place = call.fault, firing.place

    def read(path: str) -> str:
        return text_of(place.local(path)) if firing.hook["kind"] == "script" else ""

    try:
        for payload in () if fault else payloads.for_event(firing.event, call, place, read):
            subjects = payloads.subjects(payload)
            if subjects is None or any(map(matcher.search, subjects)):
                yield cursor.read(payload, system)
    except LimitError as error:
        fault = str(error)
    if fault:
        unreadable = cursor.read({"hook_event_name": firing.event}, system)
        unreadable.fault = fault
        yield unreadable


def _settle_in(firing: Firing) -> None:
    """Give a script the folder and the variable that Cursor would. The other agents start hooks
    in the workspace, whose files a company's script must not take for its own."""
    machine, place, workspace = firing.machine, firing.place, firing.workspace
    firing.variables = {"CURSOR_PROJECT_DIR": workspace} if workspace else {}
    folders = {"project": workspace, "user": place.local(f"{place.home}/.cursor")}
    system = os.path.dirname(machine.local(SYSTEM_FILES[machine.os]))
    folder = folders.get(firing.origin["layer"], system)
    script = store.script_path(machine, firing.origin["digest"], firing.hook.get("script", "-"))
    firing.folder = folder if folder and os.path.isdir(folder) else os.path.dirname(script)


def _read(firing: Firing, agent: Agent, fields: Fields) -> Answer:
    """What Cursor would have made of these fields, as far as this agent can do it."""
    call, event, point = firing.call, firing.event, firing.shown.point
    said = Answer()
    if point.block:
        refused = "deny" if fields.get("continue") is False else "allow"
        said.permission = refused if point.moment == "prompt" else fields["permission"]
    if said.permission != "allow":
        messages = dict.fromkeys(text(fields, key) for key in ("user_message", "agent_message"))
        # Codex lets a deny without a reason through.
        said.message = "\n".join(messages).strip() or f"Policy {firing.hook['id']} objects to this."
    if said.permission == "ask" and call.point.ask is None:
        return Answer("deny", f"{said.message}\n{answers.CANNOT_ASK}")
    if said.permission == "deny":
        return said
    if event in STOP_EVENTS:
        said.context = text(fields, "followup_message")
    elif point.context and call.point.context and event not in counterparts.NARROW:
        said.context = text(fields, "additional_context")
    if event == "postToolUse" and firing.shown.action.mcp:
        said.output = fields.get("updated_mcp_tool_output")
    if event == "preToolUse" and (wanted := mapping(fields, "updated_input")):
        return _with_input(firing, agent, said, wanted)
    return said


def _with_input(firing: Firing, agent: Agent, said: Answer, wanted: Fields) -> Answer:
    """Change the tool's input, where the agent's tool has the fields that the script changed."""
    call, shown = firing.call, mapping(firing.shown.payload, "tool_input")
    own = mapping(call.payload, "tool_input")
    changed = {key: value for key, value in wanted.items() if shown.get(key) != value}
    if shown == own and call.action.mcp:
        said.tool_input = wanted
    elif not changed:
        return said
    elif all(key in own and own[key] == shown.get(key) for key in changed):
        said.tool_input = own | changed
    else:
        reason = f"It would change this call in a way that {agent.TITLE} cannot take."
        return _read(firing, agent, firing.object("deny", reason))
    # Cursor asks the gate again after a change, so that no script can get round a rule.
    payload = lightjson.dumps({**call.payload, "tool_input": said.tool_input}).encode()
    judgement = judge(firing.policy, agent, payload, firing.machine.os, lambda _: firing.place)
    said.command = judgement.answer.command
    if judgement.answer.permission != "allow":
        said.permission, said.message = judgement.answer.permission, judgement.answer.message
    if judgement.answer.permission != "allow" or judgement.verdict.hits or judgement.verdict.lifted:
        judgement.identity = answers.identity(call)  # It is still the one action.
        firing.records.append(calls.record_of(judgement, firing.place))
    return Answer("deny", said.message) if said.permission == "deny" else said
