"""A release that a device cannot use holds up its own set, and nothing else."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from agentclient import features
from agentclient.engine import kinds
from tests.support.interceptor import Reply

pytestmark = pytest.mark.usefixtures("downloads")

NEWER = {"context": [{"at": "start", "text": "Be careful."}]}


@pytest.fixture
def other(team, new_team):
    """A second set for the team's devices."""
    second = new_team()

    def forbid(*programs):
        second.forbid(*programs, groups=[team.name])
        return second

    return forbid


@pytest.fixture
def outdated(monkeypatch):
    monkeypatch.setattr(features, "FEATURES", features.FEATURES - {"context"})


def denied(laptop, *programs):
    return [program for program in programs if laptop.verdict(program) == "deny"]


def exempt(team):
    until = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    terms = {"rule": team.rule, "group": team.name, "reason": "Why", "expires": until}
    team.hub.api("POST", "exemptions/", terms)
    return next(e for e in team.hub.api("GET", "exemptions/")["results"] if e["rule"] == team.rule)


def holdings(team):
    rows = team.hub.api("GET", f"sets/{team.name}/holdings/")
    return {row["release"]: (row["offered"], row["held"]) for row in rows}


@pytest.mark.parametrize(
    ("code", "reply"),
    [
        ("client-too-old", lambda body: Reply(body=body)),
        ("release-refused", lambda body: Reply(body=body, cut=True)),
        ("release-refused", lambda body: Reply(body=body.replace(b'"new"', b'"nop"'))),
        ("release-withheld", lambda body: Reply(404, b'{"code": "not-found", "detail": "No."}')),
        ("release-withheld", lambda body: Reply(403, b"<html>Blocked</html>")),
    ],
    ids=["too new", "cut off", "altered", "withheld", "filtered"],
)
def test_other_sets_and_revocations_still_arrive(
    laptop, team, other, wire, outdated, monkeypatch, code, reply
):
    exemption = exempt(team)
    laptop.sync()
    assert denied(laptop, "old") == []
    digest = team.forbid("new", **NEWER)
    wire.rules["targets"] = lambda request: (
        reply(request.forward().body) if digest in request.path else request.forward()
    )
    second = other("theirs")
    team.hub.api("POST", f"exemptions/{exemption['id']}/revoke/")
    for _ in range(2):
        done = laptop.sync(check=False)
        assert done.returncode == 1 and f"release 2 of {team.name}" in done.stderr
        assert denied(laptop, "old", "new", "nop", "theirs") == ["old", "theirs"]
        assert (laptop.status()["health"], laptop.problems()) == ("failing", [code])
    assert team.record(laptop)["state"] == "failing"
    assert (holdings(team), holdings(second)) == ({2: (1, 0), 1: (0, 1)}, {1: (1, 1)})

    wire.rules.clear()
    monkeypatch.undo()
    laptop.sync()
    assert denied(laptop, "old", "new", "theirs") == ["new", "theirs"]
    assert (laptop.problems(), team.record(laptop)["state"]) == ([], "proven")


def test_a_fresh_device_gets_the_rest_and_says_what_it_lacks(fresh, team, other, wire, outdated):
    digest = team.forbid("new", **NEWER)
    other("theirs")
    assert "Nothing of this set is enforced" in fresh.enroll(team.config, check=False).stderr
    assert denied(fresh, "old", "new", "theirs") == ["theirs"]
    fresh.sync(check=False)
    assert (fresh.status()["health"], team.record(fresh)["state"]) == ("failing", "failing")
    assert sum(digest in request.path for request in wire.requests) == 1


def test_a_fresh_pilot_falls_back_on_the_stable_release(fresh, team, outdated):
    rule = {"id": "forbidden", "shell": {"program": "new"}, "message": "No."}
    document = {"schema": 1, "name": team.name, "layer": "enterprise", "groups": [team.name]}
    files = [{"text": json.dumps(document | {"rules": [rule]} | NEWER)}]
    team.hub.api("POST", "publish/", {"files": files, "rollout": {"groups": [team.name]}})
    fresh.enroll(team.config, check=False)
    assert (denied(fresh, "old", "new"), fresh.problems()) == (["old"], ["client-too-old"])
    assert holdings(team) == {2: (1, 0), 1: (0, 1)}


def test_a_kind_of_rule_that_the_client_lacks_is_neither_taken_nor_kept(laptop, team, monkeypatch):
    laptop.sync()
    team.forbid("new")
    monkeypatch.delitem(kinds.TOPICS, "shell")
    done = laptop.sync(check=False)
    assert "no kind of rule 'shell'" in done.stderr
    assert (laptop.status()["sets"], laptop.problems()) == ([], ["release-refused"])


def test_a_set_that_stayed_behind_can_be_taken_away(laptop, team, outdated):
    team.forbid("new", **NEWER)
    laptop.sync(check=False)
    team.forbid("new", os=["windows"], **NEWER)
    laptop.sync()
    assert (laptop.status()["sets"], laptop.problems()) == ([], [])


def test_a_server_that_goes_away_midway_changes_nothing(laptop, team, other, wire, outdated):
    team.forbid("new", **NEWER)
    laptop.sync(check=False)
    other("theirs")
    wire.rules["targets"] = lambda request: Reply(503)
    laptop.sync(check=False)
    assert denied(laptop, "old", "theirs") == ["old"]
    assert sorted(laptop.problems()) == ["client-too-old", "server-busy"]


def test_a_bundle_gives_what_it_can(fresh, team, other, new_team, wire, outdated):
    def take_bundle():
        file = fresh.root / "bundle.json"
        team.hub.cli("bundle", "export", file, "--group", team.name)
        return fresh.agent("sync", "--bundle", file, check=False)

    configured = new_team()
    wire.rules["*"] = lambda request: None
    fresh.enroll(team.config | {"groups": [configured.name]})
    assert take_bundle().returncode == 0
    team.forbid("new", **NEWER)
    other("theirs")
    configured.forbid("absent")
    done = take_bundle()
    assert done.returncode == 1 and "the bundle lacks it" in done.stderr
    assert denied(fresh, "old", "new", "theirs", "absent") == ["old", "theirs"]
    assert {"client-too-old", "release-withheld"} <= {*fresh.problems()}
