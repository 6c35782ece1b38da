"""The entries of the agents that nest them as `hooks.<Event>: [{hooks: [{command}]}]`."""

from typing import Any

from agentclient.agents import registry
from agentclient.install import plan
from agentclient.install.formats import MARK


def entries(agent: str, command: str, **options: Any) -> list[plan.Entry]:
    """The gate at each of the agent's hook points, with no matcher."""
    hook = {"type": "command", "command": command, "timeout": plan.GATE_TIMEOUT, **options}
    value = {MARK: plan.GATE, "hooks": [hook]}
    return [plan.Entry(event, value) for event in registry.load(agent).POINTS]
