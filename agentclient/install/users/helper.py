"""The helper: a process that writes and inspects one user's files, with that user's rights.

A link therefore gains nothing. It checks the home and each workspace in a thread of its own, since
any of them may hang.
"""

import contextlib
import errno
import hashlib
import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import msgspec

from agentclient import files, state_files
from agentclient.agents import registry
from agentclient.agents.settings import layout_of
from agentclient.agents.tools import places_of
from agentclient.errors import ClientError
from agentclient.hook_files import managed
from agentclient.hook_files.restore_records import managed_paths
from agentclient.install.agent_setup import writing
from agentclient.install.users import (
    deadlines,
    extra_files,
    helper_start,
    messages,
    user_process,
    user_tools,
)
from agentclient.install.users.folder_check import FolderCheck, records_dir
from agentclient.install.users.messages import (
    REPLY_FILE,
    HelperReply,
    HelperRequest,
    Layer,
    MissedFolder,
)
from agentclient.install.users.user_process import AsUser

if sys.platform == "win32":
    from agentclient.install.users import windows_helper_dir

RECHECK_AFTER = 3_600
_START_CHECKS_FOR = 30
# In a trial under --root, the runtime can be closed to the user.
_LATE_IMPORTS = (
    "agentclient.engine.git",
    "dulwich.index",
    "plistlib",
    "msvcrt" if sys.platform == "win32" else "fcntl",
    *(f"encodings.utf_{form}" for form in ("8_sig", "16", "16_le", "16_be", "32")),
)


class _Task(NamedTuple):
    """One folder to check, or one file to restore."""

    layer: Layer
    path: str
    run: Callable[[FolderCheck, str], None]

    @property
    def name(self) -> str:
        return hashlib.sha256(ascii((self.layer, self.path)).encode()).hexdigest()[:32]


class _LastCheck(msgspec.Struct, kw_only=True):
    """The result of the last check of a folder."""

    request_digest: str = msgspec.field(default="", name="order")
    time: int = 0  # from which it holds; 0 for a home, which is always checked
    stamps: dict[str, str] = {}
    kept: list[str] = []
    reply: HelperReply = msgspec.field(default_factory=HelperReply, name="receipt")


class _FolderChecks:
    """Runs the checks that one request calls for, and merges their replies."""

    def __init__(self, request: HelperRequest, helper_dir: str, as_user: AsUser) -> None:
        self._request = request
        self._helper_dir = helper_dir
        self._as_user = as_user
        # One more workspace is no reason to check the others again.
        self._digest = msgspec.structs.replace(request, workspaces=[]).digest
        self._start_by = time.monotonic() + _START_CHECKS_FOR
        self._checks_file = os.path.join(helper_dir, "visits.json")
        self._last: dict[str, _LastCheck] = {}
        with contextlib.suppress(OSError):
            self._last = state_files.load(self._checks_file, dict[str, _LastCheck]) or {}

    def run(self) -> HelperReply:
        request = self._request
        tasks = [_Task("user", request.home, FolderCheck.home)] if request.home else []
        tasks += [_Task("project", folder, FolderCheck.workspace) for folder in request.workspaces]
        checks = self._check_all(tasks)
        kept = {path for check in checks.values() for path in check.kept}
        restored = self._check_all(
            [task for task in self._restore_tasks() if task.path not in kept]
        )
        if not request.home and os.path.exists(record := writing.record_file(self._helper_dir)):
            # Last, since it removes the folders that it shares with the hook files.
            restored |= self._check_all([_Task("user", record, FolderCheck.withdraw_setup)])
        reply = messages.merge_replies(
            request, [check.reply for check in (*checks.values(), *restored.values())]
        )
        reply.tools = user_tools.collect(
            request, reply, self._helper_dir, self._as_user, self._start_by
        )
        for result in (result for check in checks.values() for result in check.reply.results):
            result.repaired = False  # It is told once.
        with contextlib.suppress(OSError):  # On a full disk, every check is made afresh.
            state_files.save(self._checks_file, checks)
            state_files.save(os.path.join(self._helper_dir, REPLY_FILE), reply)
        return reply

    def _restore_tasks(self) -> Iterator[_Task]:
        """A task to restore each file that holds our entries."""
        for path in managed_paths(records_dir(self._helper_dir, "user")):
            yield _Task("user", path, FolderCheck.restore_user_file)
        for path in managed_paths(records_dir(self._helper_dir, "standby")):
            yield _Task("user", path, FolderCheck.restore_fallback_file)
        for path in managed_paths(records_dir(self._helper_dir, "project")):
            yield _Task("project", path, FolderCheck.restore_project_file)

    def _check_all(self, tasks: list[_Task]) -> dict[str, _LastCheck]:
        stuck = [task for task in tasks if self._is_stuck(task)]
        jobs = {task: partial(self._check, task) for task in tasks if task not in stuck}
        done, hanging = deadlines.run(jobs, self._start_by)
        for task in hanging:
            with contextlib.suppress(ClientError, OSError):
                files.Lock(self._stuck_file(task), wait=0).__enter__()
        checks = {}
        for task in tasks:
            hangs = task in stuck or task in hanging
            missed = MissedFolder(task.layer, task.path, "hangs" if hangs else "late")
            checks[task.name] = done.get(task) or self._missed(task, missed)
        return checks

    def _check(self, task: _Task) -> _LastCheck:
        last = self._last.get(task.name, _LastCheck())
        results = last.reply.results if last.request_digest == self._digest else []
        settled = [result.path for result in results if result.state == "written"]
        check = FolderCheck(self._request, self._helper_dir, settled)
        try:
            with self._as_user():
                if self._is_current(last):
                    return last
                task.run(check, task.path)
        except OSError as error:
            # macOS's privacy protection gives EPERM, where a mode or an access list gives EACCES.
            if self._request.os == "macos" and error.errno == errno.EPERM:
                return self._missed(task, MissedFolder(task.layer, task.path, "private"))
            return self._missed(task, MissedFolder(task.layer, task.path, "unreadable", str(error)))
        except Exception as error:  # Whatever one folder holds, the others are seen to.
            return self._missed(task, MissedFolder(task.layer, task.path, "error", repr(error)))
        return _LastCheck(
            request_digest=self._digest,
            time=int(time.time()) if task.layer == "project" else 0,
            stamps=check.stamps,
            kept=check.kept,
            reply=messages.merge_replies(self._request, [check.reply]),
        )

    def _is_current(self, check: _LastCheck) -> bool:
        """Whether the last check still holds, so that the folder need not be checked again."""
        recent = (
            check.request_digest == self._digest and abs(time.time() - check.time) < RECHECK_AFTER
        )
        return recent and all(managed.stamp(path) == was for path, was in check.stamps.items())

    def _missed(self, task: _Task, missed: MissedFolder) -> _LastCheck:
        """The result for a folder that could not be checked.

        Its files stay ours, and its agents still count as installed.
        """
        last = self._last.get(task.name, _LastCheck())
        return _LastCheck(
            kept=last.kept, reply=HelperReply(missed=[missed], found=last.reply.found)
        )

    def _is_stuck(self, task: _Task) -> bool:
        """Whether an earlier helper still hangs on this folder, so that a second need not."""
        with contextlib.suppress(OSError):
            if os.path.exists(self._stuck_file(task)):
                try:
                    with files.Lock(self._stuck_file(task), wait=0):
                        pass
                except ClientError:
                    return True
                files.remove(self._stuck_file(task))
        return False

    def _stuck_file(self, task: _Task) -> str:
        """The file that a helper keeps locked for as long as it hangs on this folder."""
        return os.path.join(self._helper_dir, "stuck", task.name)


def handle(
    request: HelperRequest, helper_dir: str, as_user: AsUser = contextlib.nullcontext
) -> HelperReply:
    with as_user(), files.Lock(os.path.join(helper_dir, "lock"), wait=deadlines.WAIT_SECONDS):
        if sys.platform == "win32":
            windows_helper_dir.migrate_former_dir(helper_dir)
        if not request.home:
            extra_files.withdraw(helper_dir)
        return _FolderChecks(request, helper_dir, as_user).run()


def _take_user_rights(*identity: str) -> AsUser:
    for module in _LATE_IMPORTS:
        importlib.import_module(module)
    for agent in registry.NAMES:
        layout_of(agent)
        places_of(agent)
    return user_process.take_rights(*identity)


def main(helper_dir: str, *identity: str) -> None:
    """Read a request on stdin, and print the reply. `identity` is a uid and a gid, or a SID.

    A helper that a hook starts finds its request in `helper_dir`, and leaves the reply there.
    """
    line = sys.stdin.buffer.readline() or files.read(
        os.path.join(helper_dir, helper_start.TAKEN_REQUEST), state_files.MAX_BYTES
    )
    request = msgspec.convert(json.loads(line or ""), HelperRequest)
    if identity and request.root and (request.setup or not request.home):
        importlib.import_module("tomlkit")  # As with the late imports, but it is slow to load.
    reply = handle(
        request, helper_dir, _take_user_rights(*identity) if identity else contextlib.nullcontext
    )
    sys.stdout.buffer.write(msgspec.json.encode(reply) + b"\n")
    sys.stdout.buffer.flush()
    os._exit(0)  # without waiting for a check that hangs
