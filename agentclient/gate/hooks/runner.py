"""Runs one signed hook for the agent that started it, unless its scope or an exemption says no."""

from __future__ import annotations

import time

from agentclient.agents import counterparts
from agentclient.agents.cursor import protocol as cursor
from agentclient.agents.protocol import Answer
from agentclient.engine import scope
from agentclient.gate.hooks import programs, scripts
from agentclient.gate.hooks.hook_run import HookRun
from agentclient.ledger import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from agentclient.agents.protocol import Agent, Call
    from agentclient.agents.questions import Passes
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.disk import DiskPlace
    from agentclient.ledger.records import Record
    from agentclient.machine import Machine


def run(
    machine: Machine,
    policy: Compiled,
    hook_id: str,
    agent: Agent,
    call: Call,
    locate: Callable[[Call], DiskPlace],
    passes: Callable[[], Passes],
) -> tuple[dict[str, Any], list[Record]]:
    """Run the hook. Returns what to tell the agent, and what to record."""
    rank, event, hook = policy.data["hooks"][hook_id]
    # Cursor also starts a user's Claude Code entries, and has one of its own for the hook.
    if call.agent != agent.NAME or agent.NAME not in counterparts.chosen(hook.get("agents")):
        return agent.write(call, Answer()), []
    hook_run = HookRun(machine, policy, policy.origins[rank], event, hook, call, locate, passes)
    if agent.NAME == cursor.NAME:
        if call.fault and not call.point.event and event in cursor.POINTS:
            call.point = cursor.POINTS[event]
        return _execute(hook_run, call), hook_run.records
    from agentclient.gate.hooks import translation

    return agent.write(call, translation.answer(hook_run, agent, _execute)), hook_run.records


def _execute(hook_run: HookRun, cursor_call: Call) -> dict[str, Any]:
    """Run the hook for a call in Cursor's format, and return its answer in that format."""
    hook_run.cursor_call = cursor_call
    hook, origin, place = hook_run.hook, hook_run.origin, hook_run.place
    file = place.resolve(cursor_call.action.files[0].path) if cursor_call.action.files else ""
    if not scope.applies(origin, place, file):
        return hook_run.no_objection()
    if hook["kind"] == "run" and not programs.is_for(hook_run, file):
        return hook_run.no_objection()
    if lifted := scope.exemption(hook_run.policy, hook["id"], origin, place, file, time.time()):
        skipped = calls.skipped_hook(hook["id"], origin["digest"], lifted, hook_run.call.agent)
        hook_run.records += [skipped] * (skipped not in hook_run.records)
        return hook_run.no_objection()
    return scripts.run(hook_run) if hook["kind"] == "script" else programs.run(hook_run, file)
