"""A file that holds our entries and values beside other people's.

Its restore record is saved before the file, so a kill between the two loses nothing.
"""

import contextlib
import errno
import hashlib
import json
import os
import re
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import msgspec

from agentclient import files, state_files
from agentclient.errors import ClientError, LimitError
from agentclient.hook_files import values
from agentclient.hook_files.formats import (
    MARK,
    Entries,
    FileChanges,
    FileEntry,
    HookFormat,
    NoHooks,
)
from agentclient.hook_files.json_hooks import WHOLE_FILE
from agentclient.hook_files.restore_records import RestoreRecord, load_record
from agentclient.hook_files.syntaxes import syntax_of
from agentclient.hook_files.values import Clash, Wanted

MAX_BYTES = 1024 * 1024
MAX_BYTES_WITHOUT_HOOKS = 8 * MAX_BYTES  # An agent may keep its history among its settings.
SET_ASIDE_SUFFIX = ".policyhub-set-aside"
STALE = "try again"  # a stamp that no file has
_QUIET_SECONDS = 0.3


class WriteResult(NamedTuple):
    changed: bool
    changes: FileChanges
    entries: list[FileEntry]  # as written, whatever has happened to the file since


class ValuesResult(NamedTuple):
    changed: bool
    repaired: bool  # something that we had written was gone or altered
    clashes: list[Clash]
    only_ours: bool  # we made the file, and nobody has put a setting of another kind in it


class ManagedFile:
    """Writes our entries and values into a file, and takes them out again.

    A link at `path` is followed. A `public` file is kept readable by all, and ours to write.
    Without a format the file gets only values, and one that is not public is made private, since
    its agent may come to keep secrets in it.
    """

    def __init__(
        self, path: str, file_format: HookFormat | None, records: str, *, public: bool = False
    ) -> None:
        self.path = path
        self._syntax = syntax_of(path)
        self._format = file_format or NoHooks(self._syntax.empty)
        self._limit = MAX_BYTES if file_format else MAX_BYTES_WITHOUT_HOOKS
        self._new_mode = 0o644 if file_format or public else 0o600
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
        record = load_record(self._record_file)
        return not os.path.exists(self.path) or (record is not None and record.original is None)

    @property
    def has_values(self) -> bool:
        record = load_record(self._record_file)
        return bool(record and record.placed)

    def entries(self) -> list[FileEntry]:
        return entries_in(self.path, self._format)

    def settings(self) -> dict[str, Any]:
        """All that the file holds."""
        return self._syntax.parse(_exact_text(self._read(), self._format))

    def write(self, entries: Entries) -> WriteResult:
        """Make these our entries. If it raises ClientError or OSError, the file is as it was."""
        data = self._read_when_quiet()
        with _errors_naming(self.path):
            text = _text(data, self._format)
            record = self._record_for(data, text)
            merged = self._format.merge(text, entries, record.changes)
            new = self._encoded(merged)
            self._note_others(merged, record)
        mode = self._wanted_mode()
        state_files.save(self._record_file, record)
        changed = files.write_atomic(os.path.realpath(self.path), new, mode=mode)
        self._last_written = new, mode
        return WriteResult(changed, record.changes, list(self._format.entries(merged)))

    def write_values(self, wanted: Sequence[Wanted]) -> ValuesResult:
        """Make these our values. If it raises ClientError or OSError, the file is as it was."""
        last = load_record(self._record_file) or RestoreRecord(path=self.path, original=b"")
        if not (wanted or last.placed):
            return ValuesResult(False, False, [], False)
        data = self._read()
        with _errors_naming(self.path):
            text = _exact_text(data, self._format)
            document = self._syntax.parse(text)
            is_closed = bool(last.placed) and self._mode() != self._wanted_mode()
            still_wanted = (it for it in last.placed if it.sure and it.wanted in wanted)
            is_altered = is_closed or not all(values.is_intact(document, it) for it in still_wanted)
            changed = False
            is_known = all(it.sure and values.is_intact(document, it) for it in last.placed)
            if is_closed or not (
                is_known and values.needs_no_change(document, last.placed, wanted)
            ):
                last = self._record_for(data, text)
                changed, text = self._place(data, text, last, wanted)
                document = self._syntax.parse(text)
        only_ours = last.original is None and document.keys() <= {it.keys[0] for it in wanted}
        clashes = values.clashes(document, wanted)
        return ValuesResult(changed, changed and is_altered, clashes, only_ours)

    def _place(
        self, data: bytes | None, text: str, record: RestoreRecord, wanted: Sequence[Wanted]
    ) -> tuple[bool, str]:
        """Replace our values. Returns whether the file had to change, and its text."""
        bare = self._without_values(text, record)
        edited, placed = values.place(self._syntax, bare, wanted)
        if not placed and not any(found.ours for found in self._format.entries(text)):
            self._restore(data, text, record, keep_folders=False)
            return bare != text, bare
        document = self._syntax.parse(text)
        if values.needs_no_change(document, record.placed, wanted) or values.same(
            self._syntax.parse(edited), document
        ):
            edited = text
        new, mode = self._encoded(edited), self._wanted_mode()
        stripped = values.strip(self._syntax, edited, placed)
        earlier, record.placed = record.placed, placed
        self._note_others(edited, record)
        record.without_values = None if stripped == bare else (_digest(stripped), bare)
        # Until the file is written it may hold either the earlier values or these.
        for each in earlier:
            each.sure &= any(each.wanted.keys == it.wanted.keys for it in placed)
        either = [*earlier, *(msgspec.structs.replace(it, sure=False) for it in placed)]
        state_files.save(self._record_file, msgspec.structs.replace(record, placed=either))
        changed = self._replace(data, new, mode)
        self._last_written = new, mode
        state_files.save(self._record_file, record)
        return changed, edited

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
            if self.has_values:  # Only the record says which they are, so it must not be lost.
                self._syntax.parse(text)
            self._restore(data, text, self._record_for(data, text), keep_folders=keep_folders)

    def _restore(
        self, data: bytes | None, text: str, record: RestoreRecord, *, keep_folders: bool
    ) -> None:
        if record.shared:
            self._remove_our_part(data, text, record)
        elif not record.others and re.search(rf'"{MARK}":|\b{MARK} = ', text):
            raise ClientError(f'cannot be read, so its entries with a "{MARK}" key remain')
        elif record.original is None and data is not None:
            files.remove(os.path.realpath(self.path))
        elif record.original is not None and record.original != data:
            self._replace(data, record.original, record.mode)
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

    def _remove_our_part(self, data: bytes | None, text: str, record: RestoreRecord) -> None:
        target = os.path.realpath(self.path)
        if record.original and any(item.path == WHOLE_FILE for item in record.changes.aside):
            # It cannot be merged with what others have added since.
            files.write_atomic(target + SET_ASIDE_SUFFIX, record.original, mode=record.mode)
        rest = self._format.without_ours(self._without_values(text, record), record.changes)
        if record.original is None and rest.split() == self._format.empty.split():
            files.remove(target)
        else:
            restored = self._format.put_back(rest, record.changes)
            self._replace(data, restored.encode(), self._mode())

    def _without_values(self, text: str, record: RestoreRecord) -> str:
        stripped = values.strip(self._syntax, text, record.placed)
        digest, exact = record.without_values or ("", "")
        return exact if digest and digest == _digest(stripped) else stripped

    def _replace(self, data: bytes | None, new: bytes, mode: int) -> bool:
        """Write the file, unless another program has done so since `data` was read from it."""
        if self._read() != data:
            raise BlockingIOError(errno.EAGAIN, "Another program was writing it", self.path)
        return files.write_atomic(os.path.realpath(self.path), new, mode=mode)

    def _encoded(self, text: str) -> bytes:
        if len(data := text.encode()) > self._limit:
            raise LimitError(f"would be larger than the limit of {self._limit:,} bytes")
        return data

    def _record_for(self, data: bytes | None, text: str) -> RestoreRecord:
        """The saved record, brought up to date with what others have done to the file."""
        last = load_record(self._record_file)
        ours = {found.event for found in self._format.entries(text) if found.ours}
        if last and last.others and data is not None:
            others, their_entries, their_settings = self._fingerprints(text, last)
            if others == last.others:
                return last
            if last.placed and not ours and their_settings != last.their_settings:
                self._doubt_values(text, last)
            if (
                ours
                or last.placed
                or (data != last.original and their_entries == last.their_entries)
            ):
                last.shared = True
                return last
        # The file is new to us, or someone has replaced it whole.
        folders = (last and last.folders) or list(missing_folders(os.path.realpath(self.path)))
        record = RestoreRecord(path=self.path, original=data, mode=self._mode(), folders=folders)
        if ours:  # Their record is lost, so what holds nothing else is taken to be ours too.
            record.shared, record.original = True, None
            record.changes.added = [("version",), ("hooks",), *(("hooks", e) for e in sorted(ours))]
        return record

    def _doubt_values(self, text: str, record: RestoreRecord) -> None:
        """Give up our claim to values in a file that someone seems to have replaced whole."""
        if record.has_entries:
            record.placed = []
        elif not any(values.is_intact(self._syntax.parse(text), it) for it in record.placed):
            for each in record.placed:
                each.sure = False

    def _note_others(self, text: str, record: RestoreRecord) -> None:
        record.others, record.their_entries, record.their_settings = self._fingerprints(
            text, record
        )
        record.noted_from = _inputs_digest(text, record)
        record.has_entries = any(found.ours for found in self._format.entries(text))

    def _fingerprints(self, text: str, record: RestoreRecord) -> tuple[str, str, str]:
        # Taking our entries out would be half the work of a round in which nothing changed.
        if record.noted_from == _inputs_digest(text, record):
            return record.others, record.their_entries, record.their_settings
        try:
            stripped = values.strip(self._syntax, text, record.placed)
            rest = self._format.without_ours(stripped, record.changes)
            settings = values.canonical(self._syntax.parse(rest)) if record.placed else ""
        except LimitError:
            raise
        except ClientError:
            return "", "", ""
        theirs = [found[:2] for found in self._format.entries(rest)]
        return _digest(rest), _digest(values.canonical(theirs)), _digest(settings)

    def _read(self) -> bytes | None:
        return files.read(self.path, self._limit)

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
        if os.path.exists(self.path):
            return stat.S_IMODE(os.stat(self.path).st_mode)
        return self._new_mode

    def _wanted_mode(self) -> int:
        is_opened = self._public and sys.platform != "win32"
        return self._mode() & 0o755 | 0o644 if is_opened else self._mode()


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


def missing_folders(path: str) -> Iterator[str]:
    while not os.path.exists(path := os.path.dirname(path)) and os.path.basename(path):
        yield path


def _inputs_digest(text: str, record: RestoreRecord) -> str:
    return _digest(json.dumps(msgspec.to_builtins([text, record.changes, record.placed])))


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


def _exact_text(data: bytes | None, file_format: HookFormat) -> str:
    try:
        return file_format.empty if data is None else data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        raise ClientError("is not valid Unicode text") from None


@contextlib.contextmanager
def _errors_naming(path: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        raise type(error)(f"{path}: {error}") from None
