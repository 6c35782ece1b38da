"""TOML files with hooks, as Codex's requirements.toml is.

It holds other security settings, so nothing is ever set aside.
"""

import tomllib
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from agentclient.errors import ClientError
from agentclient.hook_files.formats import (
    Entries,
    FileChanges,
    FileEntry,
    entries_of,
    is_ours,
    value_at,
)

_SWITCH = ("features", "hooks")


class TomlHooks:
    empty = ""

    def __init__(self, folder_key: str, folder: str) -> None:
        """Take the setting that earlier clients wrote, in order to remove it.

        Codex needs no such folder, and will not start with two.
        """
        self._folder_key: tuple[str, ...] = ("hooks", folder_key)
        self._folder = folder

    def merge(self, text: str, entries: Entries, changes: FileChanges) -> str:
        value = parse(text)
        if value_at(value, _SWITCH) is False:
            raise ClientError("features.hooks is false, which switches every hook off")
        if not isinstance(value.get("hooks", {}), dict):
            raise ClientError("hooks must be a table")
        wanted = {event: [*listed] for event, listed in entries.items()}
        has_our_folder = self._folder_key in changes.added
        if _ours(value) == wanted and value_at(value, _SWITCH) and not has_our_folder:
            return text
        document = editable(self.without_ours(text, changes))
        if has_our_folder:
            changes.added.remove(self._folder_key)
            if value_at(document, self._folder_key) == self._folder:
                del document["hooks"][self._folder_key[-1]]
        for path, setting in {("features",): {}, _SWITCH: True, ("hooks",): {}}.items():
            _ensure(document, path, setting, changes)
        for event, listed in wanted.items():
            if event not in document["hooks"]:
                _ensure(document, ("hooks", event), listed, changes)
            else:
                _extend(document["hooks"][event], event, listed)
        merged: str = document.as_string()
        result = parse(merged)
        if _ours(result) != wanted or _theirs(result) != _theirs(value):
            raise ClientError("is laid out in a way that cannot be edited safely")
        return merged

    def without_ours(self, text: str, changes: FileChanges) -> str:
        value = parse(text)
        if not _ours(value) and not changes.added:
            return text
        document = editable(text)
        for event in _ours(value):
            listed = document["hooks"][event]
            for index in reversed(range(len(listed))):
                if is_ours(listed[index]):
                    del listed[index]
        # The entries of others may have come to depend on the settings that we added.
        unused = {} if _theirs(value) else {_SWITCH: True, self._folder_key: self._folder}
        for path in sorted(changes.added, key=len, reverse=True):
            found = value_at(document, path)
            if found is not None and found in ([], {}, unused.get(path)):
                del value_at(document, path[:-1])[path[-1]]
        return with_lost_comments(text, document.as_string())

    def put_back(self, text: str, changes: FileChanges) -> str:
        return text

    def entries(self, text: str) -> Iterator[FileEntry]:
        try:
            yield from entries_of(parse(text))
        except ClientError:
            return


def parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ClientError(f"is not valid TOML: {error}") from None


def editable(text: str) -> Any:
    import tomlkit  # Most rounds change nothing, and the service would keep it in memory.
    from tomlkit.exceptions import TOMLKitError

    try:
        return tomlkit.parse(text)
    except (TOMLKitError, RecursionError) as error:
        raise ClientError(f"cannot be edited: {error}") from None


def with_lost_comments(before: str, after: str) -> str:
    """The text after deletions, with the comments that followed a table and went with it."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    if [*filter(_is_comment, old)] == [*filter(_is_comment, new)]:
        return after
    lines = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        lines += new[new_start:new_end]
        if change != "equal":
            lines += [it for it in old[start:end] if _is_comment(it)]
    # Such a line may have been part of a string.
    return "".join(lines) if _is_same("".join(lines), after) else after


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _is_same(text: str, other: str) -> bool:
    try:
        return parse(text) == parse(other)
    except ClientError:
        return False


def _ensure(document: Any, path: tuple[str, ...], value: Any, changes: FileChanges) -> None:
    holder = value_at(document, path[:-1])
    if not isinstance(holder, dict):
        raise ClientError(f"{path[0]} must be a table")
    if path[-1] not in holder:
        holder[path[-1]] = value
        if path not in changes.added:
            changes.added.append(path)


def _extend(listed: Any, event: str, entries: list[dict[str, Any]]) -> None:
    if not isinstance(listed, list):
        raise ClientError(f"hooks.{event} must be a list of entries")
    for entry in entries:
        listed.append(entry)


def _ours(value: dict[str, Any]) -> dict[str, list[Any]]:
    return _by_event(value, ours=True)


def _theirs(value: dict[str, Any]) -> dict[str, list[Any]]:
    return _by_event(value, ours=False)


def _by_event(value: dict[str, Any], *, ours: bool) -> dict[str, list[Any]]:
    grouped: dict[str, list[Any]] = {}
    for found in entries_of(value):
        if found.ours == ours:
            grouped.setdefault(found.event, []).append(found.entry)
    return grouped
