"""One run of a signed hook: its answer to Cursor, and its record."""

from __future__ import annotations

from agentclient.agents import answers, cursor
from agentclient.agents.cursor_config import DEFAULT_TIMEOUT
from agentclient.agents.protocol import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from agentclient.agents.protocol import Call
    from agentclient.engine.compiled import Origin
    from agentclient.engine.disk import DiskPlace
    from agentclient.ledger.records import Record
    from agentclient.policy.release import Hook


class Firing:
    def __init__(self, hook: Hook, origin: Origin, call: Call, place: DiskPlace) -> None:
        self.hook = hook
        self.origin = origin
        self.call = call
        self.place = place
        self.records: list[Record] = []
        self.fails_closed = bool(hook["options"].get("failClosed"))

    @property
    def seconds(self) -> float:
        """A little under the timeout that Cursor holds us to, so that we are left to answer."""
        timeout = float(self.hook["options"].get("timeout", DEFAULT_TIMEOUT))
        return timeout - min(1.0, timeout * 0.4)

    def ended(self, outcome: str) -> None:
        name, digest = self.hook["id"], self.origin["digest"]
        self.records.append({"kind": "hook", "hook": name, "release": digest, "outcome": outcome})

    def silence(self) -> dict[str, Any]:
        return cursor.write(self.call, Answer())

    def object(self, verdict: Literal["record", "ask", "deny"], *reasons: str) -> dict[str, Any]:
        """Make a finding, and stop the action as far as this event can."""
        call, point = self.call, self.call.point
        if point.block is None:
            verdict = "record"
        elif verdict == "ask" and point.ask is None:
            verdict = "deny"
        identity = answers.identity(call)
        reference = answers.reference(identity, self.hook["id"])
        kind, subject = call.action.summary()
        self.records.append(
            {
                "kind": "call",
                "agent": call.agent,
                "point": point.event,
                "action": identity,
                "call_id": call.call_id[:200],
                "type": kind,
                "subject": subject,
                "verdict": "allow" if verdict == "record" else verdict,
                "reference": reference,
                "matches": [
                    {
                        "rule": self.hook["id"],
                        "verdict": verdict,
                        "enforced": True,
                        "severity": "medium",
                        "release": self.origin["digest"],
                    }
                ],
            }
        )
        if verdict == "record":
            return self.silence()
        name, contact = self.hook["id"], self.origin["contact"]
        return cursor.write(call, answers.objection(verdict, name, [*reasons], contact, reference))
