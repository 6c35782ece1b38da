"""One user's counts for a question."""

import math
from collections.abc import Callable

from agentclient.machine import Machine
from agentclient.policy.messages import RuleCount
from agentclient.policy.questions import DAY
from agentclient.policy.release import Question
from agentclient.replay.actions import History, PastAction
from agentclient.replay.judging import Judge, Outcome
from agentclient.replay.tally import Tally


def count(
    machine: Machine,
    question: Question,
    owner: str,
    home: str = "",
    on_match: Callable[[PastAction, Outcome], None] | None = None,
) -> Tally:
    """Judge the actions of this uid or SID. `on_match` gets each that a rule does or may match."""
    judge = Judge(machine, question, home)
    history = History(machine, owner, question["since"], question["until"])
    tally = Tally(0, 0, [RuleCount(rule=rule["id"]) for rule in question["rules"]])
    for action in history:
        outcome, at = judge.outcome(action), int(action.time)
        tally.actions += 1
        for number in outcome.matched:
            counted = tally.rules[number]
            counted.actions += 1
            counted.new += _was_let_pass(action, question["rules"][number]["action"])
            counted.first, counted.last = min(counted.first or at, at), max(counted.last, at)
        for number in outcome.unknown:
            tally.rules[number].unknown += 1
        if on_match and any(outcome):
            on_match(action, outcome)
    tally.has_history = bool(history.segments)
    if history.start:
        reach = question["until"] - max(history.start, question["since"])
        tally.days = max(math.ceil(reach / DAY), 0)
    return tally


def _was_let_pass(action: PastAction, rule_action: str) -> bool:
    """Whether nothing stopped the action. To a rewrite, a rewritten one is not new either."""
    return action.told.isdisjoint(("deny", "ask", *["rewrite"] * (rule_action == "rewrite")))
