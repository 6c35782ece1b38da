"""Noticing a disk that takes no writes, and keeping room in reserve for one that fills up."""

import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal

from agentclient import files
from agentclient.machine import Machine
from agentclient.policy.messages import Problem

Purpose = Literal["pause", "round"]
# A pause has its own, since whatever fills the disk may take a round's while that is freed.
RESERVES: dict[Purpose, int] = {"pause": 64 * 1024, "round": 1024 * 1024}
_LEAST_BYTES = 2 * 1024 * 1024  # more than the reserves, so that freeing them hides nothing
_LEAST_FILES = 16
_READ_ONLY = Problem(
    code="disk-read-only",
    detail="The client's files are on a read-only volume. The policy that it has is enforced, but "
    "it can take no new one, record no findings and not pause. Check the disk, and mount it "
    "writable.",
    failing=True,
)
_FULL = Problem(
    code="disk-full",
    detail="The disk that holds the client's files is full, or nearly so. The policy that it has "
    "is enforced, but findings can be lost and new policy may not fit. Free some space.",
    failing=True,
)


def problems(machine: Machine) -> list[Problem]:
    """What is wrong with the disk right now. Any user can ask."""
    return _of_volume(machine.state_dir) or _of_volume(machine.spool_dir)


def _of_volume(folder: str) -> list[Problem]:
    try:
        is_full = shutil.disk_usage(folder).free < _LEAST_BYTES
        if sys.platform != "win32":
            volume = os.statvfs(folder)
            if volume.f_flag & os.ST_RDONLY:
                return [_READ_ONLY]
            # A file system that has no limit on files gives zero for both.
            is_full |= volume.f_favail < _LEAST_FILES <= volume.f_files
    except OSError:  # Whatever next uses the folder says why.
        return []
    return [_FULL] if is_full else []


@contextmanager
def reserve_freed(machine: Machine, purpose: Purpose) -> Iterator[None]:
    """On a full disk, free this reserve for the block. Afterwards take back what room there is."""
    if _FULL in problems(machine):
        release(machine, purpose)
    try:
        yield
    finally:
        _fill(machine, "pause")
        _fill(machine, purpose)


def release(machine: Machine, purpose: Purpose) -> None:
    with suppress(OSError):
        files.remove(_path(machine, purpose))


def _fill(machine: Machine, purpose: Purpose) -> None:
    # Random, since a file system may compress zeros away.
    with suppress(OSError), open(_path(machine, purpose), "ab", buffering=0) as file:
        file.write(os.urandom(max(RESERVES[purpose] - file.tell(), 0)))


def _path(machine: Machine, purpose: Purpose) -> str:
    return machine.state("private", f"{purpose}.reserve")
