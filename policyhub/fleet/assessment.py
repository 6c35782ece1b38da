"""From what a device said, and when, to its state. Pure, and needs no Django."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from agentclient.policy.messages import AgentReport, Report
from policyhub.fleet.states import CAUSES, STATES

STALE_AFTER = timedelta(days=7)
PROOF_LASTS = timedelta(days=14)
# One repair can be an accident; this many within a day is a fight over the file.
DRIFT_REPAIRS = 3

_RANK = list(STATES)


@dataclass(frozen=True)
class Facts:
    report: Report | None
    heard: datetime
    revoked: bool = False
    # When holding other releases than it should starts to count against it.
    behind_at: datetime | None = None
    # Rules reach every agent, while hooks are written for Cursor only.
    enforces_rules: bool = False
    enforces_hooks: bool = False


@dataclass(frozen=True)
class Assessment:
    cause: str
    agents: dict[str, str]  # each one's cause
    agent_found: bool
    review_at: datetime | None  # when time alone may change this

    @property
    def state(self) -> str:
        return CAUSES[self.cause].state


def assess(facts: Facts, now: datetime) -> Assessment:
    reported = facts.report.agents if facts.report else []
    present = [agent for agent in reported if agent.found or _proof_ends(agent, now)]
    cursor = next((agent for agent in reported if agent.name == "cursor"), None)
    causes = {
        agent.name: _cause(facts, agent, now)
        for agent in present or [cursor or AgentReport(name="cursor")]
    }
    deadlines = [
        facts.heard + STALE_AFTER,
        facts.behind_at,
        moment(facts.report.paused_until) if facts.report else None,
        *(_proof_ends(agent, now) for agent in present),
    ]
    return Assessment(
        cause=min(causes.values(), key=lambda cause: _RANK.index(CAUSES[cause].state)),
        agents=causes,
        agent_found=bool(present),
        review_at=min((when for when in deadlines if when and when > now), default=None),
    )


def moment(seconds: int) -> datetime | None:
    """A time from the protocol, where zero means never."""
    return datetime.fromtimestamp(min(seconds, 2**33), UTC) if seconds > 0 else None


def _proof_ends(agent: AgentReport, now: datetime) -> datetime | None:
    called = moment(agent.last_called)
    # A call from the far future is a wrong clock, and would otherwise be proof for ever.
    return called + PROOF_LASTS if called and abs(now - called) < PROOF_LASTS else None


def _cause(facts: Facts, agent: AgentReport, now: datetime) -> str:
    report = facts.report
    if now - facts.heard >= STALE_AFTER:
        return "silent"
    if facts.revoked:
        return "revoked"
    if report is None:
        return "no-report"
    if report.uninstalled:
        return "uninstalled"
    # The gate is wired in the layer that the client's scope names.
    wiring = {layer.state for layer in agent.layers if layer.layer == report.scope}
    paused = moment(report.paused_until)
    enforcing = facts.enforces_rules or (facts.enforces_hooks and agent.name == "cursor")
    in_order = {
        "write-failed": "failed" in wiring,
        "self-test-failed": agent.self_test == "failed",
        "problem": any(problem.failing for problem in report.problems),
        "tampering": agent.repairs >= DRIFT_REPAIRS,
        "old-release": facts.behind_at is not None and facts.behind_at <= now,
        "paused": paused is not None and paused > now,
        "no-policy": not enforcing,
        "not-wired": "written" not in wiring,
        "called": _proof_ends(agent, now) is not None,
        "untested": agent.self_test == "skipped",
    }
    return next((cause for cause, holds in in_order.items() if holds), "not-called")
