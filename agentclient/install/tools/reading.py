"""Bounded reads of other people's files, which note what they depend on."""

import errno
import itertools
import json
import os
import re
import tomllib
from collections.abc import Iterator
from typing import Any

from agentclient import files
from agentclient.errors import ClientError, LimitError
from agentclient.hook_files import managed, trailing_commas
from agentclient.hook_files.jsonc import Document
from agentclient.machine import Machine

MAX_ENTRIES = 5_000  # of one folder
# Claude Code keeps its history in the same file as its settings.
_MAX_SETTINGS = 32 * 1024 * 1024
_MAX_LENIENT = 2 * 1024 * 1024  # of TOML or of JSON with comments, which parse slowly
_NOTHING_THERE = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.EINVAL)
_NO_FILE = (*_NOTHING_THERE, errno.EISDIR, errno.ENXIO)
_HOMES = re.compile(r"(?:[a-z]:)?/(?:home|users|root)(?:/|$)", re.IGNORECASE)


class Reading:
    """The reading of one place. What is absent or broken is empty, as it is for the agent.

    Anything else that stops a read raises OSError, lest the place be taken for empty.
    """

    def __init__(self, machine: Machine, home: str, room: int) -> None:
        self.machine = machine
        self.home = home  # empty for the service, which keeps out of homes
        self.stamps: dict[str, str] = {}
        self.room = room  # for digests, in the units of `digests`

    def watch(self, path: str) -> None:
        """Read the place again when this path changes."""
        if path not in self.stamps:
            self.stamps[path] = managed.stamp(path)

    def is_file(self, path: str) -> bool:
        self.watch(path)
        return exists(path) and os.path.isfile(path)

    def entries(self, folder: str) -> list[str]:
        self.watch(folder)
        return entries(folder)

    def data(self, path: str, limit: int) -> bytes | None:
        """A regular file's bytes. None if there is no such file, or it is over the limit."""
        self.watch(path)
        try:
            return files.read(path, limit) if self.is_file(path) else None
        except LimitError:
            return None
        except OSError as error:
            if error.errno not in _NO_FILE:
                raise
        return None

    def settings(self, path: str) -> dict[str, Any]:
        return parse(path, self.data(path, _MAX_SETTINGS) or b"")

    def resolve(self, named: Any, folder: str) -> str:
        """The local path for one that a file in `folder` names. Empty if it is not to be read."""
        # Opening another computer's share would sign in to it.
        if not isinstance(named, str) or not named or re.match(r"[/\\]{2}", named) or "\0" in named:
            return ""
        if named.startswith("~/"):
            return self.home and os.path.join(self.home, named[2:])
        if not re.match(r"/|[A-Za-z]:[/\\]", named):
            return os.path.normpath(os.path.join(folder, named))
        if not self.home and _HOMES.match(os.path.normpath(named).replace("\\", "/")):
            return ""
        is_local = self.machine.root and named.startswith(self.machine.root + os.sep)
        return named if is_local else self.machine.local(named)


def exists(path: str) -> bool:
    """Whether something is there. Raises OSError if that cannot be told."""
    try:
        os.stat(path)
    except ValueError:
        return False
    except OSError as error:
        if error.errno not in _NOTHING_THERE:
            raise
        return False
    return True


def entries(folder: str) -> list[str]:
    """The names in a folder, sorted. Raises OSError if it is there but cannot be read."""
    try:
        with os.scandir(folder) as found:
            return sorted(entry.name for entry in itertools.islice(found, MAX_ENTRIES))
    except ValueError:
        return []
    except OSError as error:
        if error.errno not in _NOTHING_THERE:
            raise
        return []


def parse(path: str, data: bytes) -> dict[str, Any]:
    """TOML, or JSON that may have comments and trailing commas. Empty if it is neither."""
    try:
        text = data.decode(json.detect_encoding(data), "replace")
        if path.endswith(".toml"):
            return tomllib.loads(text) if len(data) <= _MAX_LENIENT else {}
        try:
            value = json.loads(text)
        except ValueError:
            value = (
                Document(trailing_commas.remove(text)).value if len(data) <= _MAX_LENIENT else {}
            )
    except (ValueError, RecursionError, ClientError):
        return {}
    return value if isinstance(value, dict) else {}


def values_at(value: Any, key: str) -> Iterator[Any]:
    """What lies under a dotted key, in which `*` stands for each key."""
    first, _, rest = key.partition(".")
    if not key:
        yield value
    elif isinstance(value, dict):
        for inner in value.values() if first == "*" else [value.get(first)]:
            yield from values_at(inner, rest)


def as_table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
