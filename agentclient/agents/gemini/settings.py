"""Which settings Gemini CLI applies, and whether they let it call the gate.

In a folder that is not trusted it runs no hook from any settings file, and it skips a system file
that others than the administrator could replace. An extension's hooks run in both cases.
"""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from agentclient.agents import settings
from agentclient.agents.gemini.protocol import SYSTEM_FILES
from agentclient.agents.obstacles import Obstacle, ObstacleKind
from agentclient.agents.settings import (
    SettingsLayout,
    SettingsSource,
    Transcripts,
    last_to_set,
    of_layers,
)
from agentclient.hook_files.formats import actions_of
from agentclient.machine import Machine

EXTENSION_NAME = "policyhub"
EXTENSION = f".gemini/extensions/{EXTENSION_NAME}"


def _system(machine: Machine) -> Iterator[SettingsSource]:
    if machine.os == "windows":
        return  # Every user can write to ProgramData, so Gemini skips what lies below it.
    path = machine.local(SYSTEM_FILES[machine.os])
    is_secure = _is_secure(machine, path)
    if is_secure:
        yield settings.read("defaults", os.path.join(os.path.dirname(path), "system-defaults.json"))
    yield settings.read("system" if is_secure else "skipped", path)


def _is_secure(machine: Machine, file: str) -> bool:
    """Whether the file and every folder above it, by either name, are root's alone to write."""
    owners = {0, os.geteuid()} if machine.root and sys.platform != "win32" else {0}
    paths = (path for name in (Path(file), Path(file).resolve()) for path in (name, *name.parents))
    inside = (path for path in paths if str(path).startswith(machine.root + os.sep))
    found = (path.stat() for path in inside if os.path.exists(path))
    return all(each.st_uid in owners and not each.st_mode & 0o022 for each in found)


def _obstacles(sources: Sequence[SettingsSource]) -> Iterator[Obstacle]:
    applied = of_layers(sources, "defaults", "user", "project", "system")
    names = [
        hook.get("name") or hook.get("command")
        for source in sources
        for found in source.entries
        if found.ours
        for hook in actions_of(found.entry)
        if isinstance(hook, dict)
    ]
    for source in applied:
        if any(name in names for name in source.listed("hooksConfig", "disabled")):
            yield source.obstacle("disabled-by-name")
    for source in last_to_set(applied, ["hooksConfig", "enabled"], False):
        yield source.obstacle("hooks-not-enabled")
    yield from (
        it.obstacle("file-skipped") for it in of_layers(sources, "skipped") if it.calls_gate
    )
    for extension in of_layers(sources, "extension"):
        if not _runs(extension, applied, sources):
            yield extension.obstacle(_without_extension(applied, sources))


def _runs(
    extension: SettingsSource, applied: Sequence[SettingsSource], sources: Sequence[SettingsSource]
) -> bool:
    """Whether Gemini loads the extension in every folder."""
    overrides = of_layers(sources, "enablement")[0].listed(EXTENSION_NAME, "overrides")
    lists = [it for it in applied if it.get("security", "allowedExtensions") is not None]
    allowed = lists[-1].listed("security", "allowedExtensions") if lists else []
    folder = os.path.realpath(Path(extension.path).parents[1])
    return (
        extension.calls_gate
        and not any(str(rule).startswith("!") for rule in overrides)
        and not last_to_set(applied, ["admin", "extensions", "enabled"], False)
        and (not allowed or any(_matches(str(pattern), folder) for pattern in allowed))
    )


def _matches(pattern: str, text: str) -> bool:
    try:
        return re.search(pattern, text) is not None
    except re.error:
        return False


def _without_extension(applied: Sequence[SettingsSource], sources: Sequence[SettingsSource]) -> str:
    if not any(source.calls_gate for source in applied):
        return "unreached"
    refused = "DO_NOT_TRUST" in of_layers(sources, "trust")[0].value.values()
    trusts_all = last_to_set(applied, ["security", "folderTrust", "enabled"], False)
    return "untrusted-folder" if refused and not trusts_all else "extension-off"


_EXTENSION_OFF = (
    "Its policyhub extension is missing, disabled or not allowed in a user's home. Run `gemini "
    "extensions enable policyhub` as that user, or add `policyhub$` to "
    "`security.allowedExtensions`."
)
_OBSTACLE_KINDS = {
    "hooks-not-enabled": ObstacleKind(
        "hooks-switched-off",
        "{agent} runs no hook because `hooksConfig.enabled` is false in {where}. Remove that.",
    ),
    "disabled-by-name": ObstacleKind(
        "hooks-switched-off",
        "{agent} skips our hooks because `hooksConfig.disabled` names them in {where}. Take the "
        "policyhub names out of that list.",
    ),
    "file-skipped": ObstacleKind(
        "system-file-skipped",
        "{agent} skips its system file, because others than root own or can write to it or a "
        "folder above it. Correct that with `chown root` and `chmod go-w`.",
        failing=False,
    ),
    "setup-skipped": ObstacleKind(
        "setup-ignored",
        "{agent} ignores the policy's `agent_settings` and remote MCP servers, because others than "
        "root own or can write to its system file or a folder above it. Correct that with `chown "
        "root` and `chmod go-w`.",
    ),
    "server-not-allowed": ObstacleKind(
        "setup-ignored",
        "{agent} does not start one of the policy's MCP servers, because `mcp.allowed` in {where} "
        "leaves it out. Add it there.",
        failing=False,
    ),
    "unreached": ObstacleKind(
        "extension-off", "{agent} skips its system file, and needs ours. " + _EXTENSION_OFF
    ),
    "untrusted-folder": ObstacleKind(
        "extension-off",
        "{agent} does not call the gate in a folder that its user has not trusted. "
        + _EXTENSION_OFF,
    ),
    "extension-off": ObstacleKind(
        "extension-off",
        "{agent} would not call the gate in a folder that is not trusted. " + _EXTENSION_OFF,
        failing=False,
    ),
}

LAYOUT = SettingsLayout(
    transcripts=Transcripts(
        ".gemini/tmp/*/chats/session-*.json*", r".*-([^-.]+)\.jsonl?", rb'"type": ?"gemini"'
    ),
    system=_system,
    home={
        ".gemini/settings.json": "user",
        ".gemini/trustedFolders.json": "trust",
        ".gemini/extensions/extension-enablement.json": "enablement",
        f"{EXTENSION}/hooks/hooks.json": "extension",
    },
    project=(".gemini/settings.json",),
    obstacles=_obstacles,
    obstacle_kinds=_OBSTACLE_KINDS,
    needs_fallback=lambda sources: True,
)
