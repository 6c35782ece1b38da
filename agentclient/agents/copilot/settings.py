"""Where Copilot CLI keeps hooks and sessions, and what keeps it from calling the gate."""

import glob
import os
from collections.abc import Iterator, Sequence

from agentclient.agents import settings
from agentclient.agents.copilot import transcript
from agentclient.agents.obstacles import Obstacle, ObstacleKind
from agentclient.agents.settings import (
    SettingsLayout,
    SettingsSource,
    Transcripts,
    last_to_set,
    of_layers,
)
from agentclient.machine import Machine
from agentclient.policy.release import OS

POLICY_FOLDERS: dict[OS, str] = {
    "linux": "/etc/github-copilot/policy.d",
    "macos": "/etc/github-copilot/policy.d",
    "windows": r"C:\ProgramData\GitHub\Copilot\policy.d",
}
MANAGED_FOLDERS: dict[OS, str] = {
    "linux": "/etc/github-copilot",
    "macos": "/Library/Application Support/GitHubCopilot",
    "windows": r"C:\Program Files\GitHubCopilot",
}
MANAGED_FILE = "managed-settings.json"
_USER_SETTINGS = (".copilot/config.json", ".copilot/settings.json")
_PROJECT_SETTINGS = (".github/copilot/settings.json", ".github/copilot/settings.local.json")


def _system(machine: Machine) -> list[SettingsSource]:
    folder = glob.escape(machine.local(POLICY_FOLDERS[machine.os]))
    drop_ins = sorted(glob.glob(os.path.join(folder, "*.json")))
    paths = [os.path.join(machine.local(MANAGED_FOLDERS[machine.os]), MANAGED_FILE), *drop_ins]
    return [settings.read("system", path) for path in paths]


def _obstacles(sources: Sequence[SettingsSource]) -> Iterator[Obstacle]:
    """Only a user's own hooks can be switched off, so these concern an install without root."""
    system = of_layers(sources, "system")
    if any(source.calls_gate for source in system):
        return
    yield from (s.obstacle("managed-hooks-only") for s in system if s.get("allowManagedHooksOnly"))
    # Only a repository's settings reach that far. Elsewhere the switch leaves our file alone.
    project = [it for it in of_layers(sources, "project") if not _is_hooks_file(it.path)]
    for source in last_to_set(project, ["disableAllHooks"], True):
        yield source.obstacle("all-hooks-disabled")


def _is_hooks_file(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)) == "hooks"


_OBSTACLE_KINDS = {
    "all-hooks-disabled": ObstacleKind(
        "hooks-switched-off",
        "{agent} does not call the gate because of `disableAllHooks` in {where}. Remove it.",
    ),
    "managed-hooks-only": ObstacleKind(
        "hooks-switched-off",
        "{agent} does not call the gate from a user's hooks because of `allowManagedHooksOnly` in "
        "{where}. Install the client with root.",
    ),
}

LAYOUT = SettingsLayout(
    transcripts=Transcripts(
        f"{transcript.FOLDER}/*/{transcript.FILE}",
        r"(.+)/events\.jsonl",
        rb'"type": ?"assistant\.message"',
    ),
    system=_system,
    home=dict.fromkeys((*_USER_SETTINGS, ".copilot/hooks/*.json"), "user"),
    project=(*_PROJECT_SETTINGS, ".github/hooks/*.json"),
    switches=("disableAllHooks", "allowManagedHooksOnly"),
    obstacles=_obstacles,
    obstacle_kinds=_OBSTACLE_KINDS,
)
