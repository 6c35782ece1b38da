"""The list of agents, and the loading of each one's modules.

An agent is one line in `NAMES`, and a folder of that name here with five modules:

- `protocol` reads its payloads and writes its answers, as `agents.protocol.Agent` describes;
- `wiring` has a `WIRING`, which says what to write where so that it calls the gate;
- `settings` has a `LAYOUT`, which says where it keeps settings and transcripts;
- `setup` has a `SETUP`, which says how a policy's agent setup is written for it;
- `tools` has a `TOOLS`, which says where it keeps its version, MCP servers, skills and plugins.

The gate imports only `protocol`, so that module and the folder's `__init__` keep to built-ins.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

    from agentclient.agents.protocol import Agent

# Cursor stays first. Reports and pages list the agents in this order.
NAMES: tuple[str, ...] = (
    "cursor",
    "claude",
    "codex",
    "gemini",
    "copilot",
    "opencode",
)
# The protocol for any other agent, which its own integrator wires.
GENERIC = "generic"


def load(name: str) -> Agent:
    """An agent's protocol. Raises KeyError for a name that is neither in `NAMES` nor `GENERIC`."""
    agent: Agent = module(name, "protocol")
    return agent


def module(name: str, part: str) -> ModuleType:
    """One module of an agent's folder. Raises KeyError as `load` does."""
    if name not in NAMES and name != GENERIC:
        raise KeyError(name)
    dotted = f"agentclient.agents.{name}.{part}"
    __import__(dotted)  # importlib is one more import for the gate to pay for.
    return sys.modules[dotted]


def titles() -> dict[str, str]:
    """What people call each agent, by its name."""
    return {name: load(name).TITLE for name in NAMES}
