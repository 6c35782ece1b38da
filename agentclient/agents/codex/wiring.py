"""Wires Codex CLI, by its requirements.toml."""

import os
from typing import Any

from agentclient.agents import nested_entries
from agentclient.agents.codex.protocol import NAME
from agentclient.agents.entries import HookEntry
from agentclient.agents.wiring import Launcher, Wiring
from agentclient.hook_files import quoting
from agentclient.hook_files.toml_hooks import TomlHooks
from agentclient.machine import Machine
from agentclient.policy.release import Policy, Settings

_UNIX = ("~/.codex", "/usr/local/bin/codex")


def _format(machine: Machine, settings: Settings, repair: bool) -> TomlHooks:
    key = "windows_managed_dir" if machine.os == "windows" else "managed_dir"
    return TomlHooks(key, machine.command_path(os.path.dirname(machine.launcher)))


def _entries(policy: Policy, launcher: Launcher) -> list[HookEntry]:
    def start(words: list[str], seconds: int) -> dict[str, Any]:
        line = quoting.command(policy["os"], launcher.path, *words)
        if policy["os"] == "windows":
            # Codex takes the user's shell, and this line means the same to PowerShell and to cmd.
            line = f'cmd.exe /d /c "{launcher.path}" {" ".join(words)}'
        return {"type": "command", "command": line, "timeout": seconds}

    return nested_entries.system_entries(policy, NAME, start)


WIRING = Wiring(
    name=NAME,
    system_files={
        "linux": "/etc/codex/requirements.toml",
        "macos": "/etc/codex/requirements.toml",
        "windows": r"C:\ProgramData\OpenAI\Codex\requirements.toml",
    },
    user_file="",  # Codex runs a user's hooks only once that user has reviewed them.
    install_paths={
        "linux": (*_UNIX, "/usr/bin/codex"),
        "macos": (*_UNIX, "/opt/homebrew/bin/codex", "/Applications/Codex.app"),
        "windows": ("~/.codex", "~/AppData/Roaming/npm/codex.cmd"),
    },
    format=_format,
    entries=_entries,
)
