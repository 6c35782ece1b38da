"""Runs a release's `script` and `run` hooks, which Cursor starts through the launcher."""

from __future__ import annotations

import time

from agentclient.agents import cursor
from agentclient.agents.protocol import Answer
from agentclient.engine import scope
from agentclient.hooks import programs, scripts
from agentclient.hooks.firing import Firing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.agents.protocol import Call
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.disk import DiskPlace
    from agentclient.ledger.records import Record
    from agentclient.machine import Machine


def run(
    machine: Machine, policy: Compiled, hook_id: str, call: Call, place: DiskPlace
) -> tuple[dict[str, Any], list[Record]]:
    """What to tell Cursor, and what to record."""
    rank, event, hook = policy.data["hooks"][hook_id]
    origin = policy.origins[rank]
    if call.fault and not call.point.event and event in cursor.POINTS:
        call.point = cursor.POINTS[event]
    file = place.resolve(call.action.files[0].path) if call.action.files else ""
    if not scope.applies(origin, place, file) or scope.exemption(
        policy, hook_id, origin, place, file, time.time()
    ):
        return cursor.write(call, Answer()), []
    firing = Firing(hook, origin, call, place)
    fields = (
        scripts.run(firing, machine) if hook["kind"] == "script" else programs.run(firing, file)
    )
    return fields, firing.records
