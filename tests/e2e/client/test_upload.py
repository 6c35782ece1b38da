"""Each event reaches the server once, and only the server's own word removes it."""

import json
from pathlib import Path

import pytest

from agentclient.ledger import chain
from tests.support.calls import spool_call
from tests.support.interceptor import Reply


def lose_the_answer(request):
    request.forward()


@pytest.mark.parametrize(
    "rules",
    [
        {"*": lambda request: None},
        {"*": lambda request: Reply(200, b"<html>Sign in</html>")},
        {"events": lambda request: Reply(200, b"<html>Sign in</html>")},
        {"events": lambda request: Reply(200, b"{}")},
        {"events": lambda request: Reply(200, b'{"name": "another batch"}')},
        {"events": lambda request: Reply(400, b"<html>Blocked</html>")},
        {"events": lambda request: Reply(503, headers={"Retry-After": "soon"})},
        {"events": lose_the_answer},
    ],
    ids=["down", "portal", "html", "empty", "other batch", "filter", "busy", "answer lost"],
)
def test_events_outlast_trouble_and_arrive_once(laptop, team, wire, rules):
    wire.rules.update(rules)
    assert laptop.verdict("old 1") == "deny"
    assert laptop.sync(check=False).returncode == 1
    assert laptop.status()["health"] == "ok"
    spool_call(laptop.machine, "old 2", rule=team.rule)
    wire.rules.clear()
    laptop.sync()
    laptop.sync()
    assert len(team.findings()) == 2
    assert laptop.problems() == []


def test_a_backlog_goes_in_batches_that_a_small_proxy_lets_through(laptop, team, wire):
    for n in range(1_100):
        spool_call(laptop.machine, f"old {n}", rule=team.rule)
    wire.rules["events"] = lambda r: Reply(413) if len(r.body) > 300_000 else r.forward()
    laptop.sync()
    sizes = [len(json.loads(r.body)["links"]) for r in wire.requests if r.route == "events"]
    assert max(sizes) == 1_000
    assert sum(finding["rule"] == team.rule for finding in team.hub.findings()) == 1_100


def test_an_event_that_the_server_cannot_read_is_set_aside(laptop, team):
    spool_call(laptop.machine, "old 1", rule=team.rule)
    with chain.writing(laptop.machine) as ledger:
        ledger.append({"kind": "finding", "time": "yesterday"})
    laptop.sync()
    assert len(team.findings()) == 1
    assert "Awaiting the server: 0" in laptop.agent("log", "--verify").stdout


def test_an_event_for_which_the_server_refuses_whole_batches_jams_nothing(laptop, team, wire):
    for n in range(9):
        spool_call(laptop.machine, f"old {n}", rule="poison" if n == 4 else team.rule)
    refusal = Reply(400, b'{"code": "invalid", "detail": "No."}')
    wire.rules["events"] = lambda r: refusal if b"poison" in r.body else r.forward()
    laptop.sync()
    assert len(team.findings()) == 8
    assert b"refused" in [r for r in wire.requests if r.route == "events"][-1].body


def test_a_corrupt_ledger_loses_and_repeats_no_finding(laptop, team, wire):
    spool_call(laptop.machine, "sent", rule=team.rule)
    laptop.sync()
    spool_call(laptop.machine, "unsent", rule=team.rule)
    wire.rules["*"] = lambda request: None
    laptop.sync(check=False)
    Path(chain.path(laptop.machine)).write_bytes(b"garbage" * 1_000)
    assert laptop.agent("log", "--verify", check=False).returncode == 1
    wire.rules.clear()
    laptop.sync()
    assert len(team.findings()) == 2
    laptop.agent("log", "--verify")
