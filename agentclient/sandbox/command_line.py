"""The command line that starts a program inside each system's sandbox."""

import os
import shutil
import subprocess
from collections.abc import Sequence

from agentclient.errors import ClientError
from agentclient.policy.release import OS
from agentclient.sandbox.protected import Protected

# Not the caller's PATH, where anything could be named bwrap.
_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"


def prefix(system: OS, protected: Protected, writable: Sequence[str]) -> list[str]:
    """Return the words to put before a command. Raises ClientError unless the sandbox starts."""
    if system == "windows":
        raise ClientError("Windows has no sandbox that `exec` can use, so nothing was run.")
    name, options = ("bwrap", bubblewrap) if system == "linux" else ("sandbox-exec", seatbelt)
    program = shutil.which(name, path=_SYSTEM_PATH)
    if program is None:
        advice = " Install the bubblewrap package." if system == "linux" else ""
        raise ClientError(f"There is no {name} on this machine, so nothing was run.{advice}")
    line = [program, *options(protected, writable)]
    trial = subprocess.run([*line, "/bin/sh", "-c", ":"], capture_output=True, text=True)
    if trial.returncode:
        raise ClientError(f"The sandbox does not start, so nothing was run. {trial.stderr.strip()}")
    return line


def bubblewrap(protected: Protected, writable: Sequence[str]) -> list[str]:
    """Return the options for Linux's bwrap."""
    # Its own /proc, since another process's root folder would lead around every mount.
    options = ["--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc", "--cap-drop", "ALL"]
    hidden: list[str] = []
    # A mount point cannot be renamed or removed. Sorting puts each folder before what it holds.
    for path in sorted(protected.parents() | protected.paths.keys()):
        refused = protected.paths.get(path, set())
        if any(path.startswith(folder + "/") for folder in hidden):
            continue
        if "read" in refused and os.path.isdir(path):
            options += ["--perms", "0", "--tmpfs", path, "--remount-ro", path]
            hidden.append(path)
        elif "read" in refused:
            options += ["--ro-bind", "/dev/null", path]  # which there cannot be opened
        elif "write" in refused or (refused and os.path.isdir(path)):
            options += ["--ro-bind", path, path]
        elif not any(path.startswith(held + "/") for held in protected.paths):
            options += ["--dev-bind", path, path]
    for folder in writable:
        options += ["--bind-try", folder, folder]
    return [*options, "--die-with-parent", "--"]


def seatbelt(protected: Protected, writable: Sequence[str]) -> list[str]:
    """Return the options for macOS's sandbox-exec.

    Paths go in as parameters, so that none of them is ever read as part of the profile.
    """
    operations = {"read": "file-read-data", "write": "file-write*", "delete": "file-write-unlink"}
    rules = [("deny file-write-unlink", "literal", path) for path in sorted(protected.parents())]
    for path, refused in sorted(protected.paths.items()):
        # A file that could be moved or linked could be read under its new name.
        names = ["file-write-unlink", "file-link", *(operations[access] for access in refused)]
        rules.append((f"deny {' '.join(sorted(set(names)))}", "subpath", path))
    rules += [("allow file-write*", "subpath", folder) for folder in writable]
    lines = [f'({what} ({kind} (param "P{n}")))' for n, (what, kind, _) in enumerate(rules)]
    values = [word for n, (*_, path) in enumerate(rules) for word in ("-D", f"P{n}={path}")]
    return [*values, "-p", "\n".join(["(version 1)", "(allow default)", *lines])]
