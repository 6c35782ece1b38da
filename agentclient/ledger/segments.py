"""Reading spool files. Any user can put anything there, so nothing in them is trusted."""

import json
import os
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

import msgspec

from agentclient.ledger import spool
from agentclient.ledger.entries import Entry
from agentclient.machine import Machine

MAX_FILES = 100  # that are kept for one user, whose hooks need about thirty
MAX_FILES_FOR_QUESTIONS = 250
_DECODER = msgspec.json.Decoder(Entry)


class SpoolFile(NamedTuple):
    """An entry of the spool folder, of any kind."""

    modified: float
    path: str
    size: int
    inode: int


class Segment(NamedTuple):
    """A spool file that holds records."""

    path: str
    id: str  # chosen by its owner, so it means nothing without them
    owner: str  # the account's name
    owner_id: str  # its uid or SID
    size: int
    modified: float
    inode: int


def listing(machine: Machine) -> dict[str, list[SpoolFile]]:
    """What each uid or SID owns in the spool folder, oldest first."""
    found: dict[str, list[SpoolFile]] = {}
    linked: set[int] = set()
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(machine.spool_dir) as names:
        for path in (name.path for name in names):
            try:
                facts = os.lstat(path)
            except OSError:
                continue
            owner_id = spool.owner_of(path, facts)
            if facts.st_nlink > 1 and not stat.S_ISDIR(facts.st_mode):
                # Some systems let anyone link to another's file. That must neither hide a spool,
                # nor use up its owner's quota.
                if facts.st_ino in linked or not _is_spool_of(owner_id, path, facts.st_ino):
                    continue
                linked.add(facts.st_ino)
            if owner_id:
                entry = SpoolFile(facts.st_mtime, path, facts.st_size, facts.st_ino)
                found.setdefault(owner_id, []).append(entry)
    return {owner_id: sorted(listed) for owner_id, listed in found.items()}


def with_records(listed: list[SpoolFile], owner_id: str, owner: str) -> list[Segment]:
    """Those of one owner's files that hold records, and that this process may read."""
    found = []
    for modified, path, size, inode in listed:
        with suppress(OSError), _opened(path, inode) as file:
            if identifier := spool.segment_id(file.read(64)):
                found.append(Segment(path, identifier, owner, owner_id, size, modified, inode))
    return found


def find(machine: Machine, *, owner: str = "", whole: bool = False) -> list[Segment]:
    """Each user's latest files, up to their quota, that this process may read. Oldest first.

    `owner` is the only uid or SID to look for. `whole` takes in the longer history of questions.
    """
    found = []
    for owner_id, listed in listing(machine).items():
        if owner in ("", owner_id):
            room = spool.QUOTA_FOR_QUESTIONS if whole else spool.USER_QUOTA
            newest = listed[-(MAX_FILES_FOR_QUESTIONS if whole else MAX_FILES) :]
            latest = with_records(newest, owner_id, account_name(owner_id) or owner_id)
            for segment in reversed(latest):
                if room > 0:
                    found.append(segment)
                room -= segment.size
    return sorted(found, key=lambda segment: (segment.modified, segment.path))


def read(segment: Segment, *, containing: bytes = b"") -> Iterator[tuple[Entry | None, int]]:
    """The records of a whole file, as `parse` gives them."""
    return parse(contents(segment, 0, spool.USER_QUOTA), containing)


def contents(segment: Segment, offset: int, limit: int) -> bytes:
    """Up to `limit` bytes from this offset, of those that were there when the file was listed."""
    with suppress(OSError), _opened(segment.path, segment.inode) as file:
        file.seek(offset)
        return file.read(max(min(limit, segment.size - offset), 0))
    return b""


def parse(data: bytes, containing: bytes = b"") -> Iterator[tuple[Entry | None, int]]:
    """Each line that is not blank, with the offset after it. None is an unreadable line."""
    wanted, end = re.compile(re.escape(containing) or rb"\S"), 0
    while match := wanted.search(data, end):
        start = data.rfind(b"\n", 0, match.start()) + 1
        end = data.find(b"\n", match.start()) + 1 or len(data)
        yield _entry(data[start:end]) if end - start <= spool.MAX_RECORD else None, end


def account_name(owner_id: str) -> str:
    """Return the name of a uid or SID. Empty if it is unknown, or its directory is out of reach."""
    if sys.platform == "win32":
        from agentclient.ledger import windows_owner

        return windows_owner.name(owner_id)
    import pwd

    try:
        return pwd.getpwuid(int(owner_id)).pw_name
    except KeyError:
        return ""


def _entry(line: bytes) -> Entry | None:
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(line)
    try:
        # A payload can hold lone surrogates, which the rest of the client cannot encode.
        clean = json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace")
        return _DECODER.decode(clean)
    except (ValueError, RecursionError):
        return None


def _is_spool_of(owner_id: str, path: str, inode: int) -> bool:
    if os.path.basename(path).startswith(owner_id + "."):
        with suppress(OSError), _opened(path, inode) as file:
            return file.read(len(spool.START)) == spool.START
    return False


@contextmanager
def _opened(path: str, inode: int) -> Iterator[BinaryIO]:
    """Open the file that was listed. Raises OSError if another now has its name."""
    if not stat.S_ISREG(os.lstat(path).st_mode):
        raise OSError(f"{path} is not a plain file")
    careful = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | careful)) as file:
        if os.fstat(file.fileno()).st_ino != inode:
            raise OSError(f"{path} was replaced")
        yield file
