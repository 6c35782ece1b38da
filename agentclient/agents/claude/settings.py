"""Which settings Claude Code applies, and whether they let it call the gate."""

import contextlib
import glob
import os
import sys
from collections.abc import Iterator, Sequence

from agentclient.agents import settings
from agentclient.agents.claude.protocol import FOLDERS, managed_paths
from agentclient.agents.obstacles import Obstacle, ObstacleKind
from agentclient.agents.settings import (
    SettingsLayout,
    SettingsSource,
    Transcripts,
    last_to_set,
    of_layers,
)
from agentclient.hook_files.managed import MAX_BYTES
from agentclient.machine import Machine

# A drop-in apart from that of the hooks, so that a value that Claude Code refuses costs no hook.
SETUP_FILE = "policyhub-setup.json"

_RANKS = ("server", "mdm", "system")
_COMPOSITION = "managedSourcesBehavior"
_PREFERENCES = "/Library/Managed Preferences"
_PLIST = "com.anthropic.claudecode.plist"
_REGISTRY_KEY = r"SOFTWARE\Policies\ClaudeCode"


def managed_files(machine: Machine) -> list[SettingsSource]:
    paths = managed_paths(machine.local(FOLDERS[machine.os]))
    return [settings.read("system", path) for path in paths]


def has_policy(source: SettingsSource) -> bool:
    """Whether Claude Code counts it when it picks its one source of managed settings."""
    controls = ("$schema", _COMPOSITION, "wslInheritsWindowsSettings")
    return any(value is not None for key, value in source.value.items() if key not in controls)


def _system(machine: Machine) -> Iterator[SettingsSource]:
    yield from managed_files(machine)
    servers = os.path.join(machine.local(FOLDERS[machine.os]), "managed-mcp.json")
    yield settings.read("servers", servers)
    if machine.os == "macos":
        folder = machine.local(_PREFERENCES)
        for_users = glob.glob(os.path.join(glob.escape(folder), "*", _PLIST))
        yield from (
            settings.read("mdm", path) for path in (*for_users, os.path.join(folder, _PLIST))
        )
    elif not machine.root:
        yield from _registry()


def _registry() -> list[SettingsSource]:
    found: list[SettingsSource] = []
    if sys.platform == "win32":
        import winreg

        users = winreg.HKEY_USERS
        keys = [("mdm", winreg.HKEY_LOCAL_MACHINE, "HKLM", _REGISTRY_KEY)]
        for sid in (winreg.EnumKey(users, n) for n in range(winreg.QueryInfoKey(users)[0])):
            keys.append(("hkcu", users, "HKU", rf"{sid}\{_REGISTRY_KEY}"))
        for layer, hive, hive_name, name in keys:
            with contextlib.suppress(OSError), winreg.OpenKey(hive, name) as key:
                text = str(winreg.QueryValueEx(key, "Settings")[0])
                data = text.encode(errors="replace")[:MAX_BYTES]
                found.append(settings.parse(layer, rf"{hive_name}\{name}", data))
    return found


def applied_sources(sources: Sequence[SettingsSource]) -> list[SettingsSource]:
    """The highest rank that has a policy, or every rank if the highest asks for a merge."""
    ranked = of_layers(sources, *_RANKS)
    highest = next((it for it in ranked if has_policy(it) or it.get(_COMPOSITION)), None)
    if highest and highest.get(_COMPOSITION) == "merge":
        return ranked
    policies = [source for source in ranked if has_policy(source)]
    return [source for source in policies if source.layer == policies[0].layer]


def _is_setup(source: SettingsSource) -> bool:
    return os.path.basename(source.path) == SETUP_FILE and has_policy(source)


def _obstacles(sources: Sequence[SettingsSource]) -> Iterator[Obstacle]:
    applied = applied_sources(sources)
    if any(map(_is_setup, sources)):
        if not any(map(_is_setup, applied)):
            yield applied[0].obstacle("setup-replaced")
        yield from (it.obstacle("setup-helper") for it in applied if it.get("policyHelper"))
    yield from (it.obstacle("all-hooks-disabled") for it in applied if it.get("disableAllHooks"))
    if any(source.calls_gate for source in applied):
        yield from (it.obstacle("policy-helper") for it in applied if it.get("policyHelper"))
        if all(it.calls_gate or _is_setup(it) or not has_policy(it) for it in applied):
            displaced = filter(has_policy, of_layers(sources, "hkcu"))
            yield from (source.obstacle("user-policy-displaced") for source in displaced)
        return
    if any(source.calls_gate for source in of_layers(sources, "system")):
        yield applied[0].obstacle("replaced")
    # Only a user's own file is left to call the gate.
    yield from (s.obstacle("managed-hooks-only") for s in applied if s.get("allowManagedHooksOnly"))
    for source in last_to_set(of_layers(sources, "user", "project"), ["disableAllHooks"], True):
        yield source.obstacle("all-hooks-disabled")


_OBSTACLE_KINDS = {
    "replaced": ObstacleKind(
        "managed-settings-replaced",
        '{agent} ignores our managed file because of {where}. Add `"managedSourcesBehavior": '
        '"merge"` there. Until then only each user\'s own settings call the gate, and a repository '
        "can switch those off.",
    ),
    "policy-helper": ObstacleKind(
        "managed-settings-replaced",
        "{agent} has a `policyHelper` in {where}, whose output replaces our managed file. Have it "
        "include the hooks of `managed-settings.d/policyhub.json`.",
        failing=False,
    ),
    "setup-replaced": ObstacleKind(
        "setup-ignored",
        "{agent} ignores the policy's `agent_settings` and remote MCP servers because of {where}. "
        'Add `"managedSourcesBehavior": "merge"` there, or set them there too.',
    ),
    "setup-helper": ObstacleKind(
        "setup-ignored",
        "{agent} has a `policyHelper` in {where}, whose output replaces the policy's "
        "`agent_settings` and remote MCP servers. Have it include "
        f"`managed-settings.d/{SETUP_FILE}`.",
        failing=False,
    ),
    "other-organization": ObstacleKind(
        "setup-ignored",
        "{agent} ignores the policy's `claude_organization`, because `forceLoginOrgUUID` in "
        "{where} says otherwise. Remove one of the two.",
    ),
    "exclusive-servers": ObstacleKind(
        "setup-ignored",
        "{agent} does not start the policy's local MCP servers, because it has a "
        "`managed-mcp.json`. Add them to that file, or remove it.",
        failing=False,
    ),
    "server-not-allowed": ObstacleKind(
        "setup-ignored",
        "{agent} does not start one of the policy's MCP servers, because `allowedMcpServers` in "
        "{where} leaves it out. Add it there.",
        failing=False,
    ),
    "user-policy-displaced": ObstacleKind(
        "user-policy-displaced",
        "{agent} ignores a policy under HKCU while any managed file exists, ours included. Move it "
        "to `managed-settings.json`.",
        failing=False,
    ),
    "all-hooks-disabled": ObstacleKind(
        "hooks-switched-off",
        "{agent} does not call the gate because of `disableAllHooks` in {where}. Remove it.",
    ),
    "managed-hooks-only": ObstacleKind(
        "hooks-switched-off",
        "{agent} does not call the gate from a user's settings because of `allowManagedHooksOnly` "
        "in {where}. Let it load our managed file, which takes an install with root.",
    ),
}

LAYOUT = SettingsLayout(
    transcripts=Transcripts(
        ".claude/projects/*/*.jsonl", r"(?!agent-)(.+)\.jsonl", rb'"type": ?"assistant"'
    ),
    system=_system,
    home={".claude/remote-settings.json": "server", ".claude/settings.json": "user"},
    project=(".claude/settings.json", ".claude/settings.local.json"),
    switches=("disableAllHooks", "allowManagedHooksOnly"),
    obstacles=_obstacles,
    obstacle_kinds=_OBSTACLE_KINDS,
    needs_fallback=lambda sources: any(it.kind == "replaced" for it in _obstacles(sources)),
)
