"""The hash chain of events for the server, in a database that every user may read.

It holds what is uploaded and nothing more. A link stays until the server has acknowledged it, and
for a while after, so that a developer can see what was sent.

Whoever may read a file may also lock it, and would so keep everyone's events out. Writers
therefore pass over SQLite's locks and take one that is root's alone, and readers work on a copy.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from agentclient import files
from agentclient.errors import ClientError
from agentclient.machine import Machine
from agentclient.policy.messages import Event, Gap, Link, link_hash

QUOTA = 32 * 1024 * 1024
KEPT_AFTER_SENDING = 2_000
ROW_OVERHEAD = 160
_READERS_WAIT = 10
_SCHEMA = """
BEGIN IMMEDIATE;
CREATE TABLE chain (epoch TEXT, head INT, head_hash TEXT, offered INT, acknowledged INT);
INSERT INTO chain VALUES (lower(hex(randomblob(8))), 0, '', 0, 0);
CREATE TABLE links (seq INTEGER PRIMARY KEY, body TEXT, previous TEXT, hash TEXT);
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT);
PRAGMA user_version = 1;
COMMIT;
"""
_TRANSIENT_ERRORS = (
    "SQLITE_BUSY",
    "SQLITE_CANTOPEN",
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_READONLY",
)


class Damaged(ClientError):
    pass


class Chain:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        row = db.execute(
            "SELECT epoch, head, head_hash, offered, acknowledged FROM chain"
        ).fetchone()
        # `offered` is the last link that may have reached the server.
        self.epoch, self.head, self._head_hash, self._offered, self.acknowledged = msgspec.convert(
            row, tuple[str, int, str, int, int]
        )

    def append(self, event: Event) -> None:
        self._extend([msgspec.json.encode(event).decode()])

    def links(self, after: int = 0, limit: int = -1) -> Iterator[Link]:
        query = "SELECT seq, body, previous, hash FROM links WHERE seq > ? ORDER BY seq LIMIT ?"
        for row in self._db.execute(query, (after, limit)):
            yield msgspec.convert(dict(zip(Link.__struct_fields__, row, strict=True)), Link)

    def offer(self, limit: int) -> list[Link]:
        """Return the oldest links that await acknowledgement. They never change from here on."""
        links = list(self.links(self.acknowledged, limit))
        if links and links[-1].seq > self._offered:
            self._offered = links[-1].seq
            self._save()
        return links

    def acknowledge(self, seq: int) -> None:
        self.acknowledged = seq
        self._save()
        self._db.execute("DELETE FROM links WHERE seq <= ?", (seq - KEPT_AFTER_SENDING,))

    def start_epoch(self) -> None:
        """Begin a new chain, for a new device record, with whatever is still unsent."""
        self.epoch = os.urandom(8).hex()
        unsent, self._offered, self.acknowledged = self.acknowledged, 0, 0
        self._relink(keep=0, resume=unsent, first=[])

    def revise(self, having: str, change: Callable[[Event], Event]) -> None:
        """Change the events that hold this text, of those that cannot have reached the server."""
        query = "SELECT seq, body FROM links WHERE seq > ? AND instr(body, ?) ORDER BY seq"
        first = 0
        for seq, body in self._db.execute(query, (self._offered, having)).fetchall():
            try:
                event = msgspec.json.decode(body, type=Event)
            except msgspec.DecodeError:  # The server sets it aside.
                continue
            if (changed := change(event)) != event:
                row = (msgspec.json.encode(changed).decode(), seq)
                self._db.execute("UPDATE links SET body = ? WHERE seq = ?", row)
                first = first or seq
        if first:
            self._relink(keep=first - 1, resume=first - 1, first=[])

    def trim(self) -> None:
        """Past the quota, replace the oldest unsent events with a record of the gap."""
        if self._db.execute("PRAGMA page_count").fetchone()[0] * 4096 <= QUOTA:
            return
        sizes = "SELECT seq, length(body) FROM links WHERE seq > ? ORDER BY seq DESC"
        used, last_lost = 0, 0
        for seq, size in self._db.execute(sizes, (self._offered,)):
            used += size + ROW_OVERHEAD
            if used > QUOTA // 2:
                last_lost = seq
                break
        if last_lost:
            lost = self.links(self._offered, last_lost - self._offered)
            dropped = sum(_event_count(link.body) for link in lost)
            gap = Gap(time=int(time.time()), dropped=dropped, cause="ledger-quota")
            self._relink(self._offered, last_lost, [msgspec.json.encode(gap).decode()])

    def verify(self) -> int:
        """Check every link against the one before, and return their number. Raises Damaged."""
        count, last = 0, None
        for link in self.links():
            if link.hash != link_hash(self.epoch, link.seq, link.previous, link.body):
                raise Damaged(f"The ledger's chain is broken: record {link.seq} was altered.")
            first_kept = max(self.acknowledged - KEPT_AFTER_SENDING, 0) + 1
            follows = (link.seq, link.previous) == (last.seq + 1, last.hash) if last else None
            if follows is False or (follows is None and link.seq > first_kept):
                raise Damaged(f"The ledger's chain is broken before record {link.seq}.")
            count, last = count + 1, link
        if (self.head, self._head_hash) != ((last.seq, last.hash) if last else (0, "")):
            raise Damaged(f"The ledger's chain is broken: it should end at record {self.head}.")
        return count

    def note(self, name: str) -> str | None:
        """Return a named value, which is stored in the same transaction as the links."""
        row = self._db.execute("SELECT value FROM notes WHERE name = ?", (name,)).fetchone()
        return None if row is None else str(row[0])

    def set_note(self, name: str, value: str) -> None:
        if value != self.note(name):
            self._db.execute("REPLACE INTO notes VALUES (?, ?)", (name, value))

    def _relink(self, keep: int, resume: int, first: list[str]) -> None:
        """Keep the links up to `keep`, then chain `first` and the bodies after `resume`."""
        bodies = first + [link.body for link in self.links(resume)]
        self._db.execute("DELETE FROM links WHERE seq > ?", (keep,))
        self.head = keep
        self._head_hash = next((link.hash for link in self.links(keep - 1, 1)), "")
        self._extend(bodies)

    def _extend(self, bodies: Iterable[str]) -> None:
        for body in bodies:
            self.head += 1
            previous = self._head_hash
            self._head_hash = link_hash(self.epoch, self.head, previous, body)
            row = (self.head, body, previous, self._head_hash)
            self._db.execute("INSERT INTO links VALUES (?, ?, ?, ?)", row)
        self._save()

    def _save(self) -> None:
        self._db.execute(
            "UPDATE chain SET epoch = ?, head = ?, head_hash = ?, offered = ?, acknowledged = ?",
            (self.epoch, self.head, self._head_hash, self._offered, self.acknowledged),
        )


def path(machine: Machine) -> str:
    return machine.state("ledger", "ledger.db")


@contextmanager
def writing(machine: Machine) -> Iterator[Chain]:
    """Open the ledger for one transaction, making it if there is none."""
    files.make_dirs(machine.private_dir, 0o700)
    with files.Lock(machine.state("private", "ledger.lock")):
        if not os.path.exists(path(machine)):
            files.write_atomic(path(machine), b"")
        with _connected(machine, f"{Path(path(machine)).as_uri()}?mode=rw&nolock=1") as db:
            if db.execute("PRAGMA user_version").fetchone() == (0,):
                db.executescript("PRAGMA page_size = 4096; PRAGMA auto_vacuum = FULL;" + _SCHEMA)
            db.execute("BEGIN IMMEDIATE")
            yield Chain(db)
            db.execute("COMMIT")


@contextmanager
def reading(machine: Machine) -> Iterator[Chain]:
    with _connected(machine, ":memory:") as db:
        if copy := _consistent_copy(machine):
            db.deserialize(copy)
        yield Chain(db)


def record_unknown_gap(machine: Machine, cause: str) -> None:
    """Append a gap that says records may have been lost, where nobody could count them."""
    with writing(machine) as ledger:
        ledger.append(Gap(time=int(time.time()), dropped=0, cause=cause))


def set_aside(machine: Machine) -> None:
    """Move a damaged ledger out of the way. The last one is kept for whoever investigates."""
    files.remove(path(machine) + "-journal")
    os.replace(path(machine), path(machine) + ".damaged")


def _consistent_copy(machine: Machine) -> bytes:
    """Return the file's bytes between two transactions. One under way has a journal."""
    file, deadline = Path(path(machine)), time.monotonic() + _READERS_WAIT
    while time.monotonic() < deadline:
        copy = file.read_bytes()
        if not os.path.exists(f"{file}-journal") and copy == file.read_bytes():
            return copy
        time.sleep(0.05)
    raise ClientError(f"The ledger {file} is being written. Try again after the next sync.")


@contextmanager
def _connected(machine: Machine, uri: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(uri, uri=True, isolation_level=None)) as db:
            db.execute("PRAGMA temp_store = MEMORY")
            yield db
    except (sqlite3.Error, msgspec.DecodeError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorname", "").startswith(_TRANSIENT_ERRORS):
            raise ClientError(f"Cannot use the ledger {path(machine)}: {error}.") from error
        raise Damaged(f"The ledger {path(machine)} is damaged: {error}.") from error


def _event_count(body: str) -> int:
    """How many events a link stands for.

    An earlier gap that is dropped in its turn passes its count on.
    """
    is_gap = body.startswith('{"kind":"gap"')
    return msgspec.json.decode(body, type=Gap).dropped if is_gap else 1
