"""What a user's helper does in their home, and in each of their workspaces."""

import contextlib
import errno
import os
import sys
import threading
from collections.abc import Iterator
from functools import partial
from typing import Literal

from agentclient.agents.cursor.hooks_file import CursorHooks
from agentclient.agents.obstacles import Obstacle
from agentclient.agents.settings import layout_of
from agentclient.errors import ClientError
from agentclient.hook_files import managed
from agentclient.hook_files.formats import Entries
from agentclient.hook_files.managed import ManagedFile
from agentclient.install import foreign_hooks
from agentclient.install.survey import Survey
from agentclient.install.users import (
    extra_files,
    fallback_file,
    home_setup,
    projects,
    silent_sessions,
)
from agentclient.install.users.fallback_file import FallbackFile
from agentclient.install.users.messages import FileResult, HelperReply, HelperRequest, Layer

HOOKS_FILE = os.path.join(".cursor", "hooks.json")
_NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL)

# By git folder. Checks can overlap, and the workspaces of one repository share files.
_repository_locks: dict[str, threading.Lock] = {}


class FolderCheck:
    """Writes and inspects the files of one home or workspace.

    A home is checked at every round. A workspace's result holds for an hour, or until a watched
    path changes.
    """

    def __init__(self, request: HelperRequest, helper_dir: str, written_before: list[str]) -> None:
        self.request = request
        self.reply = HelperReply()
        self.stamps: dict[str, str] = {}
        self.kept: list[str] = []  # the files that are to hold our entries
        self._helper_dir = helper_dir
        self._written_before = (
            written_before  # the files that were last left as this same request wants them
        )
        self._format = CursorHooks(repair=False, extra_events=request.extra_events)

    def watch(self, path: str) -> None:
        """Check the folder again when this path changes."""
        self.stamps.setdefault(path, managed.stamp(path))

    def home(self, home: str) -> None:
        _check_readable(home)
        if not os.path.isdir(home):
            return
        if self.request.writes_home:
            self._user_file(os.path.join(home, HOOKS_FILE))
        extra_files.update(self._helper_dir, home, self.request.agents, self._stay_in_home)
        for agent, wired in self.request.agents.items():
            if wired.fallback and Survey(self.request.machine, agent, home).needs_fallback:
                self._fallback_file(agent, wired.fallback)
            self._report(Survey(self.request.machine, agent, home))
            if wired.since and (silent := self._silent_session(agent, wired.since)):
                self.reply.found.append(agent)
                self.reply.obstacles.append(Obstacle("silent", "user", silent, agent))
        setup = home_setup.writer(self.request, self._helper_dir, self._stay_in_home)
        self.reply.setup = setup.update(
            self.request.setup, partial(home_setup.load_work, self.request)
        )
        for agent, install_paths in self.request.install_paths.items():
            paths = (os.path.join(home, *path.split("/")) for path in install_paths)
            if any(os.path.lexists(path) and not setup.is_only_ours(path) for path in paths):
                self.reply.found.append(agent)

    def workspace(self, workspace: str) -> None:
        _check_readable(workspace)
        found = projects.find(workspace, self.request.home)
        for path in found[0].repository.sources if found else [os.path.join(workspace, ".git")]:
            self.watch(path)
        for project in found:
            _check_readable(project.common_dir)
            if project.folder != os.path.realpath(self.request.home or os.devnull):
                self._project_file(project)
        tops = {project.folder for project in found} or {os.path.realpath(workspace)}
        for folder in sorted(tops - {os.path.realpath(self.request.home or os.devnull)}):
            for agent in self.request.agents:
                self._survey_workspace(agent, folder)

    def withdraw_setup(self, _: str) -> None:
        setup = home_setup.writer(self.request, self._helper_dir, self._stay_in_home)
        self.reply.setup = setup.withdraw()

    def restore_fallback_file(self, path: str) -> None:
        with self._reporting("user", path, survey=False):
            FallbackFile(path, records_dir(self._helper_dir, "standby")).restore()

    def restore_user_file(self, path: str) -> None:
        with self._reporting("user", path, survey=False) as file:
            file.restore()

    def restore_project_file(self, path: str) -> None:
        _check_readable(os.path.dirname(path))
        project = projects.owning(path)
        with (
            _lock(project.common_dir if project else path),
            self._reporting("project", path, survey=False) as file,
        ):
            projects.restore(project, file)

    def _report(self, survey: Survey) -> None:
        self.reply.foreign_hooks += survey.foreign_hooks()
        self.reply.obstacles += survey.obstacles()

    def _survey_workspace(self, agent: str, folder: str) -> None:
        paths = layout_of(agent).project_files(folder)
        for path in paths:
            self.watch(path)
        if any(map(os.path.exists, paths)):
            survey = Survey(self.request.machine, agent, self.request.home, folder)
            for source in survey.sources:  # What its settings do depends on the others.
                self.watch(source.path)
            self._report(survey)

    def _fallback_file(self, agent: str, entries: Entries) -> None:
        self.kept.append(path := fallback_file.path_in(self.request.home, agent))
        try:
            self._stay_in_home(path)
            FallbackFile(path, records_dir(self._helper_dir, "standby")).write(entries)
        except (ClientError, OSError) as error:
            self.reply.obstacles.append(Obstacle("standby-unwritable", "user", str(error), agent))

    def _silent_session(self, agent: str, since: float) -> str:
        transcript = silent_sessions.latest(self.request.home, layout_of(agent).transcripts, since)
        note = os.path.join(self._helper_dir, f"heard-{agent}.json")
        is_silent = transcript and silent_sessions.is_silent(self.request.machine, transcript, note)
        return transcript.path if transcript and is_silent else ""

    def _stay_in_home(self, path: str) -> None:
        home = os.path.join(os.path.realpath(self.request.home), "")
        if _is_root() and not os.path.realpath(path).startswith(home):
            raise projects.LeftAloneError(path, "links out of a home that root owns")

    def _user_file(self, path: str) -> None:
        _check_readable(os.path.dirname(os.path.realpath(path)))
        with self._reporting("user", path) as file:
            if self.request.user:
                self.kept.append(path)
                self._stay_in_home(path)
                repaired = file.write(self.request.user).changed and path in self._written_before
                self.reply.results.append(FileResult("user", path, "written", repaired=repaired))

    def _project_file(self, project: projects.Project) -> None:
        with _lock(project.common_dir), self._reporting("project", project.file) as file:
            if entries := project.entries(self.request.project):
                self.kept.append(file.path)
                if _is_root() and os.stat(project.folder).st_uid != 0:
                    raise projects.LeftAloneError(file.path, "is in another user's folder")
                project.write(file, entries)
                for path in project.git_ignore.paths:
                    self.watch(path)
                self.reply.results.append(FileResult("project", file.path, "written"))

    @contextlib.contextmanager
    def _reporting(self, layer: Layer, path: str, *, survey: bool = True) -> Iterator[ManagedFile]:
        file = ManagedFile(path, self._format, records_dir(self._helper_dir, layer))
        results = self.reply.results
        try:
            yield file
        except projects.LeftAloneError as error:
            results.append(FileResult(layer, path, "skipped", error.cause, str(error)))
        except ClientError as error:
            advice = f"{error}. The file was left alone: mend it, and its hooks will be written."
            results.append(FileResult(layer, path, "skipped", "is broken", advice))
        except OSError as error:
            warning = f"{path} could not be written: {error.strerror}"
            results.append(FileResult(layer, path, "failed", "could not be written", warning))
            self.stamps[path] = managed.STALE
        self.stamps.setdefault(path, file.stamp())
        if survey:
            self.reply.foreign_hooks += foreign_hooks.describe("cursor", layer, file.entries())


def records_dir(helper_dir: str, layer: Layer | Literal["standby"]) -> str:
    return os.path.join(helper_dir, layer)


def _check_readable(folder: str) -> None:
    """Raise OSError if the folder is there but cannot be read, lest it be taken for empty."""
    try:
        os.scandir(folder).close()
    except OSError as error:
        if error.errno not in _NO_FOLDER:
            raise


def _lock(common_dir: str) -> threading.Lock:
    return _repository_locks.setdefault(common_dir, threading.Lock())


def _is_root() -> bool:
    """Whether the helper runs as root, as it does for a home that root owns under `--root`."""
    return sys.platform != "win32" and os.geteuid() == 0
