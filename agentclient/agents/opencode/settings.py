"""Where OpenCode keeps settings, plugins and sessions."""

import glob
import os
from collections.abc import Iterator, Sequence

from agentclient.agents import settings
from agentclient.agents.obstacles import Obstacle, ObstacleKind
from agentclient.agents.opencode.plugin_list import KEY, foreign_plugin, plugins_in
from agentclient.agents.settings import SessionDatabase, SettingsLayout, SettingsSource, of_layers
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
# A subagent's calls count for its parent. A fork has copies of older messages, and a command that
# the user runs with `!` makes one that used no tokens. An answer counts as 4 KB of transcript.
_LATEST_SESSIONS = """
    SELECT max(message.time_created) / 1000.0, count(*) * 4096, latest.id
    FROM (
        SELECT id, time_created FROM session WHERE parent_id IS NULL
        ORDER BY time_updated DESC LIMIT 3
    ) AS latest
    JOIN message ON message.session_id = latest.id AND message.time_created >= latest.time_created
    WHERE json_extract(message.data, '$.tokens.output') > 0
    GROUP BY latest.id
"""
_NPM_SETTINGS = """\
# With any plugin, OpenCode starts only once npm has installed a package here, or has given up.
fetch-retries=0
fetch-timeout=10000
"""


def _system(machine: Machine) -> Iterator[SettingsSource]:
    path = machine.local(SYSTEM_FILES[machine.os])
    return (settings.read("system", it, allows_trailing_commas=True) for it in (path, path + "c"))


def _plugins(source: SettingsSource) -> Iterator[FileEntry]:
    yield from plugins_in(source.value)
    if os.path.isdir(source.path):
        scripts = sorted(glob.glob("*.[jt]s", root_dir=source.path, include_hidden=True))
        yield from map(foreign_plugin, scripts)


def _npm_settings(home: str) -> dict[str, str]:
    """An .npmrc for each folder in which OpenCode has tried to install its package, and failed.

    Where npm's registry is out of reach, each start would otherwise wait 70 seconds or more.
    """
    folders = (os.path.join(home, *name.split("/")) for name in (USER_FOLDER, ".opencode"))
    return {
        os.path.join(folder, ".npmrc"): _NPM_SETTINGS
        for folder in folders
        if os.path.exists(os.path.join(folder, ".gitignore"))  # OpenCode writes it first.
        and not os.path.exists(os.path.join(folder, "package-lock.json"))
    }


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
    transcripts=SessionDatabase(".local/share/opencode/opencode*.db", _LATEST_SESSIONS),
    system=_system,
    home=dict.fromkeys((*_USER_FILES, *_DOT_FILES, *_USER_SCRIPTS, *_DOT_SCRIPTS), "user"),
    project=(*_NAMES, *_DOT_FILES, *_DOT_SCRIPTS),
    allows_trailing_commas=True,
    hooks=_plugins,
    extra_files=_npm_settings,
    obstacles=_obstacles,
    obstacle_kinds=_OBSTACLE_KINDS,
)
