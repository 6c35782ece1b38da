"""Holds a stop hook to its `loop_limit` where the agent does not count follow-ups."""

from __future__ import annotations

from agentclient.agents.cursor.config import DEFAULT_LOOP_LIMIT
from agentclient.agents.protocol import count, text
from agentclient.supervision.journal import Journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.gate.hooks.hook_run import HookRun


class FollowUps:
    def __init__(self, hook_run: HookRun) -> None:
        call, hook = hook_run.call, hook_run.hook
        thread = "\0".join((call.conversation, text(call.payload, "agent_id"), hook["id"]))
        self._journal = Journal(hook_run.machine, call.agent, thread)
        self._limit = hook["options"].get("loop_limit", DEFAULT_LOOP_LIMIT)
        self._saved_count = count(self._journal.notes[-1], "count") if self._journal.notes else 0
        # How many this hook has caused since the user's prompt.
        self.count = self._saved_count if call.payload.get("stop_hook_active") is True else 0

    def note(self, *, given: bool) -> bool:
        """Count the follow-up, if one is given. Returns whether the agent may have it."""
        allowed = given and (self._limit is None or self.count < self._limit)
        if self.count + allowed != self._saved_count:
            self._journal.notes.append({"kind": "follow-up", "count": self.count + allowed})
            try:
                self._journal.save()
            except OSError:  # What cannot be counted could go on for ever.
                return False
        return allowed
