"""Runs a hook that was written for Cursor in another agent, and translates its answer."""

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
    from agentclient.gate.hooks.hook_run import HookRun

    Fields = dict[str, Any]
    Execute = Callable[[HookRun, Call], Fields]


def answer(hook_run: HookRun, agent: Agent, execute: Execute) -> Answer:
    """Run the hook for this agent's call. `execute` runs it for one call in Cursor's format."""
    call, matcher = hook_run.call, hook_run.hook["options"].get("matcher", "")
    points = counterparts.reach(agent.NAME, hook_run.event, matcher).points
    sent = text(call.payload, "hook_event_name")
    # The entry of an earlier release may stand at another event.
    point = next((it for it in points if it.event == sent or (call.fault and not sent)), None)
    if point is None:
        return Answer()
    call.point = call.point if call.point.event else point
    if hook_run.event not in STOP_EVENTS:
        return _run_for_all_parts(hook_run, agent, execute)
    follow_ups = FollowUps(hook_run)
    call.loop_count = follow_ups.count
    said = _run_for_all_parts(hook_run, agent, execute)
    if not follow_ups.note(given=bool(said.context)):
        said.context = ""
    return said


def _run_for_all_parts(hook_run: HookRun, agent: Agent, execute: Execute) -> Answer:
    """Run the hook for each part of the call, such as each file of a patch.

    Returns the first deny, or else the first ask, with the advice of every part. An ask that became
    a deny waits for the other parts, since a pass would not lift their deny.
    """
    said: list[Answer] = []
    for cursor_call in _parts(hook_run):
        hook_run.cursor_call = cursor_call
        _set_folder_and_variables(hook_run)
        denied_asks = hook_run.denied_asks
        said.append(_read(hook_run, agent, execute(hook_run, cursor_call)))
        if said[-1].permission == "deny" and hook_run.denied_asks == denied_asks:
            return said[-1]
    whole = max(said, key=_weight, default=Answer())
    if whole.permission != "deny":
        whole.context = context.bounded(part.context for part in said)
    return whole


def _weight(part: Answer) -> tuple[bool, bool, bool]:
    return part.permission == "deny", part.permission == "ask", part.tool_input is not None


def _parts(hook_run: HookRun) -> Iterator[Call]:
    """The calls in Cursor's format for which the hook runs. One that cannot be made has a fault."""
    call, system = hook_run.call, hook_run.machine.os
    matcher = compile_matcher(hook_run.hook["options"].get("matcher", ""))
    assert matcher is not None
    fault, place = call.fault, hook_run.place

    def read(path: str) -> str:
        return text_of(place.local(path)) if hook_run.hook["kind"] == "script" else ""

    try:
        for payload in () if fault else payloads.for_event(hook_run.event, call, place, read):
            subjects = payloads.subjects(payload)
            if subjects is None or any(map(matcher.search, subjects)):
                yield cursor.read(payload, system)
    except LimitError as error:
        fault = str(error)
    if fault:
        unreadable = cursor.read({"hook_event_name": hook_run.event}, system)
        unreadable.fault = fault
        yield unreadable


def _set_folder_and_variables(hook_run: HookRun) -> None:
    """Give a script the folder and the variable that Cursor would.

    The other agents start hooks in the workspace, whose files a company's script must not take for
    its own.
    """
    machine, place, workspace = hook_run.machine, hook_run.place, hook_run.workspace
    hook_run.variables = {"CURSOR_PROJECT_DIR": workspace} if workspace else {}
    folders = {"project": workspace, "user": place.local(f"{place.home}/.cursor")}
    system = os.path.dirname(machine.local(SYSTEM_FILES[machine.os]))
    folder = folders.get(hook_run.origin["layer"], system)
    script = store.script_path(machine, hook_run.origin["digest"], hook_run.hook.get("script", "-"))
    hook_run.folder = folder if folder and os.path.isdir(folder) else os.path.dirname(script)


def _read(hook_run: HookRun, agent: Agent, fields: Fields) -> Answer:
    """What Cursor would have made of these fields, as far as this agent can do it."""
    call, event, point = hook_run.call, hook_run.event, hook_run.cursor_call.point
    said = Answer()
    if point.block:
        refused = "deny" if fields.get("continue") is False else "allow"
        said.permission = refused if point.moment == "prompt" else fields["permission"]
    if said.permission != "allow":
        messages = dict.fromkeys(text(fields, key) for key in ("user_message", "agent_message"))
        # Codex lets a deny without a reason through.
        said.message = (
            "\n".join(messages).strip() or f"Policy {hook_run.hook['id']} objects to this."
        )
    if said.permission == "deny":
        return said
    if event in STOP_EVENTS:
        said.context = text(fields, "followup_message")
    elif point.context and call.point.context and event not in counterparts.NARROW:
        said.context = text(fields, "additional_context")
    if event == "postToolUse" and hook_run.cursor_call.action.mcp:
        said.output = fields.get("updated_mcp_tool_output")
    if event == "preToolUse" and (wanted := mapping(fields, "updated_input")):
        return _with_input(hook_run, agent, said, wanted)
    return said


def _with_input(hook_run: HookRun, agent: Agent, said: Answer, wanted: Fields) -> Answer:
    """Change the tool's input, where the agent's tool has the fields that the script changed."""
    call, shown = hook_run.call, mapping(hook_run.cursor_call.payload, "tool_input")
    own = mapping(call.payload, "tool_input")
    changed = {key: value for key, value in wanted.items() if shown.get(key) != value}
    if shown == own and call.action.mcp:
        said.tool_input = wanted
    elif not changed:
        return said
    elif all(names := [_own_field(key, shown.get(key), own) for key in changed]):
        said.tool_input = own | dict(zip(names, changed.values(), strict=True))
    else:
        reason = f"It would change this call in a way that {agent.TITLE} cannot take."
        return _read(hook_run, agent, hook_run.objection("deny", reason))
    # Cursor asks the gate again after a change, so that no script can get round a rule.
    payload = lightjson.dumps({**call.payload, "tool_input": said.tool_input}).encode()
    judgement = judge(
        hook_run.policy,
        agent,
        payload,
        hook_run.machine.os,
        hook_run.locate,
        passes=hook_run.passes,
    )
    said.command = judgement.answer.command
    if judgement.answer.permission != "allow":
        said.permission, said.message = judgement.answer.permission, judgement.answer.message
    if judgement.answer.permission != "allow" or judgement.verdict.hits or judgement.verdict.lifted:
        judgement.identity = answers.identity(call)  # It is still the one action.
        hook_run.records.append(calls.record_of(judgement, hook_run.place))
    return Answer("deny", said.message) if said.permission == "deny" else said


def _own_field(key: str, shown: object, own: Fields) -> str:
    """The agent's name for a field that a script was shown, or nothing if it has no such field.

    It is Cursor's name, or else that of the one field that holds the same text.
    """
    if key in own:
        return key if own[key] == shown else ""
    same = [name for name, value in own.items() if value == shown and isinstance(value, str)]
    return same[0] if shown and len(same) == 1 else ""
