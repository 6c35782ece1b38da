"""The version numbers of targets, snapshot and timestamp metadata, which share one sequence.

Devices refuse a lower version than they hold, and a restored server cannot know what they hold. So
a version is never behind the clock's Unix seconds, nor more than `MAX_LEAD` ahead of them, and a
restore goes on from the highest that there can have been.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from django.db.models import Max
from django.utils import timezone

from policyhub.signing.models import Metadata

# Key holders' `policyhub sign` refuses a version that is a day ahead, so a finer clock will not do.
MAX_LEAD = 12 * 3_600


@dataclass
class _Count:
    released: int  # the highest version that a device may have seen


_count: ContextVar[_Count | None] = ContextVar("count", default=None)


@contextmanager
def transaction_scope() -> Iterator[None]:
    """Remember the highest released version while the repository is locked. It may nest."""
    token = _count.set(_current())
    try:
        yield
    finally:
        _count.reset(token)


def next_version() -> int:
    """Return the version to sign now. One serves for a whole transaction.

    Just after a restore there is no lead left, and this waits for the next second.
    """
    now = timezone.now().timestamp()
    version = max(_current().released + 1, _highest(), int(now))
    # It is further ahead only if the clock was set back, which could take years to wait out.
    if 0 < (early := version - MAX_LEAD - now) <= 1:
        time.sleep(early)
    return version


def mark_released() -> None:
    """Note that what has been signed so far leaves the server, as in a bundle."""
    _current().released = _highest()


def assume_all_released() -> None:
    """Note that devices may hold any version that a server can have signed by now."""
    _current().released = max(_highest(), int(timezone.now().timestamp()) + MAX_LEAD)


def _current() -> _Count:
    return _count.get() or _Count(_highest())


def _highest() -> int:
    rows = Metadata.objects.exclude(role="root")
    return rows.aggregate(highest=Max("version"))["highest"] or 0
