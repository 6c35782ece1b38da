"""Where Codex CLI keeps hooks and sessions. No user's setting outranks its managed file."""

import os

from agentclient.agents import settings
from agentclient.agents.codex.protocol import FOLDERS
from agentclient.agents.obstacles import ObstacleKind
from agentclient.agents.settings import SettingsLayout, SettingsSource, Transcripts
from agentclient.machine import Machine

_FILES = (".codex/hooks.json", ".codex/config.toml")
_OBSTACLE_KINDS = {
    "server-not-allowed": ObstacleKind(
        "setup-ignored",
        "{agent} does not start one of the policy's MCP servers, because `mcp_servers` in its "
        "requirements.toml leaves it out. Add it there.",
        failing=False,
    )
}


def _system(machine: Machine) -> list[SettingsSource]:
    path = os.path.join(machine.local(FOLDERS[machine.os]), "requirements.toml")
    return [settings.read("requirements", path)]


LAYOUT = SettingsLayout(
    transcripts=Transcripts(
        ".codex/sessions/*/*/*/rollout-*.jsonl",
        r"rollout-[\dT-]{19}-([\da-f-]{36}).*",
        rb'"role": ?"assistant"|_call_output"',
        subagent=rb'[^\n]*"source": ?\{',
    ),
    system=_system,
    home=dict.fromkeys(_FILES, "user"),
    project=_FILES,
    obstacle_kinds=_OBSTACLE_KINDS,
)
