import os
import sqlite3
from contextlib import closing

import pytest

from agentclient.ledger import chain
from agentclient.policy.messages import Tamper
from tests.support.calls import chained


def fill(machine, times):
    with chain.writing(machine) as ledger:
        for at in times:
            ledger.append(Tamper(time=at, agent="cursor", layer="system", change="deleted"))
        ledger.trim()


def verify(machine):
    with chain.reading(machine) as ledger:
        return ledger.verify()


@pytest.mark.parametrize(
    ("statement", "complaint"),
    [
        (
            "UPDATE links SET body = replace(body, 'deleted', 'changed') WHERE seq = 3",
            "3 was altered",
        ),
        ("DELETE FROM links WHERE seq = 1", "before record 2"),
        ("DELETE FROM links WHERE seq = 3", "before record 4"),
        ("DELETE FROM links WHERE seq = 5", "end at record 5"),
        ("DELETE FROM links", "end at record 5"),
        ("DELETE FROM chain", "damaged"),
    ],
)
def test_verify_says_where_the_chain_was_changed(machine, statement, complaint):
    fill(machine, range(5))
    assert verify(machine) == 5
    with closing(sqlite3.connect(chain.path(machine))) as db, db:
        db.execute(statement)
    with pytest.raises(chain.Damaged, match=complaint):
        verify(machine)


def test_past_the_quota_the_oldest_unsent_become_a_chained_gap(machine, monkeypatch):
    monkeypatch.setattr(chain, "QUOTA", 100_000)
    fill(machine, range(3))
    with chain.writing(machine) as ledger:
        offered = ledger.offer(2)
    for start in range(3, 2_003, 200):
        fill(machine, range(start, start + 200))
        assert os.path.getsize(chain.path(machine)) <= 100_000
    kept = [event["time"] for event in chained(machine, "tamper")]
    [gap] = chained(machine, "gap")
    assert kept == [0, 1, *range(2 + gap["dropped"], 2_003)]
    assert verify(machine) == len(kept) + 1
    with chain.reading(machine) as ledger:
        assert list(ledger.links(limit=2)) == offered


def test_a_new_epoch_carries_over_only_what_is_unsent(machine):
    fill(machine, range(5))
    with chain.writing(machine) as ledger:
        ledger.acknowledge(ledger.offer(3)[-1].seq)
        ledger.start_epoch()
        assert [link.seq for link in ledger.offer(10)] == [1, 2]
    assert [event["time"] for event in chained(machine)] == [3, 4]
    assert verify(machine) == 2


def test_acknowledged_links_are_pruned_and_the_rest_still_verifies(machine, monkeypatch):
    monkeypatch.setattr(chain, "KEPT_AFTER_SENDING", 2)
    fill(machine, range(6))
    with chain.writing(machine) as ledger:
        ledger.acknowledge(ledger.offer(5)[-1].seq)
    assert verify(machine) == 3
