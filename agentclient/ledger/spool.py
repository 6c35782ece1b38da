"""Each user's own record of hook calls: one JSON line per record, in files only they can read.

Hooks only append, and the service only reads by offset, so neither waits for the other. A full
file is renamed, never cut short, so a hook that has it open loses nothing.

    LABEL.ndjson                  the current file
    LABEL.TIME.ndjson             an earlier one, or the current one if its name was taken
    LABEL.ID.COUNT.RANDOM.lost    an empty file that counts the records that could not be written

The gate imports this module, so it uses built-in modules alone.
"""

from __future__ import annotations

import os
import stat
import sys
import time

from agentclient import files, lightjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.ledger.records import Record
    from agentclient.machine import Machine

FORMAT = 1
SUFFIX = ".ndjson"
TALLY_SUFFIX = ".lost"
SEGMENT_BYTES = 2 * 1024 * 1024
USER_QUOTA = 32 * 1024 * 1024
# While questions are on. An action takes up to three records, and about 1.7 kB.
QUOTA_FOR_QUESTIONS = 256 * 1024 * 1024
MAX_SUBJECT = 4_000
CUT = " [cut]"  # ends a subject that was longer
MAX_RECORD = 256 * 1024
MAX_COUNT = 10**9  # The server sets an event with a larger one aside.
START = b'\n{"id":"'
_ID = slice(8, 24)  # where the first record's id lies in a file
_NOTE = b',"kind":"dropped","segment":"","records":'
_DAY_NS = 86_400 * 10**9


def append(machine: Machine, record: Record) -> bool:
    """Add the record, with an id and the time. Never raises; returns whether it was kept."""
    try:
        size = _write(machine.spool_dir, record)
    except Exception:
        return False
    if size >= SEGMENT_BYTES:
        try:
            _rotate(machine.spool_dir, QUOTA_FOR_QUESTIONS if is_asked(machine) else USER_QUOTA)
        except Exception:  # The service keeps to the quota too.
            return True
    return True


def is_asked(machine: Machine) -> bool:
    """Whether the policy in force allows questions, for which more history is kept."""
    from agentclient.engine import store
    from agentclient.policy import questions

    policy = store.load(machine)
    return bool(policy and questions.allowed_kinds(policy.settings))


def prepare(machine: Machine) -> None:
    """Make the folders, in which anyone may create files and nobody may touch another's."""
    for folder in machine.shared_dirs:
        files.make_dirs(folder, 0o1777)


def user_label() -> str:
    """The caller's uid or SID, which their file names start with. Only a file's owner is proof."""
    if sys.platform == "win32":
        from agentclient.ledger import windows_owner

        return windows_owner.own_sid()
    return str(os.geteuid())


def owner_of(path: str, found: os.stat_result) -> str:
    """The uid or SID of a file's owner. Empty if it cannot be told."""
    if sys.platform == "win32":
        from agentclient.ledger import windows_owner

        return windows_owner.owner(path)
    return str(found.st_uid)


def is_own(path: str) -> bool:
    """Whether this is a plain file of the caller's."""
    try:
        found = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISREG(found.st_mode) and owner_of(path, found) == user_label()


def own_files(folder: str) -> list[str]:
    """The calling user's files, oldest first."""
    prefix = user_label() + "."
    paths = (os.path.join(folder, name) for name in os.listdir(folder) if name.startswith(prefix))
    return sorted(filter(is_own, paths))


def segment_id(head: bytes) -> str:
    """A name for the file that starts with these bytes, which survives its renaming."""
    return head[_ID].hex() if len(head) >= _ID.stop else ""


def count_records(data: bytes) -> tuple[int, int]:
    """How many records this part of a file holds, and how many its notes say were dropped."""
    noted = [part[:11].partition(b"}")[0] for part in data.split(_NOTE, 10_000)[1:]]
    return max(data.count(b"}\n") - len(noted), 0), sum(map(int, filter(bytes.isdigit, noted)))


def read_tally(path: str) -> tuple[str, int]:
    """A tally's id and its count, which is zero for a file that is no tally."""
    parts = os.path.basename(path).split(".")
    is_tally = path.endswith(TALLY_SUFFIX) and len(parts) == 5 and parts[1].isascii()
    if is_tally and parts[2].isdecimal():
        return parts[1][:16], min(int(parts[2]), MAX_COUNT)
    return "", 0


def retire(path: str) -> None:
    """Take a user's current file out of use. Their next record starts a new one."""
    os.rename(path, _dated(path, time.time_ns()))


def append_to(path: str, data: bytes) -> int:
    """Add to another file that only this user can read. Returns its new size."""
    return _write_and_close(_open_or_make(path), data)


class _PartialWrite(OSError):
    """The disk took only a part of the record."""


def _line(record: Record) -> bytes:
    fields = {"id": os.urandom(8).hex(), "v": FORMAT, "time": round(time.time(), 3), **record}
    subject = fields.get("subject")
    if isinstance(subject, str) and len(subject) > MAX_SUBJECT:
        # Cut between words: half of a secret is one that redaction no longer recognises.
        fields["subject"] = subject[:MAX_SUBJECT].rpartition(" ")[0] + CUT
    # The first newline ends whatever a full disk left of the record before.
    return f"\n{lightjson.dumps(fields)}\n".encode()


def _current(folder: str) -> str:
    return os.path.join(folder, user_label() + SUFFIX)


def _own_without_links(folder: str, suffix: str) -> list[str]:
    """The caller's files that have one name. Any other may be a link that someone else made."""
    found = []
    for path in own_files(folder):
        try:
            if path.endswith(suffix) and os.lstat(path).st_nlink == 1:
                found.append(path)
        except FileNotFoundError:
            continue
    return found


def _dated(path: str, at: int) -> str:
    return f"{path.removesuffix(SUFFIX)}.{at:020}{SUFFIX}"


def _write(folder: str, record: Record, stands_for: int = 1) -> int:
    """Append a record and return the file's new size. One that fails is counted as lost."""
    try:
        return _write_and_close(_open_current(folder), _line(record))
    except Exception as error:
        # The service counts what is left of a torn record.
        if lost := stands_for - isinstance(error, _PartialWrite):
            _tally(folder, lost)
        raise


def _tally(folder: str, lost: int) -> None:
    """Add to the count of lost records.

    It is kept in a file's name, since a rename is atomic and needs no free block.
    """

    def named(identifier: str, count: int) -> str:
        name = f"{user_label()}.{identifier}.{count}.{os.urandom(4).hex()}{TALLY_SUFFIX}"
        return os.path.join(folder, name)

    for path in _own_without_links(folder, TALLY_SUFFIX):
        identifier, count = read_tally(path)
        try:
            return os.rename(path, named(identifier, count + lost))
        except OSError:  # Another hook was first.
            continue
    return os.close(_open(named(os.urandom(8).hex(), lost)))


def _open_current(folder: str) -> int:
    current, now = _current(folder), time.time_ns()
    try:
        descriptor = _open_or_make(current)
        if os.fstat(descriptor).st_nlink == 1:
            return descriptor
        os.close(descriptor)
    except OSError:
        pass
    # Someone else took the name.
    today = _dated(current, now - _DAY_NS)
    recent = [path for path in _own_without_links(folder, SUFFIX) if today < path < current]
    if recent and os.access(recent[-1], os.W_OK) and os.path.getsize(recent[-1]) < SEGMENT_BYTES:
        return _open(recent[-1])
    return _open(_dated(current, now))


def _open_or_make(path: str) -> int:
    try:
        return _open(path)
    except FileNotFoundError:
        files.make_dirs(os.path.dirname(path), 0o1777)
        return _open(path)


def _write_and_close(descriptor: int, line: bytes) -> int:
    try:
        if (written := os.write(descriptor, line)) != len(line):
            raise (_PartialWrite if line[:written].strip() else OSError)("The disk is full")
        return os.fstat(descriptor).st_size
    finally:
        os.close(descriptor)


def _open(path: str) -> int:
    if sys.platform == "win32":
        from agentclient.ledger import windows_owner

        return windows_owner.open_to_append(path)
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(path, flags, 0o600)
    found = os.fstat(descriptor)
    if not stat.S_ISREG(found.st_mode) or found.st_uid != os.geteuid():
        os.close(descriptor)
        raise PermissionError(path)
    return descriptor


def _rotate(folder: str, quota: int) -> None:
    if is_own(_current(folder)):
        retire(_current(folder))
    used = SEGMENT_BYTES  # Room for the file that starts now.
    for path in reversed(_own_without_links(folder, SUFFIX)):
        used += os.lstat(path).st_size
        if used > quota:
            data = files.read(path, USER_QUOTA, follow=False) or b""
            if files.remove(path):
                count = min(sum(count_records(data)), MAX_COUNT)
                _write(folder, {"kind": "dropped", "segment": "", "records": count}, count)
