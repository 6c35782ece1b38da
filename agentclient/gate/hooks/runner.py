"""Runs a release's `script` and `run` hooks, which the agents start through the launcher."""

from __future__ import annotations

import time

from agentclient.agents import counterparts
from agentclient.agents.cursor import protocol as cursor
from agentclient.agents.protocol import Answer
from agentclient.engine import scope
from agentclient.gate.hooks import programs, scripts
from agentclient.gate.hooks.hook_run import Firing
from agentclient.ledger import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.agents.protocol import Agent, Call
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.disk import DiskPlace
    from agentclient.ledger.records import Record
    from agentclient.machine import Machine


def run(
    machine: Machine, policy: Compiled, hook_id: str, agent: Agent, call: Call, place: DiskPlace
) -> tuple[dict[str, Any], list[Record]]:
    """What to tell the agent whose entry was started, and what to record."""
    rank, event, hook = policy.data["hooks"][hook_id]
    # Cursor also starts a user's Claude Code entries, and has one of its own for the hook.
    if call.agent != agent.NAME or agent.NAME not in counterparts.chosen(hook.get("agents")):
        return agent.write(call, Answer()), []
    firing = Firing(machine, policy, policy.origins[rank], event, hook, call, place)
    if agent.NAME == cursor.NAME:
        if call.fault and not call.point.event and event in cursor.POINTS:
            call.point = cursor.POINTS[event]
        return _fire(firing, call), firing.records
    from agentclient.gate.hooks import translation

    return agent.write(call, translation.answer(firing, agent, _fire)), firing.records


def _fire(firing: Firing, shown: Call) -> dict[str, Any]:
    """The hook's answer, in Cursor's format, to a call in Cursor's format."""
    firing.shown = shown
    hook, origin, place = firing.hook, firing.origin, firing.place
    file = place.resolve(shown.action.files[0].path) if shown.action.files else ""
    if not scope.applies(origin, place, file):
        return firing.silence()
    if hook["kind"] == "run" and not programs.is_for(firing, file):
        return firing.silence()
    if lifted := scope.exemption(firing.policy, hook["id"], origin, place, file, time.time()):
        skipped = calls.skipped_hook(hook["id"], origin["digest"], lifted, firing.call.agent)
        firing.records += [skipped] * (skipped not in firing.records)
        return firing.silence()
    return scripts.run(firing) if hook["kind"] == "script" else programs.run(firing, file)
