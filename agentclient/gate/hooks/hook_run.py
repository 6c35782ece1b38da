"""One run of a signed hook: its answer in Cursor's format, and its record."""

from __future__ import annotations

import os
import time

from agentclient.agents import answers
from agentclient.agents.cursor import protocol as cursor
from agentclient.agents.cursor.config import DEFAULT_TIMEOUT
from agentclient.agents.protocol import Answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal

    from agentclient.agents.protocol import Call
    from agentclient.agents.questions import Passes
    from agentclient.engine.compiled import Compiled, Origin
    from agentclient.engine.disk import DiskPlace
    from agentclient.ledger.records import CallRecord, Record
    from agentclient.machine import Machine
    from agentclient.policy.release import Hook, RuleAction


class HookRun:
    def __init__(
        self,
        machine: Machine,
        policy: Compiled,
        origin: Origin,
        event: str,
        hook: Hook,
        call: Call,
        locate: Callable[[Call], DiskPlace],
        passes: Callable[[], Passes],
    ) -> None:
        self.machine = machine
        self.policy = policy
        self.origin = origin
        self.event = event
        self.hook = hook
        self.call = call  # as the agent made it
        self.cursor_call = call  # as Cursor would have; of a patch, the file whose turn it is
        self.locate = locate
        self.place = locate(call)
        self.passes = passes
        self.denied_asks = 0  # how many of its denials were only asks
        self.records: list[Record] = []
        self.fails_closed = bool(hook["options"].get("failClosed"))
        # A little under the timeout that Cursor holds us to, so that we are left to answer.
        timeout = float(hook["options"].get("timeout", DEFAULT_TIMEOUT))
        self._deadline = time.monotonic() + timeout - min(1.0, timeout * 0.4)
        # Where a script starts and what is added to its environment, if Cursor did not see to it.
        self.folder: str | None = None
        self.variables: dict[str, str] = {}

    @property
    def seconds(self) -> float:
        """What is left of the hook's time."""
        return max(self._deadline - time.monotonic(), 0)

    @property
    def workspace(self) -> str | None:
        """The folder of the workspace in which the action happens, if it is there."""
        place, files = self.place, self.cursor_call.action.files
        root = place.root_of(place.resolve(files[0].path)) if files else ""
        folder = place.local(root or place.root_of(place.cwd) or place.cwd)
        return folder if os.path.isdir(folder) else None

    def record_outcome(self, outcome: str) -> None:
        name, digest = self.hook["id"], self.origin["digest"]
        self.records.append({"kind": "hook", "hook": name, "release": digest, "outcome": outcome})

    def no_objection(self) -> dict[str, Any]:
        return cursor.write(self.cursor_call, Answer())

    def objection(self, verdict: Literal["record", "ask", "deny"], *reasons: str) -> dict[str, Any]:
        """Record a finding, and return an answer that stops the action as far as this event can."""
        call, name, contact = self.call, self.hook["id"], self.origin["contact"]
        reference = answers.reference(answers.identity(call), name)
        if verdict == "record" or self.cursor_call.point.block is None:
            self._record_finding("record", "allow", reference)
            return self.no_objection()
        if verdict == "ask" and call.point.ask is None:
            return self._ask_in_terminal([*reasons])
        self._record_finding(verdict, verdict, reference)
        if verdict == "ask":
            answer = answers.ask(name, [*reasons], contact, reference)
        else:
            advice = answers.advice_on_denial(call)
            answer = answers.denial(name, [*reasons, advice], contact, reference)
        return cursor.write(self.cursor_call, answer)

    def _ask_in_terminal(self, reasons: list[str]) -> dict[str, Any]:
        """Let a pass answer an ask that the agent cannot put, or deny and say how to get one."""
        from agentclient.agents import questions

        call, name = self.call, self.hook["id"]
        allowed, reference, obstacle = questions.settle(
            call,
            lambda: questions.of_hook(call, self.place, name, self.hook, reasons),
            answers.identity(call),
            self.passes,
        )
        if allowed:
            self._record_finding("ask", "allow", reference)["allowed_once"] = True
            return self.no_objection()
        self._record_finding("deny", "deny", reference)["allowable"] = not obstacle
        said = [*reasons, answers.CANNOT_ASK, answers.advice_on_ask(call, reference, obstacle)]
        answer = answers.denial(name, said, self.origin["contact"], reference)
        self.denied_asks += 1
        return cursor.write(self.cursor_call, answer)

    def _record_finding(self, verdict: RuleAction, told: str, reference: str) -> CallRecord:
        call = self.call
        kind, subject = self.cursor_call.action.summary()
        record: CallRecord = {
            "kind": "call",
            "agent": call.agent,
            "point": call.point.event,
            "action": answers.identity(call),
            "call_id": call.call_id[:200],
            "type": kind,
            "subject": subject,
            "verdict": told,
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
        self.records.append(record)
        return record
