"""The service's warm workers, for a scratch device."""

import os
import socket
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from agentclient import files, worker_protocol
from agentclient.gate import worker_pool
from agentclient.ledger import spool
from tests.support.processes import eventually


@contextmanager
def warm(machine, idle_seconds=600):
    """Yields a function that gives the running worker's process id, or None."""
    spool.prepare(machine)
    stopping, pool = threading.Event(), worker_pool.WorkerPool(machine, idle_seconds)
    thread = threading.Thread(target=pool.run, args=[stopping])
    thread.start()

    def worker():
        user_socket = pool._sockets.get(os.geteuid())
        return user_socket and user_socket.worker

    def pid():
        return getattr(worker(), "pid", None)

    try:
        eventually(Path(machine.state("workers", f"{os.geteuid()}.sock")).exists)
        yield pid
    finally:
        stopping.set()
        with suppress(AttributeError, OSError, ValueError):  # Its end wakes the pool before a tick.
            os.write(worker().stdin.fileno(), b"!")
        thread.join()


def request_on(connection):
    return worker_protocol.receive(connection, time.monotonic() + 60)


@contextmanager
def stand_in(machine, serve):
    """A worker's socket, on which `serve` gets each call's connection."""

    def serve_all():
        with suppress(OSError):
            while True:
                with listener.accept()[0] as connection, suppress(OSError, EOFError):
                    serve(connection)

    files.make_dirs(machine.state("workers"))
    listener = worker_pool._UserSocket(machine.state("workers"), os.geteuid()).listener
    thread = threading.Thread(target=serve_all)
    thread.start()
    try:
        yield
    finally:
        listener.shutdown(socket.SHUT_RDWR)
        thread.join()
        listener.close()
