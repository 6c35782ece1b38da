"""A call that shows whether an installed hook command reaches a gate that can decide.

The gate always denies it and records nothing, so it can neither let an action through nor count
as proof or as a finding.
"""

from __future__ import annotations

import os

from agentclient import lightjson
from agentclient.agents import registry
from agentclient.agents.protocol import SELF_TEST, Answer


def answer(nonce: str, fault: str = "", *, has_policy: bool) -> Answer:
    """`fault` is why the gate could not judge the self-test's own command."""
    outcome = fault or ("passed" if has_policy else "found no readable policy")
    return Answer("deny", f"policyhub self-test {nonce[:32]} {outcome}")


class Probe:
    """Give `payload` to the agent's hook command on stdin, then ask for the `problem`."""

    def __init__(self, agent: str) -> None:
        from agentclient.agents.intent import Intent  # The gate has no need of it.

        self._agent = registry.load(agent)
        self._nonce = os.urandom(8).hex()
        first = self._agent.payloads(Intent("shell", "echo policyhub self-test"))[0]
        self._fields = first | {SELF_TEST: self._nonce}
        self.payload = lightjson.dumps(self._fields).encode() + b"\n"

    def problem(self, exit_code: int, stdout: bytes) -> str | None:
        """What is wrong with the command's result, or None."""
        if exit_code != 0:
            return f"the hook command exited with {exit_code}"
        import json

        try:
            given = json.loads(stdout)
        except ValueError:
            return "the hook command did not print one JSON object"
        call = self._agent.read(self._fields, "linux")
        if given == self._agent.write(call, answer(self._nonce, has_policy=True)):
            return None
        if given == self._agent.write(call, answer(self._nonce, has_policy=False)):
            return "the gate found no readable policy"
        return "the hook command's answer did not come from a working gate"
