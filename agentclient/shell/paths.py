"""Paths as each system spells them, brought to one form. Nothing here touches the disk."""

from __future__ import annotations

from agentclient.shell import UNKNOWN

NOWHERE = "/" + UNKNOWN


def resolve(path: str, cwd: str, os: str, home: str = "") -> str:
    """The absolute path, with forward slashes and its case kept: `/a/b`, `C:/a/b` or `//host/a`."""
    if os == "windows":
        path = _from_windows(path, cwd)
    elif path[:1] == "/" and "/." not in path and "//" not in path and path[-1] != "/":
        return path  # as most are
    if home and (path == "~" or path.startswith("~/")):
        path, cwd = "." + path[1:], home
    if path.startswith(UNKNOWN):
        path = "/" + path
    elif not path.startswith("/") and not (os == "windows" and _has_drive(path)):
        path = f"{resolve(cwd, NOWHERE, os) if cwd else NOWHERE}".rstrip("/") + "/" + path
    anchor = "/"
    if os == "windows" and _has_drive(path):
        anchor, path = path[0].upper() + ":/", path[2:]
    elif os == "windows" and path.startswith("//"):
        anchor = "//"
    return anchor + "/".join(_names(path, os))


def from_dialect(path: str, dialect: str, os: str) -> str:
    """The path in this system's spelling, for a shell that is at home on another."""
    if dialect == "bash" and os == "windows" and within(path, "/tmp"):
        return "~/AppData/Local/Temp" + path.removeprefix("/tmp")  # as Git Bash mounts it
    if dialect == "bash" or os == "windows":
        return path
    path = path.replace("\\", "/")
    return f"/mnt/{path[0].lower()}/{path[2:]}" if _has_drive(path) else path


def _has_drive(path: str) -> bool:
    return path[1:2] == ":" and path[0].isalpha()


def _from_windows(path: str, cwd: str) -> str:
    path = _without_namespace(path)
    if path.startswith("\\") and not path.startswith("\\\\") and _has_drive(cwd):
        path = cwd[:2] + path
    path = path.replace("\\", "/")
    if path.startswith(("/mnt/", "/cygdrive/")):  # WSL and Cygwin
        path = path[path.index("/", 1) :]
    if path[:1] == "/" and path[1:2].isalpha() and path[2:3] in ("", "/", ":"):  # Git Bash, Cursor
        return f"{path[1]}:/{path[3:]}"
    return path


def _without_namespace(path: str) -> str:
    """The usual spelling of a drive or a share that is named through one of Windows' prefixes."""
    prefix, rest = path[:4].replace("\\", "/"), path[4:]
    if prefix not in ("//?/", "//./", "/??/"):
        return path
    if rest[:4].replace("\\", "/").upper() == "UNC/":
        return "//" + rest[4:]
    # Any other device, such as GLOBALROOT, may be a share too, and is kept off like one.
    return rest if _has_drive(rest) and rest[2:] else "//./" + rest


def _names(path: str, os: str) -> list[str]:
    names: list[str] = []
    for name in path.split("/"):
        if name == "..":
            # The parent of an unknown folder is as unknown.
            if names and names[-1] != UNKNOWN:
                names.pop()
            continue
        if os == "windows":  # it ignores these, so `.env.` and `.env::$DATA` open `.env`
            name = name.partition("::$")[0].rstrip(". ")
        if name and name != ".":
            names.append(name)
    return names


def fold(path: str, os: str) -> str:
    """The path in the form in which the system compares it."""
    return path if os == "linux" else path.lower()


def within(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies under it."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def inside(folder: str, name: str) -> str:
    """A name in a folder. An unknown one in `/` gets a star, or it would read as anywhere."""
    folder = folder.rstrip("/")
    return f"{folder}/{'*' * (not folder and name.startswith(UNKNOWN))}{name}"


def base_name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def parent(path: str) -> str:
    head, slash, _ = path.replace("\\", "/").rstrip("/").rpartition("/")
    return head or slash or "."
