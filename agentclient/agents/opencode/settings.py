"""Where OpenCode keeps settings, plugins and sessions."""

import glob
import os
from collections.abc import Iterator, Sequence

from agentclient.agents import settings
from agentclient.agents.obstacles import Obstacle, ObstacleKind
from agentclient.agents.opencode.plugin_list import KEY, foreign_plugin, plugins_in
from agentclient.agents.settings import SettingsLayout, SettingsSource, Transcripts, of_layers
from agentclient.hook_files.formats import FileEntry
from agentclient.machine import Machine
from agentclient.policy.release import OS

SYSTEM_FILES: dict[OS, str] = {
    "linux": "/etc/opencode/opencode.json",
    "macos": "/Library/Application Support/opencode/opencode.json",
    "windows": r"C:\ProgramData\opencode\opencode.json",
}
USER_FOLDER = ".config/opencode"  # on Windows too
USER_FILE = f"{USER_FOLDER}/opencode.json"
_NAMES = ("opencode.json", "opencode.jsonc")
# In the order in which each one's lists replace those before it. Other files add to them.
_USER_FILES = tuple(f"{USER_FOLDER}/{name}" for name in ("config.json", *_NAMES))
_DOT_FILES = tuple(f".opencode/{name}" for name in _NAMES)
# OpenCode loads every script in these, without a setting.
_USER_SCRIPTS = (f"{USER_FOLDER}/plugin", f"{USER_FOLDER}/plugins")
_DOT_SCRIPTS = (".opencode/plugin", ".opencode/plugins")


def _system(machine: Machine) -> Iterator[SettingsSource]:
    path = machine.local(SYSTEM_FILES[machine.os])
    return (settings.read("system", each) for each in (path, path + "c"))


def _plugins(source: SettingsSource) -> Iterator[FileEntry]:
    yield from plugins_in(source.value)
    if os.path.isdir(source.path):
        scripts = sorted(glob.glob("*.[jt]s", root_dir=source.path, include_hidden=True))
        yield from map(foreign_plugin, scripts)


def _obstacles(sources: Sequence[SettingsSource]) -> Iterator[Obstacle]:
    """Without root, our item shares the user's list, which only one of three files can give."""
    listing = [it for it in of_layers(sources, "user")[: len(_USER_FILES)] if KEY in it.value]
    has_ours = [any(entry.ours for entry in plugins_in(it.value)) for it in listing]
    if any(has_ours[:-1]) and not has_ours[-1]:
        yield listing[-1].obstacle("list-replaced")
    elif len(listing) > 1 and has_ours[-1] and listing[0].get(KEY):
        yield listing[0].obstacle("list-displaced")


_OBSTACLE_KINDS = {
    "list-replaced": ObstacleKind(
        "hooks-switched-off",
        "{agent} does not load our plugin, because the list `plugin` in a user's opencode.jsonc "
        "replaces that of opencode.json. Move its items to opencode.json, and remove the key.",
    ),
    "list-displaced": ObstacleKind(
        "user-policy-displaced",
        "{agent} ignores the list `plugin` in a user's config.json beside that of opencode.json, "
        "which names our plugin. Move its items to opencode.json.",
        failing=False,
    ),
}

LAYOUT = SettingsLayout(
    transcripts=Transcripts(".local/share/opencode/storage/session/*/*.json", r"(.+)\.json", b"."),
    system=_system,
    home=dict.fromkeys((*_USER_FILES, *_DOT_FILES, *_USER_SCRIPTS, *_DOT_SCRIPTS), "user"),
    project=(*_NAMES, *_DOT_FILES, *_DOT_SCRIPTS),
    hooks=_plugins,
    obstacles=_obstacles,
    obstacle_kinds=_OBSTACLE_KINDS,
)
