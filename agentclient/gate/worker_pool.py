"""The service's side of the warm workers: a socket for each user, and a worker once it is called.

The sockets lie in a folder that only the service can change, and each is open to its user alone.
"""

import contextlib
import os
import select
import socket
import subprocess
import sys
import threading
import time

from agentclient import files
from agentclient.install.accounts import accounts
from agentclient.install.users.helper_start import python_command
from agentclient.machine import Machine

assert sys.platform != "win32"

import pwd  # noqa: E402

IDLE_SECONDS = 600
TICK = 2.0
_LOOK_FOR_USERS_EVERY = 60
_RETRY_AFTER_CRASH = 60


class _UserSocket:
    """One user's socket, and the worker that answers on it just now."""

    def __init__(self, folder: str, uid: int) -> None:
        self.uid = uid
        self.worker: subprocess.Popen[bytes] | None = None
        self.unanswered = 0  # ticks in a row at which a caller was waiting
        self._path = os.path.join(folder, f"{uid}.sock")
        self.listener = socket.socket(socket.AF_UNIX)
        files.remove(self._path)
        with contextlib.chdir(folder):  # A socket's path may be only about 100 bytes long.
            self.listener.bind(os.path.basename(self._path))
        os.chmod(self._path, 0o600)
        os.chown(self._path, uid, -1)
        self.listener.listen(128)

    def fileno(self) -> int:
        """What to watch: it is readable when a hook calls with no worker, or the worker ends."""
        return (
            self.worker.stdout if self.worker and self.worker.stdout else self.listener
        ).fileno()

    def end_worker(self) -> int:
        """End the worker, and return its exit code."""
        worker, self.worker, self.unanswered = self.worker, None, 0
        if worker is None:
            return 0
        with contextlib.suppress(subprocess.TimeoutExpired):
            worker.communicate(timeout=1.5)
        worker.kill()
        worker.communicate()
        return worker.returncode

    def close(self) -> None:
        files.remove(self._path)
        self.listener.close()
        self.end_worker()


class WorkerPool:
    def __init__(self, machine: Machine, idle_seconds: float = IDLE_SECONDS) -> None:
        self._machine = machine
        self._idle_seconds = idle_seconds
        self._sockets: dict[int, _UserSocket] = {}
        self._retry_at: dict[int, float] = {}

    def run(self, stopping: threading.Event) -> None:
        looked = ticked = float("-inf")
        try:
            while not stopping.is_set():
                if time.monotonic() - looked > _LOOK_FOR_USERS_EVERY:
                    looked = time.monotonic()
                    self._open_sockets()
                for user_socket in select.select([*self._sockets.values()], [], [], TICK)[0]:
                    self._start_or_reap(user_socket)
                if time.monotonic() - ticked >= TICK:
                    ticked = time.monotonic()
                    self._end_hung_workers()
        finally:
            for user_socket in self._sockets.values():
                user_socket.close()

    def _open_sockets(self) -> None:
        folder = self._machine.state("workers")
        with contextlib.suppress(OSError):  # Hooks answer without a worker too.
            files.make_dirs(folder)
            for uid in self._users() - self._sockets.keys():
                if time.monotonic() >= self._retry_at.get(uid, 0):
                    self._sockets[uid] = _UserSocket(folder, uid)

    def _users(self) -> set[int]:
        if os.geteuid() != 0:
            return {os.geteuid()}
        # A spool gives away an account that the system does not list.
        spools = os.scandir(self._machine.spool_dir)
        callers = {entry.stat(follow_symlinks=False).st_uid for entry in spools}
        return {0, *callers, *(account.uid for account in accounts(self._machine))}

    def _start_or_reap(self, user_socket: _UserSocket) -> None:
        try:
            if user_socket.worker is None:
                user_socket.worker = self._start(user_socket)
            elif user_socket.end_worker() > 0:
                self._back_off(user_socket)
        except (OSError, KeyError):
            self._back_off(user_socket)

    def _back_off(self, user_socket: _UserSocket) -> None:
        """Close the user's socket for a while.

        Otherwise a worker that cannot start is started again for as long as its caller waits.
        """
        self._sockets.pop(user_socket.uid).close()
        self._retry_at[user_socket.uid] = time.monotonic() + _RETRY_AFTER_CRASH

    def _start(self, user_socket: _UserSocket) -> subprocess.Popen[bytes]:
        machine, descriptor = self._machine, user_socket.listener.fileno()
        arguments = (str(descriptor), machine.root, machine.home, str(self._idle_seconds))
        user = pwd.getpwuid(user_socket.uid) if user_socket.uid != os.geteuid() else None
        return subprocess.Popen(
            python_command("agentclient.gate.worker", *arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            pass_fds=[descriptor],
            cwd="/",
            env={},
            user=user.pw_uid if user else None,
            group=user.pw_gid if user else None,
            # macOS takes no more than 16.
            extra_groups=os.getgrouplist(user.pw_name, user.pw_gid)[:16] if user else None,
        )

    def _end_hung_workers(self) -> None:
        for user_socket in self._sockets.values():
            waiting = user_socket.worker and select.select([user_socket.listener], [], [], 0)[0]
            user_socket.unanswered = user_socket.unanswered + 1 if waiting else 0
            if user_socket.worker and user_socket.unanswered > 1:
                user_socket.worker.kill()
