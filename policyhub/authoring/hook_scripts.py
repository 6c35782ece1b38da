"""Finds the files that a hooks.json names, beside it or among uploads."""

import os
import posixpath
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

from agentclient import files
from agentclient.errors import LimitError
from policyhub.authoring.document import MAX_BYTES

PROJECT_FOLDER = re.compile(
    r"(\$\{?(CURSOR|CLAUDE)_(PROJECT_DIR|PLUGIN_ROOT)(:-\.)?\}?"
    r"|\$\(git rev-parse --show-toplevel\))(/|$)"
)
DEVICE_FOLDER = re.compile(
    r"(~|\$HOME|\$\{HOME\}|%USERPROFILE%"
    r"|/etc/cursor|/Library/Application Support/Cursor|(?i:C:/ProgramData/Cursor))/"
)


class FoundFile(NamedTuple):
    place: str  # the same for every path that leads to this file
    data: bytes
    exact: bool  # else it only has a likely name, and another path may be the one that means it


# From a path, as `normal_path` spells it, to its file, or None if that is not at hand.
Finder: TypeAlias = Callable[[str], FoundFile | None]


def normal_path(path: str) -> str:
    """One spelling for `./a/b`, `a\\b` and `$CURSOR_PROJECT_DIR/a/b`."""
    return posixpath.normpath(without(PROJECT_FOLDER, path.replace("\\", "/")))


def without(folder: re.Pattern[str], path: str) -> str:
    start = folder.match(path)
    return path[start.end() :] if start else path


def beside(hooks_file: Path) -> Finder:
    """A finder that looks in the file's folder or, for one in .cursor, the folder around it."""
    folder = hooks_file.absolute().parent.resolve()
    top = folder.parent if folder.name == ".cursor" else folder
    home = os.path.realpath(os.path.expanduser("~"))
    # Cursor starts a project's hooks in the project, and all others beside their file.
    start = folder if str(top) == home else top

    def find(path: str) -> FoundFile | None:
        meant = start / re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: home, path)
        rest = without(DEVICE_FOLDER, path)
        for candidate in (meant, folder / rest, folder / rest.removeprefix(".cursor/"), top / rest):
            try:
                real = os.path.realpath(candidate)
                if Path(real).is_relative_to(top) and (data := files.read(real, MAX_BYTES)):
                    return FoundFile(real, data, exact=candidate is meant)
            except (OSError, ValueError, LimitError):
                continue
        return None

    return find


def among(uploads: Mapping[str, bytes]) -> Finder:
    """A finder that looks in uploads. A browser sends no folders, so a path's end suffices."""
    names = {normal_path(name): name for name in uploads}

    def find(path: str) -> FoundFile | None:
        parts = path.split("/")
        for end in (path, *("/".join(parts[-count:]) for count in range(20, 0, -1))):
            if name := names.get(end):
                return FoundFile(name, uploads[name], exact=end == path and "/" in name)
        return None

    return find
