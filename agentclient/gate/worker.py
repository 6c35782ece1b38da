"""The warm worker: one user's gate, kept loaded so that a hook need not import it.

The service starts it under that user's account, with the listening socket already open. It ends
when it is idle or outdated, when a call outlasts its deadline, or when the service closes its
standard input.
"""

from __future__ import annotations

import _signal as signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import _socket
import _thread
import os
import select
import sys
import time

from agentclient import worker_protocol as protocol
from agentclient.gate.gate import Gate, HookReply, HookRequest
from agentclient.machine import HOST_OS, Machine

assert sys.platform != "win32"

# Of processor time, so that a worker which is stopped, or stuck on a disk, falls silent.
_TICK_SECONDS = 0.02
_TICKS_OF_LONG_CALL = 5


class _Judging:
    """A call that is being judged."""

    __slots__ = ("deadline", "ticks")

    def __init__(self, deadline: float) -> None:
        self.deadline = deadline
        self.ticks = 0


class Worker:
    """Each call is served by the thread that accepts it, and one thread is always left waiting."""

    def __init__(self, machine: Machine, listener: _socket.socket) -> None:
        self._gate = Gate(machine)
        self._listener = listener
        self._lock = _thread.allocate_lock()
        self._threads = 1
        self._busy = 0
        self._judging: dict[_socket.socket, _Judging] = {}  # the oldest first
        self._last_call = time.monotonic()

    def run(self, idle_seconds: float) -> None:
        ticks = _start_ticks()
        _thread.start_new_thread(self._serve_calls, ())
        while (left := self._last_call + idle_seconds - time.monotonic()) > 0:
            ready = select.select([ticks, 0], [], [], left)[0]
            if 0 in ready or (ready and not self._report_progress(len(os.read(ticks, 4096)))):
                break
        deadline = time.monotonic() + 1
        while self._busy and time.monotonic() < deadline:
            time.sleep(0.01)

    def _report_progress(self, ticks: int) -> bool:
        """Tell the oldest call's launcher to wait on. Returns False if that call is overdue.

        The others' launchers give up in time to judge by themselves, each on a core of its own.
        """
        with self._lock:
            if not self._judging:
                return True
            connection, oldest = next(iter(self._judging.items()))
            oldest.ticks += ticks
            try:  # noqa: SIM105, as contextlib is one more import
                connection.send(protocol.STILL_JUDGING)
            except OSError:
                pass
            return time.monotonic() < oldest.deadline

    def _serve_calls(self) -> None:
        while True:
            try:
                descriptor = self._listener._accept()[0]  # type: ignore[attr-defined]
            except ConnectionAbortedError:  # as macOS says of a launcher that has given up
                continue
            except OSError:
                os._exit(1)
            connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM, 0, descriptor)
            try:
                self._begin_call()
                self._answer(connection)
            except Exception:  # The launcher finds the line closed, and has the relay decide.
                continue
            finally:
                connection.close()
                with self._lock:
                    self._busy -= 1

    def _begin_call(self) -> None:
        with self._lock:
            self._busy += 1
            self._last_call = time.monotonic()
            if self._busy == self._threads:
                _thread.start_new_thread(self._serve_calls, ())
                self._threads += 1

    def _answer(self, connection: _socket.socket) -> None:
        connection.settimeout(protocol.DEADLINE)
        build, *fields = protocol.receive(connection, time.monotonic() + protocol.DEADLINE)
        if build != protocol.BUILD:
            os._exit(0)  # The service starts the next one from the upgraded files.
        agent, payload, started_ns, home = fields
        request = HookRequest(agent.decode(), payload, int(started_ns) / 1e9, os.fsdecode(home))
        reply = self._judge(connection, request)
        if reply is None or (reply.place and reply.place.refused):
            return  # On macOS an editor may be let into folders that its user's daemons are not.
        linger = b"%d" % reply.linger_ms
        connection.sendall(protocol.encode(reply.output, linger, *_unseen_folders(reply)))
        # Unless the launcher says that it used this answer, the relay has recorded its own.
        if connection.recv(1) == protocol.PRINTED:
            self._gate.record_call(reply)

    def _judge(self, connection: _socket.socket, request: HookRequest) -> HookReply | None:
        """The gate's reply. None while a long call has the interpreter, or if nobody waits."""
        now, own = time.monotonic(), _Judging(request.started + protocol.DEADLINE)
        with self._lock:
            others = (it for it in self._judging.values() if now < it.deadline)
            if now >= own.deadline or any(it.ticks >= _TICKS_OF_LONG_CALL for it in others):
                return None
            self._judging[connection] = own
        try:
            return self._gate.answer(request)
        finally:
            with self._lock:
                del self._judging[connection]


def _start_ticks() -> int:
    """Return a pipe that gets a byte for each tick of processor time that this process uses."""
    ticks, writing_end = os.pipe()
    os.set_blocking(writing_end, False)
    signal.signal(signal.SIGPROF, lambda *_: None)
    signal.siginterrupt(signal.SIGPROF, False)
    signal.set_wakeup_fd(writing_end)
    signal.setitimer(signal.ITIMER_PROF, _TICK_SECONDS, _TICK_SECONDS)
    return ticks


def _unseen_folders(reply: HookReply) -> list[bytes]:
    place = reply.place
    folders = {place.local(path) for path in (*place.roots, place.cwd)} if place else ()
    return [os.fsencode(it) for it in folders if it and not os.access(it, os.F_OK)]


def main(descriptor: str, root: str, home: str, idle_seconds: str) -> None:
    listener = _socket.socket(fileno=int(descriptor))
    os.set_inheritable(int(descriptor), False)
    Worker(Machine(HOST_OS, root, home), listener).run(float(idle_seconds))
    os._exit(0)  # Threads still wait for calls.
