"""Turning one user's new spool records into events, within that user's own limits.

With `findings`, this is the privacy boundary: a field that is not copied never leaves the laptop.
"""

import time
from collections.abc import Callable
from datetime import UTC, datetime

import msgspec

from agentclient.agents import registry
from agentclient.ledger import chain, mcp_calls, requests, retention, segments, spool
from agentclient.ledger.entries import Entry
from agentclient.ledger.findings import FindingCollector, pseudonym
from agentclient.ledger.progress import Position, Progress, forget_absent
from agentclient.ledger.segments import Segment, SpoolFile
from agentclient.policy.messages import Counts, Event, ExemptionRequest, HookFailure, Signal

LATENCY_BUCKETS = (10, 25, 50, 100, 250, 500, 1000, 5000)
# What is past these waits in the spool for the next round.
MAX_RECORDS = 5_000
MAX_BYTES = 4 * 1024 * 1024
MAX_SURPLUS_FILES = 1_000
MAX_NEW_COUNTS = 100
# What is past these is reported again by the next call from there.
MAX_WORKSPACES = 200
MAX_PATH = 4_096
_IDLE_SECONDS = 60


class SpoolReader:
    def __init__(
        self,
        progress: Progress,
        owner_id: str,
        emit: Callable[[Event], None],
        *,
        key: str,
        with_subjects: bool,
        with_tools: bool,
        ledger_share: int,
    ) -> None:
        self.workspaces: dict[str, None] = {}
        self.requests: list[ExemptionRequest] = []
        self.is_behind = False  # whether files or records were left for the next round
        self.unwritten = 0  # records that this user's hooks could not write
        self._progress, self._user, self._owner_id = progress, progress.of(owner_id), owner_id
        self._append, self._key, self._ledger_share = emit, key, ledger_share
        self._with_tools = with_tools
        self._findings = FindingCollector(
            self._emit, self._user.recent, key, with_subjects, self._count_mcp_call
        )
        self._now = self._latest = int(time.time())
        self._records = self._bytes = self._files = self._new_counts = 0
        self._present: set[str] = set()
        self._pseudonym = ""

    @property
    def effort(self) -> float:
        """The work done, where 1 is a whole turn."""
        return max(
            self._records / MAX_RECORDS, self._bytes / MAX_BYTES, self._files / MAX_SURPLUS_FILES
        )

    def read(self, listed: list[SpoolFile], kept: retention.Limits) -> retention.Cleanup:
        """Read what is new in the user's files. Carry out the plan once the progress is saved."""
        surplus = listed[: -kept.files][:MAX_SURPLUS_FILES]
        examined = surplus + listed[-kept.files :]
        self._files, self.is_behind = len(examined), len(examined) < len(listed)
        self._user.name = segments.account_name(self._owner_id) or self._user.name
        name = self._user.name or self._owner_id
        self._pseudonym = pseudonym(self._key, name)
        found = segments.with_records(examined, self._owner_id, name)
        self._present = {segment.id for segment in found}
        self._read_tallies(examined)
        for segment in found:
            self._read(segment, self._progress.position(self._user, segment.id))
        self._findings.close()
        self._user.forget_actions(self._latest if self.is_behind else self._now)
        plan = retention.plan(self._user, examined, found, kept)
        self._count_unread_as_lost(plan)
        forget_absent(self._user.positions, self._present)
        return plan

    def _read_tallies(self, examined: list[SpoolFile]) -> None:
        tallies = [tally for each in examined if (tally := spool.read_tally(each.path))[1]]
        for identifier, count in tallies:
            if (new := count - self._user.tallies.get(identifier, 0)) > 0:
                self._user.tallies[identifier] = count
                self.unwritten += new
        self._count_lost("spool-unwritable", self.unwritten)
        forget_absent(self._user.tallies, {identifier for identifier, _ in tallies})

    def _read(self, segment: Segment, position: Position) -> None:
        start = position.offset
        if start >= segment.size or self._must_stop():
            return
        data = segments.contents(segment, start, MAX_BYTES - self._bytes + spool.MAX_RECORD)
        self._bytes += len(data)
        end, is_whole = data.rfind(b"\n") + 1, start + len(data) == segment.size
        # A last line that has no end is being written, unless the disk cut it short.
        is_torn = self.unwritten or abs(self._now - segment.modified) > _IDLE_SECONDS
        if (is_whole and is_torn) or len(data) - end >= spool.MAX_RECORD:
            end = len(data)
        self.is_behind |= not is_whole
        for entry, offset in segments.parse(data[:end]):
            if self._must_stop(in_file=True):
                return
            self._records += 1
            position.offset = start + offset
            position.records += entry.records if entry and _is_drop_note(entry) else 1
            self._handle(entry)
        position.offset = start + end

    def _must_stop(self, *, in_file: bool = False) -> bool:
        must = self._records >= MAX_RECORDS or self._new_counts >= MAX_NEW_COUNTS
        must |= self._bytes >= MAX_BYTES and not in_file
        self.is_behind |= must
        return must

    def _count_unread_as_lost(self, plan: retention.Cleanup) -> None:
        """Count what is unread in the files that are to go. What there is no time for, stays."""
        room = spool.USER_QUOTA
        for segment in plan.segments:
            position = self._user.positions[segment.id]
            if position.offset < segment.size:
                if room <= 0:
                    plan.removed.remove(segment.path)
                    continue
                data = segments.contents(segment, position.offset, spool.USER_QUOTA)
                room, self._bytes = room - len(data), self._bytes + len(data) // 8
                held, noted = spool.count_records(data)
                self._count_lost(
                    "spool-quota", held + (not data.endswith(b"\n")) + self._unread(noted)
                )
            position.offset, position.records = segment.size, 0

    def _handle(self, entry: Entry | None) -> None:
        if entry is None or (entry.kind == "call" and not _is_agent(entry.agent)):
            self._count_lost("unreadable", 1)
            return
        self._latest, at = int(entry.time), min(int(entry.time), self._now)
        if entry.kind == "call":
            self._handle_call(entry, at)
        elif entry.kind == "request":
            self.requests.append(requests.from_record(entry, self._pseudonym))
        elif entry.kind == "hook" and entry.exemptions:
            self._findings.count_uses(entry.exemptions, entry.agent, at)
        elif entry.kind == "hook" and entry.outcome != "ok":
            self._emit(
                HookFailure(time=at, hook=entry.hook, release=entry.release, outcome=entry.outcome)
            )
        elif entry.kind == "signal":
            self._emit(
                Signal(time=at, agent=entry.agent, signal=entry.signal, outcome=entry.outcome)
            )
        elif entry.kind == "dropped":
            if entry.segment in self._progress.positions:
                self._progress.position(self._user, entry.segment)
            self._count_lost("spool-quota", self._unread(entry.records))

    def _unread(self, dropped: int) -> int:
        """How many of the records that a hook dropped are not among those read from gone files.

        A note may be dropped in its turn, and the next one then covers both. So notes are set
        against all the files that are gone, not each against its own.
        """
        for segment, position in self._user.positions.items():
            if segment not in self._present:
                read = min(dropped, position.records)
                dropped, position.records = dropped - read, position.records - read
        return dropped

    def _handle_call(self, entry: Entry, at: int) -> None:
        if not self._with_tools:
            entry.mcp_server = entry.mcp_tool = ""
        called = self._progress.last_called
        called[entry.agent] = min(max(called.get(entry.agent, 0), at - at % 3_600), self._now)
        self._count(entry, at, self._findings.add_call(entry, at, self._pseudonym))
        for path in entry.workspaces[:50]:
            if len(path) <= MAX_PATH and len(self.workspaces) < MAX_WORKSPACES:
                self.workspaces[path] = None

    def _count(self, entry: Entry, at: int, new: bool) -> None:
        day = datetime.fromtimestamp(at, UTC).date().isoformat()
        if (counts := self._progress.counts.get(f"{day} {entry.agent}")) is None:
            counts = Counts(time=at, day=day, agent=entry.agent)
            self._new_counts += 1
            if not self._admit(counts):
                return
            self._progress.counts[f"{day} {entry.agent}"] = counts
        counts.actions += new and bool(entry.action)
        counts.errors += bool(entry.error)
        if entry.ms is not None:
            bucket = next((str(bound) for bound in LATENCY_BUCKETS if entry.ms <= bound), "inf")
            counts.latency[bucket] = counts.latency.get(bucket, 0) + 1

    def _count_mcp_call(self, entry: Entry, at: int) -> None:
        if self._user.unsent >= self._ledger_share:
            self._count_lost("ledger-quota", 1)
        elif not mcp_calls.count(self._user.mcp_calls, entry, at):
            self._count_lost("too-many-mcp-tools", 1)

    def _emit(self, event: Event) -> None:
        if self._admit(event):
            self._append(event)

    def _admit(self, event: Event) -> bool:
        """Whether this user's share of the ledger has room for it. If not, it is a loss."""
        if self._user.unsent >= self._ledger_share:
            self._count_lost("ledger-quota", 1)
            return False
        self._user.unsent += len(msgspec.json.encode(event)) + chain.ROW_OVERHEAD
        return True

    def _count_lost(self, cause: str, count: int) -> None:
        if count:
            self._progress.lost[cause] = self._progress.lost.get(cause, 0) + count


def _is_drop_note(entry: Entry) -> bool:
    """Whether the entry stands for the records that it counts, as in `spool.count_records`."""
    return entry.kind == "dropped" and not entry.segment


def _is_agent(name: str) -> bool:
    return name in registry.NAMES or name == registry.GENERIC
