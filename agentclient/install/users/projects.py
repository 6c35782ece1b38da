"""Where a workspace's project file goes, and whether it is ours to write."""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from agentclient.engine import scope
from agentclient.engine.disk import DiskPlace
from agentclient.engine.git import git_dirs
from agentclient.engine.place import Repository
from agentclient.errors import ClientError
from agentclient.hook_files.formats import MARK, Entries, FileEntry
from agentclient.hook_files.managed import ManagedFile
from agentclient.install.users import git_index
from agentclient.install.users.git_ignore import GitIgnore, remove_ignore_file
from agentclient.install.users.messages import ProjectEntry
from agentclient.machine import Machine
from agentclient.shell import paths

# Starts the mark of an entry that `project apply` wrote, which is the repository's from then on.
COMMITTED = "committed:"


class LeftAloneError(ClientError):
    def __init__(self, path: str, cause: str, advice: str = "") -> None:
        super().__init__(f"{path} {cause}, so it was left alone. {advice}".strip())
        self.cause = cause


class Project(NamedTuple):
    folder: str
    top: str  # of its work tree
    git_dir: str
    common_dir: str
    repository: Repository

    @property
    def file(self) -> str:
        return os.path.join(self.folder, ".cursor", "hooks.json")

    @property
    def git_ignore(self) -> GitIgnore:
        return GitIgnore(self.file, self.top, self.git_dir, self.common_dir)

    @property
    def remotes(self) -> list[str]:
        return [url for urls in self.repository.urls.values() for url in urls]

    def matches(self, repos: list[str], except_repos: list[str]) -> bool:
        return scope.selects_repository(repos, except_repos, self.repository)

    def entries(self, offered: Iterable[ProjectEntry]) -> Entries:
        chosen: dict[str, list[dict[str, Any]]] = {}
        for entry in offered:
            if self.matches(entry.repos, entry.except_repos):
                chosen.setdefault(entry.event, []).append(entry.value)
        return chosen

    def write(self, file: ManagedFile, entries: Entries) -> None:
        """Write the entries, and hide a new file from git. Raises if the file is not ours."""
        if refusal := self._refusal(file):
            self.restore(file)
            raise refusal
        file.write(entries)
        if file.is_new:
            self.git_ignore.hide()

    def restore(self, file: ManagedFile) -> None:
        if file.is_managed:
            refusal = self._refusal(file)
            self.git_ignore.show()
            file.forget() if refusal else file.restore()

    def _refusal(self, file: ManagedFile) -> LeftAloneError | None:
        """Why the file is not ours. Raises where that cannot be told, so that nothing changes."""
        if os.path.realpath(self.file) != self.file:
            return LeftAloneError(self.file, "is reached through a link, which Cursor refuses")
        advice = "`policyhub-agent project apply` writes the current hooks in a form to commit."
        tracked = git_index.is_tracked(self.git_dir, os.path.relpath(self.file, self.top))
        if tracked is None:
            raise LeftAloneError(self.file, "may be tracked, as git's index is unreadable", advice)
        if tracked:
            return LeftAloneError(self.file, "is tracked by git", advice)
        if is_committed_form(file.entries()):
            return LeftAloneError(self.file, "waits to be committed")
        return None


def find(workspace: str, home: str = "") -> list[Project]:
    """The folders that get a project file for this workspace.

    Those are the repository's top and, as Cursor reads only the folder that it has open, that one.
    """
    host = Machine()
    folder = os.path.realpath(workspace)
    # A place keeps off any Windows share but that of its workspace.
    share = os.path.splitdrive(folder)[0]
    place = DiskPlace(host, home, workspace, [share] if share.startswith("\\\\") else [])
    repository = place.repository(paths.resolve(folder, "", host.os))
    if repository is None or not os.path.isdir(folder):
        return []
    top = os.path.realpath(repository.top)
    git_dir, common = git_dirs(repository.top, place)
    return [
        Project(each, top, git_dir, common, repository) for each in dict.fromkeys([top, folder])
    ]


def owning(file: str) -> Project | None:
    """The project that this is the file of, if its repository is still there."""
    found = find(os.path.dirname(os.path.dirname(file)))
    return found[-1] if found and found[-1].file == file else None


def restore(project: Project | None, file: ManagedFile) -> None:
    """Take our entries out of a project's file, or out of one whose repository is gone."""
    if project:
        project.restore(file)
    else:
        remove_ignore_file(file.path)
        file.restore()


def is_committed_form(entries: Iterable[FileEntry]) -> bool:
    return any(found.ours and str(found.entry[MARK]).startswith(COMMITTED) for found in entries)
