"""The service's warm workers, for a scratch device."""

import os
import threading
from contextlib import contextmanager
from pathlib import Path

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

    def pid():
        user_socket = pool._sockets.get(os.geteuid())
        return user_socket and user_socket.worker and user_socket.worker.pid

    try:
        eventually(Path(machine.state("workers", f"{os.geteuid()}.sock")).exists)
        yield pid
    finally:
        stopping.set()
        thread.join()
