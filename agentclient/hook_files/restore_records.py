"""What is saved about each file that we edit, so that it can be restored."""

import os
from collections.abc import Iterator

import msgspec

from agentclient import state_files
from agentclient.hook_files.formats import FileChanges
from agentclient.hook_files.values import Placed


class RestoreRecord(msgspec.Struct, kw_only=True):
    format: int = 1
    path: str
    original: bytes | None = None  # None if there was no file
    mode: int = 0o644
    folders: list[str] = []  # that we made, the deepest first
    changes: FileChanges = msgspec.field(default_factory=FileChanges)
    others: str = ""  # a digest of all that is not ours, as we last left it
    their_entries: str = ""  # the same of just their entries, whatever the layout
    shared: bool = False  # someone has changed their part since `original`
    placed: list[Placed] = []  # our values
    has_entries: bool = False
    their_settings: str = ""  # with values, a digest of all that is not ours, whatever the layout
    # Where taking out our values would change the layout: a digest of that result, and the text.
    without_values: tuple[str, str] | None = None
    noted_from: str = ""  # a digest of all that the three digests of their part were made from


def managed_paths(records: str) -> list[str]:
    """The files that have a record in this folder."""
    return [record.path for record in _records_in(records)]


def made_folders(records: str) -> set[str]:
    """The folders that were made for the files that have a record in this folder."""
    return {folder for record in _records_in(records) for folder in record.folders}


def _records_in(folder: str) -> Iterator[RestoreRecord]:
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    return filter(
        None, (load_record(os.path.join(folder, it)) for it in names if it.endswith(".json"))
    )


def load_record(record_file: str) -> RestoreRecord | None:
    return state_files.load(record_file, RestoreRecord)
