"""A file that holds our entries beside other people's, and the record that lets us restore it.

The record is saved before the file, so a kill between the two loses nothing.
"""

import contextlib
import hashlib
import json
import os
import re
import stat
import time
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from agentclient import files, state_files
from agentclient.errors import ClientError, LimitError
from agentclient.hook_files.formats import MARK, Entries, FileChanges, FileEntry, HookFormat
from agentclient.hook_files.json_hooks import WHOLE_FILE

MAX_BYTES = 1024 * 1024
SET_ASIDE_SUFFIX = ".policyhub-set-aside"
STALE = "try again"  # a stamp that no file has
_QUIET_SECONDS = 0.3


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


class WriteResult(NamedTuple):
    changed: bool
    changes: FileChanges
    entries: list[FileEntry]  # as written, whatever has happened to the file since


class ManagedFile:
    """Writes our entries into a file, and takes them out again.

    A link at `path` is followed. A `public` file is kept readable by all, and ours to write.
    """

    def __init__(
        self, path: str, file_format: HookFormat, records: str, *, public: bool = False
    ) -> None:
        self.path = path
        self._format = file_format
        self._public = public
        self._record_file = os.path.join(records, _digest(path)[:32] + ".json")
        self._last_written: tuple[bytes, int] | None = None  # the bytes and mode of our last write

    @property
    def is_managed(self) -> bool:
        """Whether we have a record of having written to the file."""
        return os.path.exists(self._record_file)

    @property
    def is_new(self) -> bool:
        """Whether the file is there only because of us, or not there yet."""
        record = _load(self._record_file)
        return not os.path.exists(self.path) or (record is not None and record.original is None)

    def entries(self) -> list[FileEntry]:
        return entries_in(self.path, self._format)

    def write(self, entries: Entries) -> WriteResult:
        """Make these our entries. If it raises ClientError or OSError, the file is as it was."""
        data = self._read_when_quiet()
        with _errors_naming(self.path):
            text = _text(data, self._format)
            record = self._record_for(data, text)
            merged = self._format.merge(text, entries, record.changes)
            new = merged.encode()
            if len(new) > MAX_BYTES:
                raise LimitError(f"would be larger than the limit of {MAX_BYTES:,} bytes")
            record.others, record.their_entries = self._fingerprints(merged, record)
        mode = self._mode()
        mode = mode & 0o755 | 0o644 if self._public else mode
        state_files.save(self._record_file, record)
        changed = files.write_atomic(os.path.realpath(self.path), new, mode=mode)
        self._last_written = new, mode
        return WriteResult(changed, record.changes, list(self._format.entries(merged)))

    def stamp(self) -> str:
        """The file's stamp, or STALE if another tool has already replaced what we wrote."""
        found = stamp(self.path)  # First, so that a change after the check still shows.
        intact = self._last_written is None or files.holds(
            os.path.realpath(self.path), *self._last_written
        )
        return found if intact else STALE

    def restore(self, *, keep_folders: bool = False) -> None:
        """Give back the original if nobody else changed the file, or else remove just our part."""
        data = self._read()
        with _errors_naming(self.path):
            text = _text(data, self._format)
            record = self._record_for(data, text)
            if record.shared:
                self._remove_our_part(text, record)
            elif not record.others and re.search(rf'"{MARK}":|\b{MARK} = ', text):
                raise ClientError(f'cannot be read, so its entries with a "{MARK}" key remain')
            elif record.original is None and data is not None:
                files.remove(os.path.realpath(self.path))
            elif record.original is not None and record.original != data:
                files.write_atomic(os.path.realpath(self.path), record.original, mode=record.mode)
        if keep_folders and record.folders:
            state_files.save(
                self._record_file, RestoreRecord(path=self.path, folders=record.folders)
            )
            return
        for folder in record.folders:
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        self.forget()

    def forget(self) -> None:
        files.remove(self._record_file)

    def _remove_our_part(self, text: str, record: RestoreRecord) -> None:
        target = os.path.realpath(self.path)
        if record.original and any(item.path == WHOLE_FILE for item in record.changes.aside):
            # It cannot be merged with what others have added since.
            files.write_atomic(target + SET_ASIDE_SUFFIX, record.original, mode=record.mode)
        rest = self._format.without_ours(text, record.changes)
        if record.original is None and rest.split() == self._format.empty.split():
            files.remove(target)
        else:
            restored = self._format.put_back(rest, record.changes)
            files.write_atomic(target, restored.encode(), mode=self._mode())

    def _record_for(self, data: bytes | None, text: str) -> RestoreRecord:
        """The saved record, brought up to date with what others have done to the file."""
        last = _load(self._record_file)
        ours = {found.event for found in self._format.entries(text) if found.ours}
        if last and last.others and data is not None:
            others, their_entries = self._fingerprints(text, last)
            if others == last.others:
                return last
            if ours or (data != last.original and their_entries == last.their_entries):
                last.shared = True
                return last
        # The file is new to us, or someone has replaced it whole.
        folders = (last and last.folders) or list(_missing_folders(os.path.realpath(self.path)))
        record = RestoreRecord(path=self.path, original=data, mode=self._mode(), folders=folders)
        if ours:  # Their record is lost, so what holds nothing else is taken to be ours too.
            record.shared, record.original = True, None
            record.changes.added = [("version",), ("hooks",), *(("hooks", e) for e in sorted(ours))]
        return record

    def _fingerprints(self, text: str, record: RestoreRecord) -> tuple[str, str]:
        try:
            rest = self._format.without_ours(text, record.changes)
        except LimitError:
            raise
        except ClientError:
            return "", ""
        theirs = [found[:2] for found in self._format.entries(rest)]
        return _digest(rest), _digest(json.dumps(theirs, sort_keys=True, default=str))

    def _read(self) -> bytes | None:
        return files.read(self.path, MAX_BYTES)

    def _read_when_quiet(self) -> bytes | None:
        """Read the file, after a short wait if another tool may be halfway through writing it.

        Half a file would be set aside.
        """
        data = self._read()
        if data is not None and not self.entries() and self.is_managed:
            age = time.time() - os.stat(self.path).st_mtime
            if 0 <= age < _QUIET_SECONDS:
                time.sleep(_QUIET_SECONDS - age)
                return self._read()
        return data

    def _mode(self) -> int:
        return stat.S_IMODE(os.stat(self.path).st_mode) if os.path.exists(self.path) else 0o644


def entries_in(path: str, file_format: HookFormat) -> list[FileEntry]:
    try:
        return list(file_format.entries(_text(files.read(path, MAX_BYTES), file_format)))
    except (ClientError, OSError):
        return []


def edited(path: str, file_format: HookFormat, entries: Entries) -> bytes:
    """What the file would hold with these entries, for a change that is not ours to undo."""
    data = files.read(path, MAX_BYTES)
    with _errors_naming(path):
        return file_format.merge(_text(data, file_format), entries, FileChanges()).encode()


def managed_paths(records: str) -> list[str]:
    """The files that have a record in this folder."""
    names = sorted(os.listdir(records)) if os.path.isdir(records) else []
    loaded = (_load(os.path.join(records, name)) for name in names if name.endswith(".json"))
    return [record.path for record in loaded if record]


def _load(record_file: str) -> RestoreRecord | None:
    return state_files.load(record_file, RestoreRecord)


def _missing_folders(path: str) -> Iterator[str]:
    while not os.path.exists(path := os.path.dirname(path)) and os.path.basename(path):
        yield path


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def stamp(path: str) -> str:
    """Changes whenever the file does."""
    try:
        found = os.stat(path)
    except (OSError, ValueError):
        return ""
    return f"{found.st_ino} {found.st_mode} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"


def _text(data: bytes | None, file_format: HookFormat) -> str:
    return file_format.empty if data is None else data.decode(json.detect_encoding(data), "replace")


@contextlib.contextmanager
def _errors_naming(path: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        raise type(error)(f"{path}: {error}") from None
