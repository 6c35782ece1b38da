"""A file in a user's home that calls the gate for an agent that passes over its first file."""

import json
import os
from pathlib import Path

from agentclient import files
from agentclient.agents.wiring import wirings
from agentclient.hook_files.formats import Entries
from agentclient.hook_files.json_hooks import JsonHooks
from agentclient.hook_files.managed import ManagedFile

_FALLBACKS = {wiring.name: wiring.fallback for wiring in wirings() if wiring.fallback}


class FallbackFile:
    def __init__(self, path: str, records: str) -> None:
        fallback = next(each for each in _FALLBACKS.values() if Path(path).match(each.file))
        folder = os.path.realpath(Path(path).parents[1])
        self._manifests = {
            os.path.join(folder, name): value for name, value in fallback.manifests(folder).items()
        }
        # An extension is ours alone. Any other file is its user's, and is never set aside.
        self._file = ManagedFile(path, JsonHooks(repair=bool(self._manifests)), records)

    def write(self, entries: Entries) -> None:
        self._file.write(entries)  # First, since it records the folders that had to be made.
        for path, value in self._manifests.items():
            files.write_atomic(path, json.dumps(value, indent=2).encode())

    def restore(self) -> None:
        if self._file.has_values:  # The agent setup restores the file when it leaves it too.
            if any(found.ours for found in self._file.entries()):
                self._file.write({})
            return
        for path in (*self._manifests, self._file.path) if self._manifests else ():
            files.remove(path)
        self._file.restore()


def shared_file(path: str, records: str) -> ManagedFile | None:
    """The file at this path, if it is a fallback that holds a user's settings too."""
    for fallback in _FALLBACKS.values():
        if Path(path).match(fallback.file) and not fallback.manifests(""):
            return ManagedFile(path, JsonHooks(repair=False), records)
    return None


def path_in(home: str, agent: str) -> str:
    return os.path.join(home, *_FALLBACKS[agent].file.split("/"))
