"""Keeps the agent setup in place, for the machine or for one home.

A list of what is ours is saved before anything is written, so a kill loses nothing. It also holds
each destination's stamps, so a round in which nothing has changed reads none of the files.
"""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Literal

import msgspec

from agentclient import files, state_files
from agentclient.errors import ClientError
from agentclient.hook_files import managed, owned, values
from agentclient.hook_files.managed import ManagedFile
from agentclient.hook_files.restore_records import made_folders
from agentclient.install.agent_setup.planning import Destination, Work, digest_of


class Note(msgspec.Struct):
    """Why a destination is not, or not wholly, as it should be."""

    path: str  # as in `Destination`
    cause: Literal["taken", "disjoint", "narrower", "broken", "unwritable"]
    value: int = -1  # its index among the destination's values, if it is about just one
    warning: str = ""  # for this device's eyes only


class SetupResult(msgspec.Struct):
    notes: list[Note] = []
    repaired: list[str] = []  # the paths of the destinations
    occupied: list[str] = []  # the probes that found a developer's own
    warning: str = ""  # why the work as a whole failed, for this device's eyes only


class _Entry(msgspec.Struct):
    """What was last done at one destination or probe."""

    path: str  # as in `Destination`
    digest: str = ""  # of the destination, once it is written
    files: dict[str, str] = {}  # those that are ours, as in `Destination`
    claimed: dict[str, str] = {}  # those about to be written, which are ours if they are the same
    stamps: dict[str, str] = {}
    notes: list[Note] = []
    only_ours: bool = False

    @property
    def is_current(self) -> bool:
        if any(note.cause == "unwritable" for note in self.notes):
            return False
        return bool(self.stamps) and self.stamps == _stamps(self.stamps)


class _Record(msgspec.Struct):
    format: int = 1
    digest: str = ""  # of the work, once all of it has been tried
    entries: dict[str, _Entry] = {}  # by local path
    probes: dict[str, _Entry] = {}  # by name
    folders: list[str] = []  # that were made for us


class SetupWriter:
    """Writes destinations at the local paths that `locate` gives.

    `hook_file` gives the file at a path if it may hold our entries too. `prepare` is called with a
    path before it is written, and may refuse it. Folders that were made for the files with records
    in `other_records` are removed too, if the setup is the last to leave them.
    """

    def __init__(
        self,
        records: str,
        locate: Callable[[str], str],
        *,
        public: bool = False,
        hook_file: Callable[[str], ManagedFile | None] = lambda path: None,
        prepare: Callable[[str], None] = lambda path: None,
        other_records: Iterable[str] = (),
    ) -> None:
        self._records = os.path.join(records, "setup")
        self._record_file = record_file(records)
        self._record = _Record()
        self._locate = locate
        self._public = public
        self._hook_file = hook_file
        self._prepare = prepare
        self._other_records = other_records
        self.changed: set[str] = set()  # the local paths that had to be written

    @property
    def stamps(self) -> dict[str, str]:
        """The stamp of each file and folder as we left it."""
        entries = self._record.entries.values()
        return {path: stamp for entry in entries for path, stamp in entry.stamps.items()}

    def update(self, digest: str, load: Callable[[], Work]) -> SetupResult:
        """Bring everything in line with the work of this digest, which is loaded only if needed."""
        try:
            return self._update(digest, load)
        except Exception as error:  # Nothing here may keep the hooks from being written.
            return SetupResult(warning=f"The agent setup was not updated: {error}")

    def _update(self, digest: str, load: Callable[[], Work]) -> SetupResult:
        self._record = state_files.load(self._record_file, _Record) or _Record()
        record, repaired = self._record, []
        entries = (*record.entries.values(), *record.probes.values())
        if digest != record.digest or not all(entry.is_current for entry in entries):
            repaired = self._write_all(load() if digest else Work())
            record.digest = digest
        self._tend_folders()
        if record == _Record():
            files.remove(self._record_file)
        else:
            state_files.save(self._record_file, record)
        notes = [note for entry in record.entries.values() for note in entry.notes]
        occupied = [name for name, probe in record.probes.items() if probe.notes]
        return SetupResult(notes, repaired, occupied)

    def withdraw(self) -> SetupResult:
        return self.update("", Work)

    def is_only_ours(self, path: str) -> bool:
        """Whether a file or folder is there only because of the setup."""
        entries = self._record.entries
        if path in entries:
            return entries[path].only_ours
        if os.path.realpath(path) not in self._record.folders or not os.path.isdir(path):
            return False
        return all(self.is_only_ours(os.path.join(path, name)) for name in os.listdir(path))

    def _write_all(self, work: Work) -> list[str]:
        """Returns the paths of the destinations that had drifted."""
        record = self._record
        wanted = {self._locate(it.path): it for it in work.destinations}
        for path in [path for path in record.entries if path not in wanted]:
            with self._noting(path, entry := record.entries[path]):
                self._withdraw(path, entry)
                del record.entries[path]
        due = {path: it for path, it in wanted.items() if _is_due(record.entries.get(path), it)}
        if due:
            self._claim(due)
        repaired = [it.path for path, it in due.items() if self._write(path, it, work.texts)]
        record.probes = {name: self._probe(name, it) for name, it in work.probes.items()}
        return repaired

    def _claim(self, due: Mapping[str, Destination]) -> None:
        """Save what is about to be ours."""
        record = self._record
        made = {folder for each in self._other_records for folder in made_folders(each)}
        for path, destination in due.items():
            entry = record.entries.setdefault(path, _Entry(destination.path))
            entry.files, entry.claimed, entry.stamps = _our_files(path, entry), {}, {}
            if entry.files or not _is_taken(path, destination):
                entry.claimed = destination.files
            real = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
            above = (folder for folder in made if real.startswith(folder + os.sep))
            record.folders = sorted({*record.folders, *managed.missing_folders(real), *above})
        record.digest = ""
        state_files.save(self._record_file, record)

    def _write(self, path: str, destination: Destination, texts: Mapping[str, str]) -> bool:
        """Write one destination, and return whether it had drifted."""
        entry, drifted = self._record.entries[path], False
        write = partial(self._write_files, texts) if destination.files else self._write_values
        # A stamp vouches for a file only if the check comes after it, so a write is checked again.
        for _ in range(2):
            entry.stamps, changed = _stamps(_watched(path, destination)), False
            with self._noting(path, entry):
                self._prepare(path)
                changed, was_altered = write(path, destination, entry)
                drifted |= was_altered
                entry.digest = digest_of(destination)
            if not changed:
                break
            self.changed.add(path)
        return drifted

    def _write_values(
        self, path: str, destination: Destination, entry: _Entry
    ) -> tuple[bool, bool]:
        result = self._shared_file(path).write_values(destination.values)
        entry.only_ours = result.only_ours
        entry.notes = _notes(destination, result.clashes)
        return result.changed, result.repaired

    def _write_files(
        self, texts: Mapping[str, str], path: str, destination: Destination, entry: _Entry
    ) -> tuple[bool, bool]:
        if not (entry.files or entry.claimed):
            if owned.present(path, destination.files) != destination.files:
                entry.notes = [Note(destination.path, "taken")]
            entry.only_ours = False
            return False, False
        owned.remove(path, entry.files.keys() - destination.files.keys())
        changed = owned.write(path, {name: texts[it] for name, it in destination.files.items()})
        was_written = entry.files == destination.files
        entry.files, entry.claimed, entry.only_ours = destination.files, {}, True
        return changed, changed and was_written

    def _withdraw(self, path: str, entry: _Entry) -> None:
        entry.stamps = _stamps([path])
        if entry.files or entry.claimed:
            owned.remove(path, _our_files(path, entry), entry.claimed)
        elif self._shared_file(path).write_values([]).changed:
            self.changed.add(path)

    def _probe(self, name: str, probe: Destination) -> _Entry:
        """Look for a developer's own. If the file cannot be read, the last answer stands."""
        last, path = self._record.probes.get(name), self._locate(probe.path)
        if last and not _is_due(last, probe):
            return last
        entry = _Entry(probe.path, digest_of(probe), stamps=_stamps(_watched(path, probe)))
        try:
            if probe.files:
                is_ours = path in self._record.entries and self._record.entries[path].files
                is_theirs = owned.present(path, probe.files) not in ({}, probe.files)
                entry.notes = [Note(probe.path, "taken")] if is_theirs and not is_ours else []
            else:
                document = self._shared_file(path).settings()
                entry.notes = _notes(probe, values.clashes(document, probe.values))
        except (ClientError, OSError):
            entry.notes = last.notes if last else []
        return entry

    def _tend_folders(self) -> None:
        """Keep the machine's folders that were made for us open, and remove any that is empty."""
        for folder in sorted(self._record.folders, reverse=True):
            with contextlib.suppress(OSError):
                if self._public:
                    owned.open_folder(folder)
                os.rmdir(folder)
        self._record.folders = [*filter(os.path.isdir, self._record.folders)]

    def _shared_file(self, path: str) -> ManagedFile:
        return self._hook_file(path) or ManagedFile(path, None, self._records, public=self._public)

    @contextlib.contextmanager
    def _noting(self, path: str, entry: _Entry) -> Iterator[None]:
        """Note the block's failure, so that the other destinations are still seen to."""
        entry.notes = []
        try:
            yield
        except OSError as error:
            entry.notes = [Note(entry.path, "unwritable", warning=f"{path}: {error.strerror}")]
        except ClientError as error:
            entry.notes = [Note(entry.path, "broken", warning=str(error))]
        except Exception as error:
            entry.notes = [Note(entry.path, "unwritable", warning=f"{path}: {error!r}")]


def record_file(records: str) -> str:
    """The list of what is ours. It is there for as long as anything is."""
    return os.path.join(records, "setup", "destinations")


def _is_due(entry: _Entry | None, destination: Destination) -> bool:
    return not (entry and entry.digest == digest_of(destination) and entry.is_current)


def _our_files(path: str, entry: _Entry) -> dict[str, str]:
    """The files that we wrote. A link in place of their folder is someone's own."""
    if "" not in entry.files and owned.is_link(path):
        return {}
    found = owned.present(path, entry.claimed)
    return entry.files | {name: it for name, it in found.items() if it == entry.claimed[name]}


def _is_taken(path: str, destination: Destination) -> bool:
    return bool(owned.present(path, destination.files))


def _notes(destination: Destination, clashes: Iterable[values.Clash]) -> list[Note]:
    keys = [wanted.keys for wanted in destination.values]
    return [Note(destination.path, clash.kind, keys.index(clash.keys)) for clash in clashes]


def _watched(path: str, destination: Destination) -> list[str]:
    return owned.paths(path, destination.files) or [path]


def _stamps(paths: Iterable[str]) -> dict[str, str]:
    return {path: managed.stamp(path) for path in paths}
