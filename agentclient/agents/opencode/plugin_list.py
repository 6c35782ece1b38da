"""The format of OpenCode's settings, whose list `plugin` gets one item of ours.

The item is the plugin's address. Where a policy has hooks for OpenCode, it is a pair of that
address and `{"hooks": {event: [entry]}}`, which OpenCode passes to the plugin.
"""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote

from agentclient.agents.entries import GATE
from agentclient.agents.opencode.protocol import NAME
from agentclient.errors import ClientError
from agentclient.hook_files import jsonc, trailing_commas
from agentclient.hook_files.formats import (
    MARK,
    Entries,
    FileChanges,
    FileEntry,
    entries_of,
    value_at,
)
from agentclient.hook_files.jsonc import Document, UnparseableError

PLUGIN_FILE = "policyhub-opencode.mjs"  # in the launcher's folder
KEY = "plugin"  # also the event under which a plugin is listed as an entry
# How a record says that we added the key, and how one that was lost and made again does.
_ADDED = ((KEY,), ("hooks", KEY))
_PACKAGE = re.compile(r"(?:@[\w.-]+/)?(?P<name>\w[\w.-]*)(?:@[\w.^~-]+)?")
_SCRIPT = re.compile(r"(?<![^/\\])[\w.-]+\.[cm]?[jt]s$")


class PluginList:
    """Other people's settings are never set aside, so a file that does not parse is refused."""

    # OpenCode adds this key to a file that lacks it.
    empty = '{\n  "$schema": "https://opencode.ai/config.json"\n}\n'

    def merge(self, text: str, entries: Entries, changes: FileChanges) -> str:
        document = _document(text or self.empty)
        wanted = [_item(entries)] if entries else []
        if [item for item in _listed(document.value) if _is_ours(item)] == wanted:
            return document.text
        if KEY not in document.value:
            changes.added = [(KEY,)]
            document = document.append((), [jsonc.member(KEY, "[]")])
        if not isinstance(document.value[KEY], list):
            raise ClientError(f"{KEY} must be a list")
        return _without_item(document).append((KEY,), [*map(jsonc.source, wanted)]).text

    def without_ours(self, text: str, changes: FileChanges) -> str:
        document = _without_item(_document(text or self.empty))
        is_unused = document.value.get(KEY) == [] and any(it in changes.added for it in _ADDED)
        return document.remove([(KEY,)] * is_unused).text

    def put_back(self, text: str, changes: FileChanges) -> str:
        return text

    def entries(self, text: str) -> Iterator[FileEntry]:
        try:
            yield from plugins_in(_document(text).value)
        except UnparseableError:
            return


def gate_entry(launcher: str) -> dict[str, Any]:
    """The entry that stands for the plugin beside this launcher."""
    return {MARK: GATE, "command": launcher, "args": [NAME, GATE]}


def plugins_in(settings: Any) -> Iterator[FileEntry]:
    """Everyone's plugins in parsed settings, and the entries that ours is given."""
    for item in _listed(settings):
        if _is_ours(item):
            yield FileEntry(KEY, gate_entry(_launcher_beside(_address(item))), True)
            options = item[-1] if value_at(item[-1], ["hooks"]) else {}
            yield from (entry._replace(ours=True) for entry in entries_of(options))
        else:
            yield foreign_plugin(_address(item))


def foreign_plugin(address: str) -> FileEntry:
    """Someone else's plugin as an entry, whose program is its script or its npm package.

    Nothing else of the address is kept, not even for the digest: it can hold a home or a password.
    """
    if package := _PACKAGE.fullmatch(address):
        return FileEntry(KEY, {"command": package["name"], "args": [address]}, False)
    script = _SCRIPT.search(address)
    return FileEntry(KEY, {"command": script[0] if script else ""}, False)


def _document(text: str) -> Document:
    """The parsed text. It loses its trailing commas, with which no other edit could be made."""
    document = Document(trailing_commas.remove(text))
    if not isinstance(document.value, dict):
        raise UnparseableError("must be a JSON object")
    return document


def _item(entries: Entries) -> Any:
    address = _address_beside(entries[KEY][0]["command"])
    hooks = {event: list(listed) for event, listed in entries.items() if event != KEY}
    # Early versions refuse to start on a pair, so there is none without need.
    return [address, {"hooks": hooks}] if hooks else address


def _without_item(document: Document) -> Document:
    items = enumerate(_listed(document.value))
    return document.remove((KEY, index) for index, item in items if _is_ours(item))


def _listed(settings: Any) -> list[Any]:
    listed = value_at(settings, [KEY])
    return listed if isinstance(listed, list) else []


def _address(item: Any) -> str:
    address = item[0] if isinstance(item, list) and item else item
    return address if isinstance(address, str) else ""


def _is_ours(item: Any) -> bool:
    return _address(item).startswith("file:///") and _address(item).endswith(f"/{PLUGIN_FILE}")


def _address_beside(launcher: str) -> str:
    """The plugin's address. Quoting also keeps `{env:NAME}` in a path from being replaced."""
    path = launcher if launcher.startswith("/") else "/" + launcher.replace("\\", "/")
    beside = str(PurePosixPath(path).with_name(PLUGIN_FILE))
    return "file://" + quote(beside, safe="/:", errors="surrogateescape")


def _launcher_beside(address: str) -> str:
    folder = unquote(address, errors="surrogateescape")[len("file://") : -len(PLUGIN_FILE)]
    if folder[2:3] == ":":
        return folder[1:].replace("/", "\\") + "policyhub-hook.exe"
    return folder + "policyhub-hook"
