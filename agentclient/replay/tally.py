"""One user's counts, and the answer that those of all of a device's users make."""

from collections.abc import Sequence

import msgspec

from agentclient.policy.messages import MAX_ACTIONS, Count, QuestionAnswer, RuleCount
from agentclient.policy.questions import MAX_DAYS
from agentclient.policy.release import Question

MAX_USERS = 100  # whose histories one device reads


class Tally(msgspec.Struct):
    actions: Count
    days: Count  # of the question's period, which the history reaches into
    rules: list[RuleCount]  # one for each of the question's
    has_history: bool = True  # whether any of the user's files could be read

    def fits(self, question: Question) -> bool:
        """Whether these can be a user's counts for the question."""
        return (
            self.actions <= MAX_ACTIONS // MAX_USERS
            and self.days <= MAX_DAYS
            and [it.rule for it in self.rules] == [it["id"] for it in question["rules"]]
            and all(it.fits(self.actions) for it in self.rules)
        )


def answer(
    digest: str, question: Question, tallies: Sequence[Tally], unread: int
) -> QuestionAnswer:
    """The sums. The history's reach is that of the user with the most actions."""
    rules = []
    for counts in zip(*(tally.rules for tally in tallies), strict=True):
        total = RuleCount(
            rule=counts[0].rule,
            actions=sum(it.actions for it in counts),
            new=sum(it.new for it in counts),
            unknown=sum(it.unknown for it in counts),
        )
        if total.actions and question["kind"] == "hunt":
            total.first = max(min(it.first for it in counts if it.actions), question["since"])
            total.last = min(max(it.last for it in counts), question["until"])
        rules += [total] * bool(total.actions or total.unknown)
    return QuestionAnswer(
        question=digest,
        actions=sum(tally.actions for tally in tallies),
        days=max(((it.actions, it.days) for it in tallies), default=(0, 0))[1],
        unread_users=unread,
        rules=rules,
    )
