"""Deleting old spool files. Those that have been read stay for a while, as the user's history."""

import os
import stat
import time
from contextlib import suppress
from typing import NamedTuple

from agentclient.ledger import segments, spool
from agentclient.ledger.progress import UserProgress
from agentclient.ledger.segments import Segment, SpoolFile
from agentclient.machine import Machine
from agentclient.policy import questions

_CURRENT_SECONDS = 86_400
_MB = 1024 * 1024


class Limits(NamedTuple):
    """How much of one user's spool is kept."""

    days: int
    size: int
    files: int
    history: int  # bytes that have been read: of all users, or this user's share of that


def limits(machine: Machine) -> Limits:
    if spool.is_asked(machine):
        size, files = spool.QUOTA_FOR_QUESTIONS, segments.MAX_FILES_FOR_QUESTIONS
        return Limits(questions.MAX_DAYS, size, files, 4 * size)
    return Limits(14, spool.USER_QUOTA, segments.MAX_FILES, 60 * _MB)


class Cleanup(NamedTuple):
    retired: list[str]
    removed: list[str]
    segments: list[Segment]  # those of the removed files that hold records


def plan(
    user: UserProgress, listed: list[SpoolFile], found: list[Segment], kept: Limits
) -> Cleanup:
    """Decide which of a user's spool files to retire and which to remove.

    Only the user's own quota costs them unread records. Other users can only shorten history.
    """
    result, now, used = Cleanup([], [], []), time.time(), 0
    by_path, started, user.started = {each.path: each for each in found}, user.started, {}
    for rank, (modified, path, size, _) in enumerate(reversed(listed)):
        used += size
        is_surplus = rank >= kept.files or used > kept.size
        is_old = now - modified > kept.days * 86_400
        if (segment := by_path.get(path)) is None:
            if is_surplus or (is_old and path.endswith((spool.SUFFIX, spool.TALLY_SUFFIX))):
                result.removed.append(path)
            continue
        is_read = user.positions[segment.id].offset >= size
        # The latest file is exempt from the share, since a hook may be about to add to it.
        is_unwanted = is_surplus or (is_read and (is_old or (rank and used > kept.history)))
        if os.path.basename(path) == segment.owner_id + spool.SUFFIX:
            user.started[segment.id] = started.get(segment.id, now)
            if is_unwanted or now - user.started[segment.id] > _CURRENT_SECONDS:
                result.retired.append(path)
        elif is_unwanted:
            result.removed.append(path)
            result.segments.insert(0, segment)
    return result


def clean_up(plan: Cleanup) -> None:
    for path in plan.retired:
        with suppress(OSError):
            spool.retire(path)
    for path in plan.removed:
        with suppress(OSError):
            # A link is not followed even for a look, since it may lead to a dead mount.
            (os.rmdir if stat.S_ISDIR(os.lstat(path).st_mode) else os.unlink)(path)
