"""What an agent's `settings` module declares, and the reading of settings files."""

import contextlib
import glob
import json
import os
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from agentclient import files
from agentclient.agents import registry
from agentclient.agents.obstacles import Obstacle, ObstacleKind
from agentclient.errors import ClientError
from agentclient.hook_files import trailing_commas
from agentclient.hook_files.formats import FileEntry, entries_of, value_at
from agentclient.hook_files.jsonc import Document
from agentclient.hook_files.managed import MAX_BYTES
from agentclient.machine import Machine

_MAX_MATCHES = 50


class SettingsSource(NamedTuple):
    """One file or registry value. What is absent or broken is empty, as it is for the agent."""

    layer: str
    path: str
    value: dict[str, Any]

    def get(self, *keys: str) -> Any:
        return value_at(self.value, keys)

    def listed(self, *keys: str) -> list[Any]:
        value = self.get(*keys)
        return value if isinstance(value, list) else [] if value is None else [value]

    @property
    def entries(self) -> Iterator[FileEntry]:
        return entries_of(self.value)

    @property
    def calls_gate(self) -> bool:
        return any(found.ours for found in self.entries)

    def obstacle(self, kind: str) -> Obstacle:
        return Obstacle(kind, self.layer, self.path)


class Transcripts(NamedTuple):
    """How to find an agent's transcripts, and tell the sessions that were used."""

    pattern: str  # a glob below the home
    # A regex for the file's name, or with a slash for its folder's too. Its group is how the
    # session's id starts.
    session: str
    answered: bytes  # a regex that shows that the model has spoken
    subagent: bytes = b"(?!)"  # a regex for the start of one whose hooks carry its parent's id


class SessionDatabase(NamedTuple):
    """How to find the sessions that were used, for an agent that keeps them in SQLite."""

    pattern: str  # a glob below the home
    # Gives the latest ones: when the model last spoke in each, in seconds; its size; and its id.
    query: str


class SettingsLayout(NamedTuple):
    """Where one agent keeps things, and what in them stops the gate."""

    transcripts: Transcripts | SessionDatabase
    system: Callable[[Machine], Iterable[SettingsSource]] = lambda machine: ()
    home: Mapping[str, str] = {}  # each file below the home, and its layer; a name may hold *
    project: Sequence[str] = ()  # likewise, below a workspace
    allows_trailing_commas: bool = False
    # Everyone's entries in a source.
    hooks: Callable[[SettingsSource], Iterable[FileEntry]] = lambda source: source.entries
    switches: Sequence[str] = ()  # settings that turn hooks off, listed with other people's hooks
    obstacle_kinds: Mapping[str, ObstacleKind] = {}  # the text for each kind that `obstacles` gives
    # These two take the sources of the system, then of a home, then of a workspace.
    obstacles: Callable[[Sequence[SettingsSource]], Iterable[Obstacle]] = lambda sources: ()
    needs_fallback: Callable[[Sequence[SettingsSource]], bool] = lambda sources: False
    # Takes a home. Gives the path and text of each file without which our wiring hinders the agent.
    extra_files: Callable[[str], Mapping[str, str]] = lambda home: {}

    def home_files(self, home: str) -> dict[str, str]:
        """Each file's path, and its layer."""
        return {path: layer for name, layer in self.home.items() for path in _expand(home, name)}

    def project_files(self, folder: str) -> list[str]:
        return [path for name in self.project for path in _expand(folder, name)]


def _expand(folder: str, name: str) -> list[str]:
    """The paths that a name stands for. With a *, first their folder, which a new file changes."""
    path = os.path.join(folder, *name.split("/"))
    if "*" not in name:
        return [path]
    found = glob.glob(os.path.join(glob.escape(folder), *name.split("/")))
    return [os.path.dirname(path), *sorted(found)[:_MAX_MATCHES]]


def layout_of(agent: str) -> SettingsLayout:
    layout: SettingsLayout = registry.module(agent, "settings").LAYOUT
    return layout


def read(layer: str, path: str, *, allows_trailing_commas: bool = False) -> SettingsSource:
    with contextlib.suppress(OSError, ClientError):
        data = files.read(path, MAX_BYTES) or b""
        if allows_trailing_commas:
            data = trailing_commas.remove(data.decode(errors="replace")).encode()
        return parse(layer, path, data)
    return SettingsSource(layer, path, {})


def parse(layer: str, path: str, data: bytes) -> SettingsSource:
    value = None
    with contextlib.suppress(Exception):  # plistlib lets its parsers' own errors through.
        if path.endswith(".plist"):
            import plistlib

            value = plistlib.loads(data)
        else:
            text = data.decode(json.detect_encoding(data))
            value = tomllib.loads(text) if path.endswith(".toml") else Document(text).value
    return SettingsSource(layer, path, value if isinstance(value, dict) else {})


def of_layers(sources: Iterable[SettingsSource], *layers: str) -> list[SettingsSource]:
    """The sources of these layers, in the layers' order."""
    chosen = (source for source in sources if source.layer in layers)
    return sorted(chosen, key=lambda source: layers.index(source.layer))


def last_to_set(
    sources: Sequence[SettingsSource], keys: Sequence[str], value: bool
) -> list[SettingsSource]:
    """The last source that sets these keys, if it sets them to this value."""
    setting = [source for source in sources if source.get(*keys) is not None]
    return [source for source in setting[-1:] if source.get(*keys) is value]
