"""The rows of the table of grades for agent setup, from the agents' own declarations."""

from typing import get_args

from agentclient.agents import registry
from agentclient.agents.setup import support_of
from agentclient.policy.agent_setup import Field

HEADER = ("Field", "Agent", "Grade", "Why")
_SERVERS = {
    " with `url`": {"url": "https://mcp.example.com/tickets"},
    " with `command`": {"command": "tickets", "args": []},
}


def rows():
    return [
        (f"`{field}`{kind}", title, *support_of(agent).grade(field, server))
        for field in get_args(Field)
        for kind, server in (_SERVERS if field == "mcp_servers" else {"": None}).items()
        for agent, title in registry.titles().items()
    ]
