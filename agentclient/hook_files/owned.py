"""Files that are wholly ours: one alone, or those of a folder such as a skill's.

Each goes by its name below the folder, with forward slashes, and one alone by the empty name. No
link at or below `path` is followed, and what others put beside ours is never deleted.
"""

import contextlib
import hashlib
import os
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping

from agentclient import files
from agentclient.errors import LimitError

_MAX_BYTES = 16 * 1024 * 1024


def digest(text: str) -> str:
    return hashlib.sha256(_encoded(text)).hexdigest()


def present(path: str, names: Iterable[str]) -> dict[str, str]:
    """The digest of each of these files that is there. What is no plain file has an empty one."""
    found = {}
    for name in names:
        file = _file(path, name)
        if any(map(_is_in_the_way, _folders(path, name))):
            found[name] = ""
        elif os.path.lexists(file):
            found[name] = ""
            with contextlib.suppress(OSError, LimitError):
                data = files.read(file, _MAX_BYTES, follow=False) or b""
                found[name] = hashlib.sha256(data).hexdigest()
    return found


def write(path: str, texts: Mapping[str, str]) -> bool:
    """Write the files, readable by all. Returns whether anything had to change."""
    changed = False
    for name, text in texts.items():
        for folder in _folders(path, name):
            if is_link(folder):
                files.remove(folder)
            changed |= open_folder(folder)
        mode = 0o755 if text.startswith("#!") else 0o644
        changed |= files.write_atomic(_file(path, name), _encoded(text), mode=mode)
    return changed


def remove(path: str, names: Collection[str], unwritten: Iterable[str] = ()) -> None:
    """Delete these files, and the folders of these and the unwritten ones that are then empty."""
    for name in (*names, *unwritten):
        folders = list(_folders(path, name))
        if any(map(_is_in_the_way, folders)):
            continue
        file = _file(path, name)
        if name in names and (is_link(file) or not os.path.isdir(file)):
            files.remove(file)
        if name and os.path.isdir(folders[-1]):
            files.sweep(folders[-1], older_than=0)
        for folder in reversed(folders):
            with contextlib.suppress(OSError):
                os.rmdir(folder)


def open_folder(folder: str) -> bool:
    """Let everyone read a folder, if there is one. Returns whether that had to be done."""
    if is_closed := os.path.isdir(folder) and os.stat(folder).st_mode & 0o555 != 0o555:
        os.chmod(folder, 0o755)
    return is_closed


def paths(path: str, names: Iterable[str]) -> list[str]:
    """Each of these files, and each folder on the way to it."""
    return [*{it: None for name in names for it in (*_folders(path, name), _file(path, name))}]


def is_link(path: str) -> bool:
    """Whether it is a symbolic link, or on Windows a junction."""
    try:
        found = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISLNK(found.st_mode) or getattr(found, "st_reparse_tag", 0) == 0xA0000003


def _is_in_the_way(folder: str) -> bool:
    return is_link(folder) or os.path.isfile(folder)


def _file(path: str, name: str) -> str:
    return os.path.join(path, *name.split("/")) if name else path


def _folders(path: str, name: str) -> Iterator[str]:
    parts = name.split("/") if name else []
    return (os.path.join(path, *parts[:depth]) for depth in range(len(parts)))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")
