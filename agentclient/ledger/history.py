"""The caller's own recent records, straight from their spool. Root sees everyone's."""

from collections.abc import Iterator

from agentclient.ledger import actions, segments
from agentclient.ledger.segments import Entry
from agentclient.machine import Machine

_STRICTEST_FIRST = ("deny", "ask", "rewrite")


def entries(machine: Machine, containing: bytes = b"") -> Iterator[tuple[str, Entry]]:
    """Each record with its owner's name, oldest first for each owner."""
    for segment in segments.find(machine):
        for entry, _ in segments.read(segment, containing=containing):
            if entry is not None:
                yield segment.owner, entry


def decisions(machine: Machine) -> list[Entry]:
    """One entry for each action, however many hooks it fired, and for each failure and signal."""
    recent: dict[str, actions.Seen] = {}
    firsts: dict[str, Entry] = {}
    shown = []
    for owner, entry in entries(machine):
        if entry.kind == "call" and entry.action:
            new, match = actions.recognise(recent, key := owner + entry.action, entry)
            if new:
                shown.append(entry)
                firsts[key] = entry
            else:
                _merge(firsts[key], entry, match)
        elif _noteworthy(entry):
            shown.append(entry)
    return sorted(shown, key=lambda entry: entry.time)


def denial(machine: Machine, reference: str) -> Entry | None:
    """The latest call that gave this reference, whatever the case it was typed in."""
    wanted = reference.strip().lower()
    found = [
        entry
        for _, entry in entries(machine, b'"reference"')
        if entry.kind == "call" and wanted and entry.reference.lower() == wanted
    ]
    return max(found, key=lambda entry: (entry.verdict != "allow", entry.time), default=None)


def requests(machine: Machine) -> list[Entry]:
    return [e for _, e in entries(machine, b'"kind":"request"') if e.kind == "request"]


def _noteworthy(entry: Entry) -> bool:
    if entry.kind == "hook":
        return entry.outcome != "ok"
    return entry.kind == "signal" or bool(entry.error or entry.matches)


def _merge(first: Entry, later: Entry, match: segments.Match | None) -> None:
    verdicts = (first.verdict, later.verdict)
    first.verdict = next((v for v in _STRICTEST_FIRST if v in verdicts), first.verdict)
    first.matches = [match] if match else first.matches
    first.reference = later.reference if match else first.reference or later.reference
    first.error = first.error or later.error
