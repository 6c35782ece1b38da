"""What the installer needs to know about one kind of settings file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import msgspec

MARK = "policyhub"

Entries: TypeAlias = Mapping[str, Sequence[dict[str, Any]]]  # ours, by event


class SetAsideItem(msgspec.Struct):
    """An invalid item that was taken out of a file."""

    path: str  # the JSON of the keys that led to it; those of the whole file are []
    source: str
    reason: str


class FileChanges(msgspec.Struct):
    """What was done to a file besides adding our entries, so that it can be undone."""

    added: list[tuple[str, ...]] = []  # keys that the file lacked
    aside: list[SetAsideItem] = []
    escaped: bool = False


class FileEntry(NamedTuple):
    """One entry, ours or someone else's, as found in a file."""

    event: str
    entry: Any
    ours: bool
    voids_file: bool = False


class Fault:
    """One reason for an agent to drop a file. `path` holds the keys and indexes that lead to it."""

    __slots__ = ("message", "path")

    def __init__(self, path: tuple[str | int, ...], message: str) -> None:
        self.path = path
        self.message = message

    def __str__(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return f"{''.join(steps).lstrip('.') or 'the file'} {self.message}"


class HookFormat(Protocol):
    """Pure edits of a file's text. Text that it cannot take raises ClientError."""

    @property
    def empty(self) -> str:
        """The text that a new file starts from."""

    def merge(self, text: str, entries: Entries, changes: FileChanges) -> str:
        """The text with exactly these entries of ours, unchanged if it has them.

        What else had to be done is added to `changes`.
        """

    def without_ours(self, text: str, changes: FileChanges) -> str:
        """The text without our entries, and without the keys that we added and are now unused."""

    def put_back(self, text: str, changes: FileChanges) -> str:
        """The text with the items of `changes.aside` in it again."""

    def entries(self, text: str) -> Iterator[FileEntry]:
        """Everyone's entries. Text that cannot be parsed has none."""


class NoHooks:
    """The format of a file that gets values of ours, and no entries."""

    def __init__(self, empty: str) -> None:
        self.empty = empty

    def merge(self, text: str, entries: Entries, changes: FileChanges) -> str:
        return text

    def without_ours(self, text: str, changes: FileChanges) -> str:
        return text

    def put_back(self, text: str, changes: FileChanges) -> str:
        return text

    def entries(self, text: str) -> Iterator[FileEntry]:
        return iter(())


def is_ours(entry: object) -> bool:
    return isinstance(entry, dict) and MARK in entry


def entries_of(settings: Any) -> Iterator[FileEntry]:
    """Everyone's entries under `hooks.<event>` of a parsed file."""
    hooks = settings.get("hooks") if isinstance(settings, dict) else None
    for event, listed in hooks.items() if isinstance(hooks, dict) else ():
        for entry in listed if isinstance(listed, list) else ():
            yield FileEntry(event, entry, is_ours(entry))


def actions_of(entry: Any) -> list[Any]:
    """What an entry runs: the hooks that it nests, or else itself."""
    nested = entry.get("hooks") if isinstance(entry, dict) else None
    return nested if isinstance(nested, list) and nested else [entry]


def value_at(value: Any, keys: Iterable[str | int]) -> Any:
    """The value under these nested keys, or None."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
