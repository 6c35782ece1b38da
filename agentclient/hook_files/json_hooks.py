"""JSON files that list their entries under `hooks.<event>`, as most agents' do."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import Any

from agentclient.errors import ClientError
from agentclient.hook_files import jsonc
from agentclient.hook_files.formats import (
    Entries,
    Fault,
    FileChanges,
    FileEntry,
    SetAsideItem,
    is_ours,
    value_at,
)
from agentclient.hook_files.jsonc import Document, Path, UnparseableError

WHOLE_FILE = "[]"
_MAX_FAULTS = 1_000


class JsonHooks:
    """The format of a JSON file with hooks.

    With `repair`, what would void the file is set aside. Without, such a file is refused.
    """

    empty = "{}\n"
    required: dict[str, Any] = {"hooks": {}}
    # Settings that go with our entries, where the file does not have its own.
    switches: dict[tuple[str, ...], Any] = {}

    def __init__(self, *, repair: bool, switched: bool = True) -> None:
        self.repair = repair
        self.switched = switched

    def faults(self, document: object) -> Iterator[Fault]:
        """What makes the agent drop the file."""
        if not isinstance(document, dict):
            yield Fault((), "must be a JSON object")
        elif not isinstance(document.get("hooks", {}), dict):
            yield Fault(("hooks",), "must be an object keyed by event")

    def merge(self, text: str, entries: Entries, changes: FileChanges) -> str:
        document = self._without_faults(text, changes)
        for key, value in self.required.items():
            document = _ensure(document, (key,), value, changes)
        for path, value in self.switches.items() if self.switched else ():
            document = _ensure(document, path, value, changes)
        document = document if self.switched else self._without_switches(document, changes)
        hooks = document.value["hooks"]
        stale = [
            event
            for event in {**hooks, **entries}
            if [*filter(is_ours, _listed(hooks.get(event)))] != [*entries.get(event, ())]
        ]
        document = document.remove(path for path in _our_paths(document) if path[1] in stale)
        for event in (event for event in entries if event in stale):
            document = _ensure(document, ("hooks", event), [], changes)
            if not isinstance(document.value["hooks"][event], list):
                raise ClientError(f"hooks.{event} must be a list of entries")
            document = document.append(("hooks", event), [*map(jsonc.source, entries[event])])
        return _without_empty_events(document, changes).text

    def without_ours(self, text: str, changes: FileChanges) -> str:
        document = self._without_switches(Document(text), changes)
        document = _without_empty_events(document.remove(_our_paths(document)), changes)
        if _hooks(document.value) or not isinstance(document.value, dict):
            # A key that we added stays, since the entries of others now depend on it.
            return document.text
        unused = [
            (key,)
            for key, value in self.required.items()
            if (key,) in changes.added and document.value.get(key) == value
        ]
        return document.remove(unused).text

    def put_back(self, text: str, changes: FileChanges) -> str:
        document = Document(text)
        by_parent: dict[Path, list[tuple[str | int, str]]] = {}
        for item in changes.aside:
            if path := json.loads(item.path):
                by_parent.setdefault(tuple(path[:-1]), []).append((path[-1], item.source))
        for parent, items in by_parent.items():
            document = _put_back(document, parent, items)
        return document.text

    def entries(self, text: str) -> Iterator[FileEntry]:
        try:
            value = Document(text).value
        except UnparseableError:
            return
        faulty = {fault.path[:3] for fault in islice(self.faults(value), _MAX_FAULTS)}
        for event, entries in _hooks(value).items():
            for index, entry in enumerate(_listed(entries)):
                voids = not faulty.isdisjoint([("hooks", event), ("hooks", event, index)])
                yield FileEntry(event, entry, is_ours(entry), voids)

    def _without_switches(self, document: Document, changes: FileChanges) -> Document:
        return document.remove(
            path
            for path, value in self.switches.items()
            if path in changes.added and value_at(document.value, path) == value
        )

    def _without_faults(self, text: str, changes: FileChanges) -> Document:
        if text == self.empty:
            return Document(text)
        try:
            document = Document(text)
            faults = self._faults_of_others(document)
        except UnparseableError as error:
            if not self.repair:
                raise
            changes.aside = [SetAsideItem(WHOLE_FILE, "", f"the file {error}")]
            return Document(self.empty)
        if faults and not self.repair:
            raise ClientError(str(next(iter(faults.values()))))
        return _set_aside(document, faults, changes)

    def _faults_of_others(self, document: Document) -> dict[Path, Fault]:
        """The faults in other people's items, by path. A spoilt entry of ours is written again."""
        if not isinstance(document.value, dict):
            raise UnparseableError("must be a JSON object")
        faults = [*islice(self.faults(document.value), _MAX_FAULTS + 1)]
        if len(faults) > _MAX_FAULTS:
            raise UnparseableError(f"has more than {_MAX_FAULTS:,} invalid items")
        ours = set(_our_paths(document))
        return {fault.path[:3]: fault for fault in faults if fault.path[:3] not in ours}


def _hooks(value: Any) -> dict[str, Any]:
    hooks = value.get("hooks") if isinstance(value, dict) else None
    return hooks if isinstance(hooks, dict) else {}


def _listed(entries: Any) -> list[Any]:
    return entries if isinstance(entries, list) else []


def ours_in(value: Any, event: str) -> list[Any]:
    return [*filter(is_ours, _listed(_hooks(value).get(event)))]


def _our_paths(document: Document) -> Iterator[Path]:
    for event, entries in _hooks(document.value).items():
        for index, entry in enumerate(_listed(entries)):
            if is_ours(entry):
                yield "hooks", event, index


def _ensure(
    document: Document, path: tuple[str, ...], value: Any, changes: FileChanges
) -> Document:
    if not isinstance(holder := value_at(document.value, path[:-1]), dict):
        raise ClientError(f"{path[0]} must be an object")
    if path[-1] in holder:
        return document
    if path not in changes.added:
        changes.added.append(path)
    return document.append(path[:-1], [jsonc.member(path[-1], jsonc.source(value))])


def _without_empty_events(document: Document, changes: FileChanges) -> Document:
    return document.remove(
        path for path in changes.added if len(path) == 2 and value_at(document.value, path) == []
    )


def _set_aside(document: Document, faults: dict[Path, Fault], changes: FileChanges) -> Document:
    present = []
    known = {(item.path, item.source) for item in changes.aside}
    for parent in dict.fromkeys(path[:-1] for path in faults):
        for key, item in {item.key: item for item in document.items(parent)}.items():
            if fault := faults.get(path := (*parent, key)):
                present.append(path)
                if _holds_only_ours(value_at(document.value, path)):
                    continue
                aside = SetAsideItem(json.dumps(path), document.source(item), str(fault))
                if (aside.path, aside.source) not in known:
                    changes.aside.append(aside)
    return document.remove(present)


def _holds_only_ours(entries: Any) -> bool:
    """Whether every entry of an event is ours, as when it was withdrawn from `extra_events`."""
    return bool(_listed(entries)) and all(map(is_ours, entries))


def _put_back(document: Document, parent: Path, items: list[tuple[str | int, str]]) -> Document:
    shapes: tuple[Any, ...] = ({}, [])
    for depth, key in enumerate(parent):
        if (
            isinstance(holder := value_at(document.value, parent[:depth]), dict)
            and key not in holder
        ):
            empty = jsonc.member(str(key), jsonc.source(shapes[depth]))
            document = document.append(parent[:depth], [empty])
    holder = value_at(document.value, parent)
    if len(parent) == 2:
        sources = [source for _, source in items]
        return document.append(parent, sources) if isinstance(holder, list) else document
    if not isinstance(holder, dict):
        return document
    members = {key: jsonc.member(str(key), source) for key, source in items if key not in holder}
    return document.append(parent, [*members.values()])
