"""Reading and writing files so that no reader ever sees half of one.

The gate's path imports this module, so it uses plain strings and built-in modules alone.
"""

from __future__ import annotations

import errno
import os
import stat
import sys
import time

from agentclient.errors import ClientError, LimitError

_BINARY = getattr(os, "O_BINARY", 0)
_SCRATCH = ".policyhub-tmp"
_ABANDONED_AFTER = 600


def read(path: str, limit: int, *, follow: bool = True) -> bytes | None:
    """A regular file's bytes, or None if nothing is there. A pipe or device never blocks it."""
    flags = os.O_RDONLY | _BINARY | getattr(os, "O_NONBLOCK", 0)
    try:
        descriptor = os.open(path, flags if follow else flags | getattr(os, "O_NOFOLLOW", 0))
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        found = os.fstat(descriptor)
        if not stat.S_ISREG(found.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", path)
        if found.st_size > limit:
            raise LimitError(f"{path} is larger than the limit of {limit:,} bytes")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(found.st_size)
    finally:
        os.close(descriptor)


def write_atomic(path: str, data: bytes, *, mode: int = 0o644) -> bool:
    """Replace the file whole, with this mode whatever the umask. Returns whether it had to.

    Missing folders are made. A link at `path` is replaced, not followed.
    """
    if holds(path, data, mode):
        return False
    folder, name = os.path.split(os.path.abspath(path))
    make_dirs(folder)
    sweep(folder)
    scratch = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}{_SCRATCH}")
    descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if sys.platform != "win32":
                os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        _replace(scratch, path)
    except BaseException:
        remove(scratch)
        raise
    _sync_folder(folder)
    return True


def make_dirs(path: str, mode: int = 0o755) -> None:
    """Make a folder with this mode, and its missing parents readable by all, whatever the umask."""
    if os.path.isdir(path):
        return
    parent = os.path.dirname(os.path.abspath(path))
    if parent != os.path.abspath(path):
        make_dirs(parent)
    try:
        os.mkdir(path, mode)
    except FileExistsError:
        if not os.path.isdir(path):
            raise
    else:
        os.chmod(path, mode)


def remove(path: str) -> bool:
    """Delete a file or link. Returns whether there was one."""
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


class Lock:
    """A lock on a file, which excludes other processes and threads. The OS frees it on a kill."""

    def __init__(self, path: str, *, wait: float = 60) -> None:
        self._path = path
        self._wait = wait

    def __enter__(self) -> None:
        make_dirs(os.path.dirname(self._path))
        self._descriptor = _open_lock(self._path)
        deadline = time.monotonic() + self._wait
        while self._descriptor is not None and not _try_lock(self._descriptor):
            if time.monotonic() >= deadline:
                os.close(self._descriptor)
                raise ClientError(f"Another policyhub-agent holds {self._path}. Try again shortly.")
            time.sleep(0.02)

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)


def _open_lock(path: str) -> int | None:
    """Open the lock file. None if a read-only volume lacks it, since nothing needs a lock there."""
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        if error.errno != errno.EROFS:
            raise
    return os.open(path, os.O_RDONLY) if os.path.exists(path) else None


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


def holds(path: str, data: bytes, mode: int) -> bool:
    """Whether a regular file with exactly these bytes and this mode is at `path`."""
    try:
        found = os.lstat(path)
        right_mode = sys.platform == "win32" or stat.S_IMODE(found.st_mode) == mode
        return right_mode and stat.S_ISREG(found.st_mode) and read(path, len(data)) == data
    except (OSError, LimitError):
        return False


def _replace(scratch: str, path: str) -> None:
    # Windows refuses while a reader, such as a hook or a virus scanner, has the file open.
    for _ in range(40 if sys.platform == "win32" else 0):
        try:
            return os.replace(scratch, path)
        except PermissionError:
            time.sleep(0.05)
    return os.replace(scratch, path)


def sweep(folder: str, older_than: float = _ABANDONED_AFTER) -> None:
    """Delete what a killed writer left behind."""
    for name in os.listdir(folder):
        if name.endswith(_SCRATCH):
            scratch = os.path.join(folder, name)
            try:
                if time.time() - os.lstat(scratch).st_mtime >= older_than:
                    os.unlink(scratch)
            except OSError:
                continue


def _sync_folder(folder: str) -> None:
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
