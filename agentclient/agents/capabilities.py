"""What each agent's hook points can do, as a table made from the agents' own declarations."""

from dataclasses import dataclass

from agentclient.agents import registry
from agentclient.agents.protocol import Capability

ABILITIES = ("block", "ask", "rewrite", "context")
EVIDENCE = {
    "tested": "run in our tests, with the version named",
    "seen": "seen in someone else's live run",
    "documented": "in the vendor's documentation",
    "reported": "reported at second hand",
}


@dataclass(frozen=True)
class Cell:
    evidence: str  # empty where the hook point cannot do it
    version: str
    caveat: str


@dataclass(frozen=True)
class HookPoint:
    agent: str
    title: str
    event: str
    block: Cell
    ask: Cell
    rewrite: Cell
    context: Cell
    fails: str

    @property
    def cells(self) -> list[Cell]:
        return [getattr(self, ability) for ability in ABILITIES]


def table() -> list[HookPoint]:
    return [
        HookPoint(
            agent.NAME,
            agent.TITLE,
            p.event,
            _cell(p.block),
            _cell(p.ask),
            _cell(p.rewrite),
            _cell(p.context),
            p.fails,
        )
        for agent in map(registry.load, registry.NAMES)
        for p in agent.POINTS.values()
        if p.moment != "other"
    ]


def _cell(known: Capability | None) -> Cell:
    return Cell(known.evidence, known.version, known.caveat) if known else Cell("", "", "")
