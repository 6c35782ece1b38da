"""The agents that the gate can answer. Each is the module of that name in this package."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.agents.protocol import Agent

NAMES: tuple[str, ...] = ("cursor", "claude", "codex", "gemini")
# The protocol for any other agent, which its own integrator wires.
GENERIC = "generic"


def load(name: str) -> Agent:
    """Raises KeyError for a name that is neither in `NAMES` nor `GENERIC`."""
    if name not in NAMES and name != GENERIC:
        raise KeyError(name)
    module = f"agentclient.agents.{name}"
    __import__(module)  # importlib is one more import for the gate to pay for.
    agent: Agent = sys.modules[module]
    return agent
