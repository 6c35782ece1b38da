"""Deriving a device's state from its last report and the time. Pure, and needs no Django."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from agentclient.policy import presence
from agentclient.policy.messages import AgentReport, Report
from policyhub.fleet.states import CAUSES, STATES

STALE_AFTER = timedelta(days=7)
PROOF_LASTS = timedelta(seconds=presence.PROOF_SECONDS)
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
    # The agents in which its policy enforces anything. None stands for all.
    reached: Collection[str] | None = ()


@dataclass(frozen=True)
class Assessment:
    cause: str
    agents: dict[str, str]  # each one's cause
    agent_found: bool
    reassess_at: datetime | None  # when time alone may change this

    @property
    def state(self) -> str:
        return CAUSES[self.cause].state


def assess(facts: Facts, now: datetime) -> Assessment:
    """Find each agent's cause, and take the worst as the device's."""
    reported = facts.report.agents if facts.report else []
    counted = presence.counted(reported, now.timestamp()) or [AgentReport(name="cursor")]
    names = {agent.name for agent in counted}
    causes = {agent.name: _cause(facts, agent, names - {agent.name}, now) for agent in counted}
    worst = min(causes.values(), key=lambda cause: _RANK.index(CAUSES[cause].state))
    deadlines = [
        facts.heard + STALE_AFTER,
        facts.behind_at,
        from_unix_time(facts.report.paused_until) if facts.report else None,
        *(_proof_expiry(agent, now) for agent in counted),
    ]
    return Assessment(
        cause="partly-called" if worst == "not-called" and "called" in causes.values() else worst,
        agents=causes,
        agent_found=presence.present(counted[0], now.timestamp()),
        reassess_at=min((when for when in deadlines if when and when > now), default=None),
    )


def from_unix_time(seconds: int) -> datetime | None:
    """Convert a time of the protocol, in which zero means never."""
    return datetime.fromtimestamp(min(seconds, 2**33), UTC) if seconds > 0 else None


def _proof_expiry(agent: AgentReport, now: datetime) -> datetime | None:
    called = from_unix_time(agent.last_called)
    return called + PROOF_LASTS if called and presence.heard(agent, now.timestamp()) else None


def _cause(facts: Facts, agent: AgentReport, others: set[str], now: datetime) -> str:
    report = facts.report
    if now - facts.heard >= STALE_AFTER:
        return "silent"
    if facts.revoked:
        return "revoked"
    if report is None:
        return "no-report"
    if report.uninstalled:
        return "uninstalled"
    wiring = presence.gate_state(agent)
    paused = from_unix_time(report.paused_until)
    in_order = {
        "write-failed": wiring == "failed",
        "self-test-failed": agent.self_test == "failed",
        "problem": any(it.failing and it.agent not in others for it in report.problems),
        "tampering": agent.repairs >= DRIFT_REPAIRS,
        "old-release": facts.behind_at is not None and facts.behind_at <= now,
        "paused": paused is not None and paused > now,
        "no-policy": facts.reached is not None and agent.name not in facts.reached,
        "left-out": wiring == "skipped",
        "not-wired": wiring != "written",
        "called": _proof_expiry(agent, now) is not None,
        "untested": agent.self_test == "skipped",
    }
    return next((cause for cause, holds in in_order.items() if holds), "not-called")
