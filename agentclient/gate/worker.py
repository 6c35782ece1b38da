"""The warm worker: one user's gate, kept loaded so that a hook need not import it.

The service starts it under that user's account, with the listening socket already open. It ends
when it is idle or outdated, or when the service closes its standard input.
"""

from __future__ import annotations

import _socket
import _thread
import os
import select
import time

from agentclient import relay
from agentclient.gate.gate import Gate, HookRequest
from agentclient.machine import HOST_OS, Machine


class Worker:
    def __init__(self, machine: Machine, listener: _socket.socket) -> None:
        self._gate = Gate(machine)
        self._listener = listener
        self._busy: set[_socket.socket] = set()

    def run(self, idle_seconds: float) -> None:
        calls = self._listener.fileno()
        while select.select([calls, 0], [], [], idle_seconds)[0] == [calls]:
            connection = _socket.socket(fileno=self._listener._accept()[0])  # type: ignore[attr-defined]
            self._busy.add(connection)
            _thread.start_new_thread(self._serve, (connection,))
        deadline = time.monotonic() + 1
        while self._busy and time.monotonic() < deadline:
            time.sleep(0.01)

    def _serve(self, connection: _socket.socket) -> None:
        try:
            self._answer(connection)
        except Exception:  # The relay finds the line closed, and decides by itself.
            return
        finally:
            self._busy.discard(connection)
            connection.close()

    def _answer(self, connection: _socket.socket) -> None:
        deadline = time.monotonic() + relay.DEADLINE
        build, *fields = relay.receive(connection, deadline)
        if build != relay.BUILD:
            os._exit(0)  # The service starts the next one from the upgraded files.
        reply = self._gate.answer(HookRequest(*fields))
        place = reply.place
        if place is not None and place.refused:
            return  # On macOS an editor may be let into folders that its user's daemons are not.
        folders = [place.local(path) for path in (*place.roots, place.cwd)] if place else []
        unseen = [folder for folder in folders if folder and not os.access(folder, os.F_OK)]
        relay.send(connection, (reply.output, reply.linger_ms, unseen), deadline)
        # Unless the relay says that it used this answer, it has recorded its own.
        if connection.recv(1) == b"!":
            self._gate.record_call(reply)


def main(descriptor: str, root: str, home: str, idle_seconds: str) -> None:
    listener = _socket.socket(fileno=int(descriptor))
    os.set_inheritable(int(descriptor), False)
    Worker(Machine(HOST_OS, root, home), listener).run(float(idle_seconds))
