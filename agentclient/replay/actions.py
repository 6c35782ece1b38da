"""One user's recorded actions, each once however many hooks it fired."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from agentclient.agents import registry
from agentclient.ledger import duplicates, segments
from agentclient.ledger.entries import Entry
from agentclient.machine import Machine

_MAX_OPEN = 2_000
_MAX_CALLS = 4  # of one action. More are repeats that no id tells apart.


@dataclass(slots=True)
class PastAction:
    time: float
    # The gate's records of it. None, if the gate was paused or could not read the call.
    calls: list[Entry] = field(default_factory=list)
    told: set[str] = field(default_factory=set)  # each answer: allow, rewrite, ask or deny


class History:
    """The actions from one time to another. They are told apart as findings are."""

    def __init__(self, machine: Machine, owner: str, since: float, until: float) -> None:
        self.segments = segments.find(machine, owner=owner, whole=True)
        self._since, self._until = since, until
        self.start = 0.0  # the time of the oldest record of all, once they have been read

    def __iter__(self) -> Iterator[PastAction]:
        recent: dict[str, duplicates.SeenAction] = {}
        unfinished: dict[str, PastAction] = {}
        for entry in self._calls():
            if not entry.action:
                if _was_to_be_judged(entry):
                    yield PastAction(entry.time)
                continue
            if duplicates.starts_action(recent, entry.action, entry):
                yield from _if_judged(unfinished.pop(entry.action, None))
                unfinished[entry.action] = PastAction(entry.time)
            action = unfinished[entry.action]
            action.told.add("ask" if entry.allowed_once else entry.verdict)
            if len(action.calls) < _MAX_CALLS and not _is_of_signed_hook(entry):
                action.calls.append(entry)
            if len(unfinished) > 2 * _MAX_OPEN:
                for oldest in [*unfinished][:_MAX_OPEN]:
                    del recent[oldest]
                    yield from _if_judged(unfinished.pop(oldest))
        for action in unfinished.values():
            yield from _if_judged(action)

    def _calls(self) -> Iterator[Entry]:
        for segment in self.segments:
            for entry, _ in segments.read(segment):
                if entry and entry.kind == "call":
                    self.start = min(self.start or entry.time, entry.time)
                    if self._since <= entry.time <= self._until:
                        yield entry


def _if_judged(action: PastAction | None) -> list[PastAction]:
    return [action] if action and action.calls else []


def _is_of_signed_hook(entry: Entry) -> bool:
    return entry.ms is None and bool(entry.matches) and not entry.workspaces


def _was_to_be_judged(entry: Entry) -> bool:
    if entry.agent not in (*registry.NAMES, registry.GENERIC):
        return False
    point = registry.load(entry.agent).POINTS.get(entry.point)
    return bool(point.judges if point else entry.error)
