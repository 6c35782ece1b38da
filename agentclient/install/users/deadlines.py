"""Runs jobs that may never return, as any look at a dead network mount may not."""

import threading
import time
from collections.abc import Callable, Mapping
from typing import Generic, NamedTuple, TypeVar

WAIT_SECONDS = 10  # seconds, for a job that only waits
_POLL_SECONDS = 0.03

K = TypeVar("K")
T = TypeVar("T")


class JobResults(NamedTuple, Generic[K, T]):
    done: dict[K, T]
    hanging: list[K]  # Their threads are left behind. A job in neither was not started.


def run(jobs: Mapping[K, Callable[[], T]], start_by: float) -> JobResults[K, T]:
    """Run each job in a thread, and return by `WAIT_SECONDS` after `start_by` (monotonic).

    The next job starts as soon as the last one ends or only waits. So jobs that compute do not slow
    each other down, and any number that hang cost one wait between them.
    """
    done: dict[K, T] = {}
    threads: dict[K, threading.Thread] = {}

    def work(key: K) -> None:
        done[key] = jobs[key]()

    for key in jobs:
        if time.monotonic() < start_by:
            threads[key] = threading.Thread(target=work, args=[key], daemon=True)
            threads[key].start()
            _wait_while_busy(threads[key], time.monotonic() + WAIT_SECONDS / 2)
    idle_by = min(time.monotonic(), start_by) + WAIT_SECONDS
    for thread in threads.values():
        thread.join(max(idle_by - time.monotonic(), 0))
        _wait_while_busy(thread, start_by + WAIT_SECONDS)
    ended = {key: done[key] for key in threads if key in done}
    return JobResults(ended, [key for key in threads if key not in ended])


def _wait_while_busy(thread: threading.Thread, deadline: float) -> None:
    while thread.is_alive() and time.monotonic() < deadline:
        used = time.process_time()
        thread.join(_POLL_SECONDS)
        if time.process_time() - used < _POLL_SECONDS / 20:
            return
