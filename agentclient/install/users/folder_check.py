"""What a user's helper does in their home, and in each of their workspaces."""

import contextlib
import errno
import os
import sys
import threading
from collections.abc import Iterator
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
from agentclient.install.users import fallback_file, projects, silent_sessions
from agentclient.install.users.fallback_file import StandbyFile
from agentclient.install.users.messages import Layer, Order, Receipt, Result

HOOKS_FILE = os.path.join(".cursor", "hooks.json")
_NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL)

# By git folder. Visits can overlap, and the workspaces of one repository share files.
_repository_locks: dict[str, threading.Lock] = {}


class Visit:
    """One look at one folder.

    A home is visited at every round. A workspace's receipt stands for an hour, or until a watched
    path changes.
    """

    def __init__(self, order: Order, desk: str, settled: list[str]) -> None:
        self.order = order
        self.receipt = Receipt()
        self.stamps: dict[str, str] = {}
        self.kept: list[str] = []  # the files that are to hold our entries
        self._desk = desk
        self._settled = settled  # the files that were last left as this same order wants them
        self._form = CursorHooks(repair=False, extra_events=order.extra_events)

    def watch(self, path: str) -> None:
        """Visit again when this changes."""
        self.stamps.setdefault(path, managed.stamp(path))

    def home(self, home: str) -> None:
        _check_readable(home)
        if not os.path.isdir(home):
            return
        for agent, signs in self.order.signs.items():
            if any(os.path.lexists(os.path.join(home, sign)) for sign in signs):
                self.receipt.found.append(agent)
        if self.order.writes_home:
            self._user_file(os.path.join(home, HOOKS_FILE))
        for agent, wired in self.order.agents.items():
            if wired.standby and Survey(self.order.machine, agent, home).needs_standby:
                self._standby_file(agent, wired.standby)
            self._report(Survey(self.order.machine, agent, home))
            if wired.since and (silent := self._silent_session(agent, wired.since)):
                self.receipt.found.append(agent)
                self.receipt.obstacles.append(Obstacle("silent", "user", silent, agent))

    def workspace(self, workspace: str) -> None:
        _check_readable(workspace)
        found = projects.at(workspace, self.order.home)
        for path in found[0].repository.sources if found else [os.path.join(workspace, ".git")]:
            self.watch(path)
        for project in found:
            _check_readable(project.common_dir)
            if project.folder != os.path.realpath(self.order.home or os.devnull):
                self._project_file(project)
        tops = {project.folder for project in found} or {os.path.realpath(workspace)}
        for folder in sorted(tops - {os.path.realpath(self.order.home or os.devnull)}):
            for agent in self.order.agents:
                self._survey_workspace(agent, folder)

    def leave_standby_file(self, path: str) -> None:
        with self._reporting("user", path, survey=False):
            StandbyFile(path, records_on(self._desk, "standby")).release()

    def leave_user_file(self, path: str) -> None:
        with self._reporting("user", path, survey=False) as file:
            file.release()

    def leave_project_file(self, path: str) -> None:
        _check_readable(os.path.dirname(path))
        project = projects.holding(path)
        with (
            _lock(project.common_dir if project else path),
            self._reporting("project", path, survey=False) as file,
        ):
            projects.release(project, file)

    def _report(self, survey: Survey) -> None:
        self.receipt.foreign_hooks += survey.foreign_hooks()
        self.receipt.obstacles += survey.obstacles()

    def _survey_workspace(self, agent: str, folder: str) -> None:
        paths = layout_of(agent).project_files(folder)
        for path in paths:
            self.watch(path)
        if any(map(os.path.exists, paths)):
            survey = Survey(self.order.machine, agent, self.order.home, folder)
            for source in survey.sources:  # What its settings do depends on the others.
                self.watch(source.path)
            self._report(survey)

    def _standby_file(self, agent: str, entries: Entries) -> None:
        self.kept.append(path := fallback_file.path_in(self.order.home, agent))
        try:
            self._stay_in_home(path)
            StandbyFile(path, records_on(self._desk, "standby")).write(entries)
        except (ClientError, OSError) as error:
            self.receipt.obstacles.append(Obstacle("standby-unwritable", "user", str(error), agent))

    def _silent_session(self, agent: str, since: float) -> str:
        transcript = silent_sessions.latest(self.order.home, layout_of(agent).transcripts, since)
        note = os.path.join(self._desk, f"heard-{agent}.json")
        is_silent = transcript and silent_sessions.is_silent(self.order.machine, transcript, note)
        return transcript.path if transcript and is_silent else ""

    def _stay_in_home(self, path: str) -> None:
        home = os.path.join(os.path.realpath(self.order.home), "")
        if _is_root() and not os.path.realpath(path).startswith(home):
            raise projects.LeftAloneError(path, "links out of a home that root owns")

    def _user_file(self, path: str) -> None:
        _check_readable(os.path.dirname(os.path.realpath(path)))
        with self._reporting("user", path) as file:
            if self.order.user:
                self.kept.append(path)
                self._stay_in_home(path)
                repaired = file.write(self.order.user).changed and path in self._settled
                self.receipt.results.append(Result("user", path, "written", repaired=repaired))

    def _project_file(self, project: projects.Project) -> None:
        with _lock(project.common_dir), self._reporting("project", project.file) as file:
            if entries := project.entries(self.order.project):
                self.kept.append(file.path)
                if _is_root() and os.stat(project.folder).st_uid != 0:
                    raise projects.LeftAloneError(file.path, "is in another user's folder")
                project.write(file, entries)
                for path in project.hiding.paths:
                    self.watch(path)
                self.receipt.results.append(Result("project", file.path, "written"))

    @contextlib.contextmanager
    def _reporting(self, layer: Layer, path: str, *, survey: bool = True) -> Iterator[ManagedFile]:
        file = ManagedFile(path, self._form, records_on(self._desk, layer))
        results = self.receipt.results
        try:
            yield file
        except projects.LeftAloneError as error:
            results.append(Result(layer, path, "skipped", error.cause, str(error)))
        except ClientError as error:
            advice = f"{error}. The file was left alone: mend it, and its hooks will be written."
            results.append(Result(layer, path, "skipped", "is broken", advice))
        except OSError as error:
            warning = f"{path} could not be written: {error.strerror}"
            results.append(Result(layer, path, "failed", "could not be written", warning))
            self.stamps[path] = managed.STALE
        self.stamps.setdefault(path, file.stamp())
        if survey:
            self.receipt.foreign_hooks += foreign_hooks.describe("cursor", layer, file.entries())


def records_on(desk: str, layer: Layer | Literal["standby"]) -> str:
    return os.path.join(desk, layer)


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
    """Under `--root`, an account can be root's own, and then has no lesser rights to take on."""
    return sys.platform != "win32" and os.geteuid() == 0
