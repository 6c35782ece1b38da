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
    from collections.abc import Iterable, Iterator

    from agentclient.engine.history.commit import LastCommit
    from agentclient.engine.scripts.finder import Search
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
        self._commits: dict[str, LastCommit] = {}
        self._real: dict[str, str] = {}
        # Whether the OS kept this process from something that it looked for.
        self.refused = False
        if self.cwd and not self.roots:
            # Only Cursor names its workspace. Elsewhere it is the repository, or else the folder.
            top = self.work_tree(self.cwd) or self.cwd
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

    def script_search(self) -> Search:
        from agentclient.engine.scripts.finder import Search

        return Search(self)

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

    def entries(self, folder: str) -> Iterator[tuple[str, str]]:
        try:
            with os.scandir(self.local(folder)) as entries:
                for entry in entries:
                    if entry.is_dir(follow_symlinks=False):
                        yield entry.name, "folder"
                    else:
                        yield (
                            entry.name,
                            "file" if entry.is_file(follow_symlinks=False) else "other",
                        )
        except (OSError, ValueError) as error:
            self._note_refusal(error)

    def size(self, path: str) -> int:
        try:
            return os.stat(self.local(path)).st_size
        except (OSError, ValueError):
            return 0

    def read(self, path: str, limit: int) -> str | None:
        data = self.read_bytes(path, limit)
        return None if data is None else data.decode(errors="replace").removeprefix("\ufeff")

    def read_bytes(self, path: str, limit: int) -> bytes | None:
        if not self.local(path):
            return None
        try:
            return files.read(self.local(path), limit) or b""
        except (OSError, ValueError, LimitError) as error:
            self._note_refusal(error)
            return None

    def opening(self, path: str, count: int) -> bytes:
        if not stat.S_ISREG(self._mode(path)):
            return b""
        try:
            with open(self.local(path), "rb") as file:
                return file.read(count)
        except OSError:
            return b""

    def last_commit(self, path: str) -> LastCommit | None:
        top = self.work_tree(path.rpartition("/")[0])
        if top and top not in self._commits:
            from agentclient.engine.git import git_dirs
            from agentclient.engine.history.commit import LastCommit

            git_dir, common = map(self.local, git_dirs(top, self))
            if git_dir and common:
                folds = self.os != "linux"
                self._commits[top] = LastCommit(top, git_dir, common, ignores_case=folds)
        return self._commits.get(top)

    def repository(self, path: str) -> Repository | None:
        top = self.work_tree(path)
        if not top and (root := self.root_of(path)) and self._is_permission_denied(f"{root}/.git"):
            top = root  # It may be a repository, and so is one that is in doubt.
        if top and top not in self._repositories:
            from agentclient.engine import git

            self._repositories[top] = git.read_repository(top, self)
        return self._repositories.get(top)

    def repositories_seen(self) -> list[Repository]:
        return [*self._repositories.values()]

    def links_seen(self) -> dict[str, str]:
        """Where each path that has been followed leads, if that is elsewhere."""
        return {path: real for path, real in self._real.items() if path != real}

    def doubts(self) -> list[str]:
        return [it.doubt for it in self._repositories.values() if it.doubt]

    def work_tree(self, path: str) -> str:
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
