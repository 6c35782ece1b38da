"""A place whose files can be looked at."""

from __future__ import annotations

import os
import stat

from agentclient import files
from agentclient.engine.place import Place, Repository
from agentclient.errors import LimitError
from agentclient.shell import paths
from agentclient.shell.commands import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from agentclient.machine import Machine

_MAX_PATH = 4096
_MAX_NAMES = 5_000
_MAX_GIT_FILE = 1024 * 1024


class DiskPlace(Place):
    """Lives for one call, and remembers what it saw for that long."""

    def __init__(
        self, machine: Machine, home: str, cwd: str = "", roots: Iterable[str] = ()
    ) -> None:
        super().__init__(machine.os, home, cwd, roots)
        self._machine = machine
        self._repositories: dict[str, Repository | None] = {}
        self._real: dict[str, str] = {}
        # Whether the OS kept this process from something that it looked for.
        self.refused = False
        if self.cwd and not self.roots:
            # Only Cursor names its workspace. Elsewhere it is the repository, or else the folder.
            repository = self.repository(self.cwd)
            top = repository.top if repository else self.cwd
            if not self.within(self.home or "/", top):
                self.roots = [top]

    def local(self, path: str) -> str:
        """What this process opens for a path. Empty if no file can have that name."""
        if not path or UNKNOWN in path or len(path) > _MAX_PATH:
            return ""
        # Looking at a share would touch the network, and hand it the user's credentials.
        if path.startswith("//") and not self.root_of(path):
            return ""
        machine = self._machine
        return path if machine.native or path.startswith(machine.root) else machine.local(path)

    def real(self, path: str) -> str:
        if path not in self._real:
            self._real[path] = self._follow(path)
        return self._real[path]

    def _follow(self, path: str) -> str:
        local = self.local(path)
        if not local:
            return path
        try:
            real = os.path.realpath(local, strict=True)
        except ValueError:
            return path
        except OSError as error:
            self._note(error)
            real = os.path.realpath(local)
        return paths.resolve(real if local == path else self._machine.spelt(real), "", self.os)

    def exists(self, path: str) -> bool:
        return self._mode(path) != 0

    def is_dir(self, path: str) -> bool:
        return stat.S_ISDIR(self._mode(path))

    def _mode(self, path: str) -> int:
        try:
            return os.stat(self.local(path)).st_mode
        except (OSError, ValueError) as error:
            self._note(error)
            return 0

    def names_in(self, folder: str) -> list[str]:
        try:
            with os.scandir(self.local(folder)) as entries:
                return [entry.name for entry, _ in zip(entries, range(_MAX_NAMES), strict=False)]
        except (OSError, ValueError) as error:
            self._note(error)
            return []

    def read(self, path: str) -> str:
        """A small text file, or nothing."""
        try:
            data = files.read(self.local(path), _MAX_GIT_FILE) or b""
        except (OSError, ValueError, LimitError) as error:
            self._note(error)
            return ""
        return data.decode(errors="replace").removeprefix("\ufeff")

    def repository(self, path: str) -> Repository | None:
        if not self.local(path):
            return None
        folder, visited = self.real(path), []
        while folder and folder not in self._repositories:
            if self.exists(f"{folder}/.git"):
                from agentclient.engine import git

                self._repositories[folder] = git.read_repository(folder, self)
            else:
                visited.append(folder)
                folder = folder.rpartition("/")[0]
        found = self._repositories.get(folder)
        self._repositories.update(dict.fromkeys(visited, found))
        return found

    def _note(self, error: Exception) -> None:
        self.refused |= isinstance(error, PermissionError)
