"""Turning devices away early, and telling them when to come back."""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.http import HttpRequest

from policyhub.errors import Refused

MAX_QUEUE_SECONDS = 5
# An upload can unpack to 10 MB, so this bounds a process's memory, and leaves threads for people.
CONCURRENT_UPLOADS = 2
UPLOAD_WAIT_SECONDS = 5


class Busy(Refused):
    status = 503
    code = "busy"

    def __init__(self, why: str, *, status: int | None = None) -> None:
        super().__init__(f"{why} Try again later.", status=status)
        # Spread out, so that those who were turned away together do not return together.
        period = settings.CHECK_IN_SECONDS
        self.retry_after = random.randint(max(period // 4, 1), period)


class RateLimiter:
    """A token bucket that holds so many seconds' worth."""

    def __init__(self, seconds: int = 1) -> None:
        self._seconds = seconds
        self._lock = threading.Lock()
        self._spent = 0.0
        self._at = time.monotonic()

    def take(self, per_second: int) -> bool:
        with self._lock:
            now = time.monotonic()
            self._spent = max(self._spent - (now - self._at) * per_second, 0)
            self._at = now
            allowed = self._spent + 1 <= per_second * self._seconds
            self._spent += allowed
            return allowed


_rate_limiter = RateLimiter()
_uploads = threading.BoundedSemaphore(CONCURRENT_UPLOADS)


def admit(request: HttpRequest) -> None:
    if not _rate_limiter.take(settings.DEVICE_RATE):
        raise Busy("Devices are calling faster than this server allows.", status=429)
    if _queued_for(request) > MAX_QUEUE_SECONDS:
        raise Busy("The server has more requests waiting than it can answer.")


@contextmanager
def upload_slot() -> Iterator[None]:
    if not _uploads.acquire(timeout=UPLOAD_WAIT_SECONDS):
        raise Busy("The server is busy with other uploads.")
    try:
        yield
    finally:
        _uploads.release()


def _queued_for(request: HttpRequest) -> float:
    """Return the seconds since the proxy's `X-Request-Start: t=<Unix seconds>`."""
    try:
        return time.time() - float(request.META["HTTP_X_REQUEST_START"].removeprefix("t="))
    except (KeyError, ValueError):
        return 0
