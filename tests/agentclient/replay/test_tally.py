import msgspec
import pytest

from agentclient.policy import questions
from agentclient.policy.messages import RuleCount
from agentclient.replay.tally import Tally, answer
from tests.support.policy import release, rule

RULES = release(rule("shell", id="a", program="a"), rule("shell", id="b", program="b"))
NOW = 40 * 86_400


def tally(total=9, days=3, **counts):
    return Tally(total, days, [RuleCount(**{"rule": "base/a"} | counts), RuleCount(rule="base/b")])


def test_only_a_hunts_answer_has_times():
    users = [
        tally(actions=2, new=1, first=NOW - 50, last=NOW - 40),
        tally(total=1, days=30, actions=1, first=NOW - 9, last=NOW - 9),
    ]
    sent = {
        kind: msgspec.to_builtins(answer("d", questions.of_release(RULES, kind, 30, NOW), users, 1))
        for kind in ("backtest", "hunt")
    }
    counts = {"rule": "base/a", "actions": 3, "new": 1}
    whole = {"question": "d", "actions": 10, "days": 3, "unread_users": 1}
    assert sent["backtest"] == whole | {"rules": [counts]}
    assert sent["hunt"] == whole | {"rules": [counts | {"first": NOW - 50, "last": NOW - 9}]}


@pytest.mark.parametrize(
    "forged", [{"rule": "any text"}, {"actions": 10}, {"new": 1}, {"total": 10**7}, {"days": 31}]
)
def test_a_users_process_cannot_send_text_or_spoil_the_devices_answer(forged):
    question = questions.of_release(RULES, "hunt", 30, NOW)
    assert tally().fits(question) and not tally(**forged).fits(question)
