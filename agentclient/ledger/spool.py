"""Each user's own record of hook calls: one JSON line per record, in files only they can read.

Hooks only append, and the service only reads by offset, so neither waits for the other. A full
file is renamed, never cut short, so a hook that has it open loses nothing.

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
SEGMENT_BYTES = 2 * 1024 * 1024
USER_QUOTA = 32 * 1024 * 1024
MAX_SUBJECT = 4_000
MAX_RECORD = 256 * 1024
_ID = slice(8, 24)  # where the first record's id lies in a file


def append(machine: Machine, record: Record) -> bool:
    """Add the record, with an id and the time. Never raises; returns whether it was kept."""
    try:
        if _write(machine.spool_dir, _line(record)) >= SEGMENT_BYTES:
            _rotate(machine.spool_dir)
    except Exception:
        return False
    return True


def prepare(machine: Machine) -> None:
    """Make the folders, in which anyone may create files and nobody may touch another's."""
    files.make_dirs(machine.spool_dir, 0o1777)
    files.make_dirs(machine.journal_dir, 0o1777)


def user_label() -> str:
    """What this user's file names start with. It proves nothing: the file's owner does."""
    if sys.platform == "win32":
        return os.getlogin().encode().hex()
    return str(os.geteuid())


def segment_id(head: bytes) -> str:
    """A name for the file that starts with these bytes, which survives its renaming."""
    return head[_ID].hex()


def retire(path: str) -> None:
    """Take a user's current file out of use. Their next record starts a new one."""
    os.rename(path, _dated(path))


def own_files(folder: str) -> list[str]:
    """The calling user's files, oldest first."""
    prefix = user_label() + "."
    paths = [os.path.join(folder, name) for name in os.listdir(folder) if name.startswith(prefix)]
    return [path for path in sorted(paths) if is_own(os.lstat(path))]


def _line(record: Record) -> bytes:
    fields = {"id": os.urandom(8).hex(), "v": FORMAT, "time": round(time.time(), 3), **record}
    subject = fields.get("subject")
    if isinstance(subject, str) and len(subject) > MAX_SUBJECT:
        # Cut between words: half of a secret is one that redaction no longer recognises.
        fields["subject"] = subject[:MAX_SUBJECT].rpartition(" ")[0] + " [cut]"
    # The first newline ends whatever a full disk left of the record before.
    return f"\n{lightjson.dumps(fields)}\n".encode()


def _current(folder: str) -> str:
    return os.path.join(folder, user_label() + SUFFIX)


def _dated(path: str) -> str:
    return f"{path.removesuffix(SUFFIX)}.{time.time_ns():020}{SUFFIX}"


def _write(folder: str, line: bytes) -> int:
    """Returns the file's new size."""
    try:
        descriptor = _open_or_make(_current(folder))
    except OSError:  # Someone else took the name.
        descriptor = _open(_dated(_current(folder)))
    return _finish(descriptor, line)


def append_to(path: str, data: bytes) -> int:
    """Add to another file that only this user can read. Returns its new size."""
    return _finish(_open_or_make(path), data)


def _open_or_make(path: str) -> int:
    try:
        return _open(path)
    except FileNotFoundError:
        files.make_dirs(os.path.dirname(path), 0o1777)
        return _open(path)


def _finish(descriptor: int, line: bytes) -> int:
    try:
        if os.write(descriptor, line) != len(line):
            raise OSError("The disk is full")
        return os.fstat(descriptor).st_size
    finally:
        os.close(descriptor)


def _open(path: str) -> int:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        # The C library's append mode seeks and then writes, so two hooks could overwrite each
        # other. A handle that has the right to append, and not to write, cannot.
        append_and_stat, share_all, open_always = 0x100084, 7, 4
        handle = _winapi.CreateFile(path, append_and_stat, share_all, 0, open_always, 0, 0)
        return msvcrt.open_osfhandle(handle, 0)
    flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(path, flags, 0o600)
    if not is_own(os.fstat(descriptor)):
        os.close(descriptor)
        raise PermissionError(path)
    return descriptor


def is_own(found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) and (sys.platform == "win32" or found.st_uid == os.geteuid())


def _rotate(folder: str) -> None:
    retire(_current(folder))
    used = SEGMENT_BYTES  # Room for the file that starts now.
    for path in reversed(own_files(folder)):
        used += os.lstat(path).st_size
        if used > USER_QUOTA:
            data = files.read(path, USER_QUOTA, follow=False) or b""
            if files.remove(path):
                count = data.count(b"}\n")
                note: Record = {"kind": "dropped", "segment": segment_id(data), "records": count}
                _write(folder, _line(note))
