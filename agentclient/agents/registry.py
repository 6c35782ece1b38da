"""The agents that the gate can answer. Each is the module of that name in this package."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.agents.protocol import Agent

NAMES: tuple[str, ...] = ("cursor",)


def load(name: str) -> Agent:
    """Raises KeyError for a name that is not in `NAMES`."""
    if name not in NAMES:
        raise KeyError(name)
    module = f"agentclient.agents.{name}"
    __import__(module)  # importlib is one more import for the gate to pay for.
    agent: Agent = sys.modules[module]
    return agent
