"""Finds the tools of a machine, a home or a workspace, and remembers them.

A place is read again only if a file that it depends on has changed. One that cannot be read keeps
the tools that it had, so that they do not vanish and come back.
"""

import contextlib
import fnmatch
import hashlib
import itertools
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

import msgspec

from agentclient import __version__, files, state_files
from agentclient.agents import registry
from agentclient.agents.tools import Place, VersionFile, VersionFolders, places_of
from agentclient.errors import ClientError
from agentclient.hook_files import managed
from agentclient.install.tools import readers, reading, rows
from agentclient.machine import Machine
from agentclient.policy.messages import MAX_TOOLS, Tool, ToolList

ROOM = 50_000  # for all digests together, in the units of `digests`
_MAX_MATCHES = 2 * MAX_TOOLS  # of one place, and likewise the tools of one match
_MAX_PARENTS = 16
# Machine-wide folders that belong to a user, and that the service therefore leaves to helpers.
_USERS_OWN = {
    "linux": ("/home/",),
    "macos": ("/opt/homebrew/", "/usr/local/", "/Applications/", "/home/"),
    "windows": (),
}


class Scope(NamedTuple):
    layer: str  # system, user or project
    folder: str = ""

    @property
    def name(self) -> str:
        return hashlib.sha256(ascii(tuple(self)).encode()).hexdigest()[:32]


SYSTEM = Scope("system")


class _Found(msgspec.Struct, array_like=True):
    """What one match of a place held."""

    tools: list[Tool]
    stamps: dict[str, str]
    cost: int = 0


# By place, and then by the path that matched it.
ScopeResult: TypeAlias = dict[str, dict[str, _Found]]


class _Memory(msgspec.Struct):
    client: str = __version__  # Another may read the same files differently.
    scopes: dict[str, ScopeResult] = {}


class _Use(NamedTuple):
    agent: str
    is_shared: bool


class Scan:
    """One round's reading. `folder` is where it keeps its results for the next."""

    def __init__(self, machine: Machine, folder: str, home: str = "") -> None:
        self._machine, self._folder, self._home = machine, folder, home
        self._room = ROOM
        self._memory_file = os.path.join(folder, "found.json")
        self._memory = _Memory()
        with contextlib.suppress(OSError):
            self._memory = state_files.load(self._memory_file, _Memory) or _Memory()
        self._places: dict[str, Place] = {}
        self._starts: dict[str, list[str]] = {}  # the first two parts of each one's path
        self._uses: dict[str, list[_Use]] = {}
        for agent in registry.NAMES:
            own, shared = places_of(agent).own_places(), places_of(agent).shared_places()
            for place in (*own, *shared):
                self._places[repr(place)] = place
                self._starts[repr(place)] = re.split(r"[/\\]", place.path.lower())[:2]
                self._uses.setdefault(repr(place), []).append(_Use(agent, place in shared))

    def read(self, scope: Scope) -> ScopeResult | None:
        """What the scope holds now, or None if that cannot be told. It may hang."""
        # An earlier reading that still hangs there has the lock.
        lock = files.Lock(os.path.join(self._folder, f"{scope.name}.lock"), wait=0)
        with contextlib.suppress(OSError, ClientError), lock:
            if scope.layer != "user" or reading.exists(scope.folder):
                return self._read(scope)
        return None

    def finish(
        self, results: Mapping[Scope, ScopeResult | None], installed: Collection[str]
    ) -> ToolList:
        """Remember the results, and list their tools. `installed` has the agents that are known."""
        memory = _Memory()
        for scope, result in results.items():
            last = self._memory.scopes.get(scope.name, {})
            memory.scopes[scope.name] = last if result is None else result
        if memory != self._memory:
            with contextlib.suppress(OSError):  # On a full disk, all is read afresh.
                state_files.save(self._memory_file, memory)
                for name in self._memory.scopes.keys() - memory.scopes.keys():
                    files.remove(os.path.join(self._folder, f"{os.path.basename(name)}.lock"))
        at_home = (memory.scopes[scope.name] for scope in results if scope.layer == "user")
        present = {*installed, *(tool.agent for tool in self._tools(at_home, ()))}
        found = [*self._tools(memory.scopes.values(), present)]
        found += [Tool(kind="agent", name=agent, agent=agent) for agent in installed]
        return rows.merged([ToolList(tools=found)])

    def _tools(self, results: Iterable[ScopeResult], present: Collection[str]) -> Iterator[Tool]:
        for key, matches in itertools.chain.from_iterable(it.items() for it in results):
            agents = [
                use.agent
                for use in self._uses.get(key, ())
                if use.agent in present or not use.is_shared
            ]
            for agent, found in itertools.product(agents, matches.values()):
                for tool in found.tools:
                    name = agent if tool.kind == "agent" else tool.name
                    yield msgspec.structs.replace(tool, agent=agent, name=name)

    def _read(self, scope: Scope) -> ScopeResult:
        last, result = self._memory.scopes.get(scope.name, {}), {}
        tops = self._project_folders(scope.folder) if scope.layer == "project" else [scope.folder]
        listed = {top: self._names_in(top) for top in tops if top}
        # One listing rules out most places.
        anywhere = {name for names in listed.values() for name in names}
        for key, place in self._places.items():
            first, second = self._starts[key]
            if scope.layer == "project" and (first != "." or second not in anywhere):
                continue
            before = last.get(key, {})
            try:
                matches = [*itertools.islice(self._matches(scope, place, listed), _MAX_MATCHES)]
            except OSError:
                found = before
            else:
                if matches and isinstance(place, VersionFolders):
                    matches = [max(matches, key=lambda it: readers.version_order(it[1][-1]))]
                found = {it[0]: self._read_match(place, *it, before.get(it[0])) for it in matches}
            if found:
                result[key] = found
        return result

    def _names_in(self, folder: str) -> set[str]:
        """Its entries in lower case. If it has too many to list, it may have any place's."""
        names = reading.entries(folder)
        if len(names) >= reading.MAX_ENTRIES:
            return {second for _, second in self._starts.values()}
        return {name.lower() for name in names}

    def _read_match(self, place: Place, path: str, stars: list[str], last: _Found | None) -> _Found:
        is_ours = self._memory.client == __version__
        if not (last and is_ours and last.stamps and _is_current(last.stamps)):
            source = reading.Reading(self._machine, self._home, self._room)
            source.watch(path)
            try:
                found = itertools.islice(readers.read(source, place, path, stars), 50 * MAX_TOOLS)
                tools = sorted(set(found))[:_MAX_MATCHES]
            except Exception:  # Whatever one place holds, the others are read.
                return _Found(last.tools if last else [], {})
            last = _Found(tools, source.stamps, self._room - source.room)
        self._room -= last.cost
        return last

    def _matches(
        self, scope: Scope, place: Place, listed: Mapping[str, Collection[str]]
    ) -> Iterator[tuple[str, list[str]]]:
        first, *parts = re.split(r"[/\\]", place.path)
        if first in ("~", "."):
            if scope.layer == ("user" if first == "~" else "project"):
                for top, names in listed.items():
                    if parts[0].lower() in names:
                        yield from _expand(top, parts, [])
        elif bool(first) == (self._machine.os == "windows") and self._is_read_by(scope, place):
            yield from _expand(self._machine.local(first + os.sep), parts, [])

    def _is_read_by(self, scope: Scope, place: Place) -> bool:
        """Whether the scope has this machine-wide place. A helper too must know who is there."""
        if scope.layer == "user":
            return isinstance(place, VersionFile | VersionFolders)
        return scope == SYSTEM and not place.path.startswith(_USERS_OWN[self._machine.os])

    def _project_folders(self, workspace: str) -> list[str]:
        """The workspace, and in a repository the folders up to its top, which agents read too."""
        folders = [workspace]
        while not os.path.lexists(os.path.join(folders[-1], ".git")):
            parent = os.path.dirname(folders[-1])
            if parent in (folders[-1], self._home, self._machine.root) or folders[_MAX_PARENTS:]:
                return [workspace]
            folders.append(parent)
        return folders


def forget(folder: str) -> None:
    """Delete what scans have kept there."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            files.remove(os.path.join(folder, name))


def _is_current(stamps: Mapping[str, str]) -> bool:
    return all(managed.stamp(path) == was for path, was in stamps.items())


def _expand(top: str, parts: list[str], stars: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Each path that is there, with the names that stand for its stars."""
    plain = [*itertools.takewhile(lambda part: "*" not in part, parts)]
    path, rest = os.path.join(top, *plain), parts[len(plain) :]
    if not rest:
        if not plain or reading.exists(path):
            yield path, stars
        return
    for name in fnmatch.filter(reading.entries(path), rest[0]):
        if not name.startswith("."):
            yield from _expand(os.path.join(path, name), rest[1:], [*stars, name])
