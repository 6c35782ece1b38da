"""A place whose files can be looked at."""

from __future__ import annotations

import os
import stat

from agentclient import files
from agentclient.engine.place import Place, Repository
from agentclient.errors import LimitError
from agentclient.shell import UNKNOWN, paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from agentclient.machine import Machine

_MAX_PATH = 4096
_MAX_NAMES = 5_000


class DiskPlace(Place):
    """A place on the real disk. It lives for one call, and caches what it sees for that long."""

    def __init__(
        self, machine: Machine, home: str, cwd: str = "", roots: Iterable[str] = ()
    ) -> None:
        super().__init__(machine.os, home, cwd, roots)
        self._machine = machine
        self._work_trees: dict[str, str] = {}
        self._repositories: dict[str, Repository] = {}
        self._real: dict[str, str] = {}
        # Whether the OS kept this process from something that it looked for.
        self.refused = False
        if self.cwd and not self.roots:
            # Only Cursor names its workspace. Elsewhere it is the repository, or else the folder.
            top = self._work_tree(self.cwd) or self.cwd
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

    def system_path(self, device_path: str) -> str:
        # Under a scratch root, the system's files lie in that root.
        machine = self._machine
        return paths.resolve(machine.command_path(machine.local(device_path)), "", self.os)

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
            self._note_refusal(error)
            real = os.path.realpath(local)
        return paths.resolve(
            real if local == path else self._machine.command_path(real), "", self.os
        )

    def exists(self, path: str) -> bool:
        return self._mode(path) != 0

    def is_dir(self, path: str) -> bool:
        return stat.S_ISDIR(self._mode(path))

    def _mode(self, path: str) -> int:
        try:
            return os.stat(self.local(path)).st_mode
        except (OSError, ValueError) as error:
            self._note_refusal(error)
            return 0

    def names_in(self, folder: str) -> list[str]:
        try:
            with os.scandir(self.local(folder)) as entries:
                return [entry.name for entry, _ in zip(entries, range(_MAX_NAMES), strict=False)]
        except (OSError, ValueError) as error:
            self._note_refusal(error)
            return []

    def read(self, path: str, limit: int) -> str | None:
        if not self.local(path):
            return None
        try:
            data = files.read(self.local(path), limit) or b""
        except (OSError, ValueError, LimitError) as error:
            self._note_refusal(error)
            return None
        return data.decode(errors="replace").removeprefix("\ufeff")

    def repository(self, path: str) -> Repository | None:
        top = self._work_tree(path)
        if not top and (root := self.root_of(path)) and self._is_permission_denied(f"{root}/.git"):
            top = root  # It may be a repository, and so is one that is in doubt.
        if top and top not in self._repositories:
            from agentclient.engine import git

            self._repositories[top] = git.read_repository(top, self)
        return self._repositories.get(top)

    def doubts(self) -> list[str]:
        return [it.doubt for it in self._repositories.values() if it.doubt]

    def _work_tree(self, path: str) -> str:
        """The work tree that holds the path, or nothing."""
        if not self.local(path):
            return ""
        folder, visited = self.real(path), []
        while folder and folder not in self._work_trees:
            if self._is_work_tree(folder):
                self._work_trees[folder] = folder
            else:
                visited.append(folder)
                folder = folder.rpartition("/")[0]
        top = self._work_trees.get(folder, "")
        self._work_trees.update(dict.fromkeys(visited, top))
        return top

    def _is_work_tree(self, folder: str) -> bool:
        """Whether the folder is a work tree's top. Git passes over a mere folder named `.git`."""
        mode, head = self._mode(f"{folder}/.git"), f"{folder}/.git/HEAD"
        if not stat.S_ISDIR(mode):
            return mode != 0
        return (
            self.exists(head)
            or self.exists(f"{folder}/.git/config")
            or self._is_permission_denied(head)
        )

    def _is_permission_denied(self, path: str) -> bool:
        """Whether the OS refuses to say if something is there."""
        try:
            os.stat(self.local(path))
        except (OSError, ValueError) as error:
            return isinstance(error, PermissionError)
        return False

    def _note_refusal(self, error: Exception) -> None:
        self.refused |= isinstance(error, PermissionError)
