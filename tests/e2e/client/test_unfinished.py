"""A round that cannot finish, for whatever reason, leaves the device failing and says why."""

import json
import sys
from pathlib import Path

import pytest

from agentclient.ledger import intake
from agentclient.sync import enforcement, failure_report, pausing, releases, upload, wsl
from tests.support.calls import spool_call
from tests.support.interceptor import Reply
from tests.support.processes import eventually, run

REFUSAL = Reply(400, b'{"code": "invalid", "detail": "No."}')


def failures(team, laptop):
    """What the server holds against the device. `status` must agree on whether it is failing."""
    record = team.record(laptop)
    assert (record["state"] == "failing") == (laptop.status()["health"] == "failing")
    return {it["code"] for it in record["report"].get("problems", ()) if it.get("failing")}


def check_ins(wire):
    return [json.loads(r.body)["report"] for r in wire.requests if r.route == "check-in"]


def is_failing(report):
    return any(problem.get("failing") for problem in report.get("problems", ()))


def break_down(*_, **__):
    raise KeyError("a private command")


@pytest.mark.parametrize(
    ("module", "name"),
    [
        (releases, "build_policy"),
        (intake, "read_spools"),
        (enforcement, "write"),
        (upload, "send_events"),
        (wsl, "uncovered"),
    ],
)
def test_an_unexpected_exception_is_reported_until_it_is_over(laptop, team, wire, module, name):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, name, break_down)
        assert "internal error (KeyError at " in laptop.sync(check=False).stderr
        assert failures(team, laptop) == {"internal-error"}
        wire.requests.clear()
        laptop.sync(check=False)
        assert check_ins(wire) and all(map(is_failing, check_ins(wire)))
        assert "private command" not in json.dumps(check_ins(wire))
    laptop.sync()
    assert failures(team, laptop) == set()


@pytest.mark.parametrize(
    "reply", [REFUSAL, Reply(413), Reply(500), Reply(403, b"<html>Blocked</html>")]
)
def test_a_refused_report_gives_way_to_a_short_one_and_policy_arrives(laptop, team, wire, reply):
    wire.rules["check-in"] = lambda r: reply if b'"agents"' in r.body else r.forward()
    team.forbid("new")
    assert f"report was refused (HTTP {reply.status})" in laptop.sync(check=False).stderr
    assert (failures(team, laptop), laptop.verdict("new")) == ({"report-refused"}, "deny")
    wire.rules.clear()
    laptop.sync()
    assert failures(team, laptop) == set()


def test_a_server_that_refuses_all_events_hears_of_it(laptop, team, wire):
    spool_call(laptop.machine, rule=team.rule)
    wire.rules["events"] = lambda _: REFUSAL
    laptop.sync(check=False)
    assert failures(team, laptop) == {"events-refused"}


@pytest.mark.parametrize("name", ["private/sync.lock", "ledger/ledger.db"])
def test_a_file_that_cannot_be_opened_is_reported(laptop, team, name):
    path = Path(laptop.machine.state(name))
    path.unlink()
    path.mkdir()
    assert laptop.sync(check=False).returncode == 1
    assert failures(team, laptop)
    path.rmdir()
    laptop.sync()
    assert failures(team, laptop) == set()


def test_a_round_that_hangs_is_reported_meanwhile(laptop, team, monkeypatch):
    def hang(*_, **__):
        eventually(lambda: team.record(laptop)["state"] == "failing", "the announcement")
        seen.append(failures(team, laptop))

    seen, device = [], laptop.status()["device"]
    with monkeypatch.context() as patch:
        patch.setattr(failure_report, "STUCK_AFTER", 0)
        patch.setattr(pausing, "follow_settings", hang)
        laptop.sync()
    laptop.sync()
    assert seen == [{"round-stuck"}]
    assert (failures(team, laptop), laptop.status()["device"]) == (set(), device)


def test_rounds_that_are_killed_again_and_again_are_reported(laptop, team):
    program = (
        "import os; from agentclient.sync import enforcement;"
        "from agentclient.cli.main import main;"
        "enforcement.write = lambda *_, **__: os.kill(os.getpid(), 9); main()"
    )
    seen = []
    for _ in range(3):
        run([sys.executable, "-c", program, *laptop.argv[1:], "sync"], check=False)
        seen.append(failures(team, laptop))
    assert seen == [set(), set(), {"round-unfinished"}]
    laptop.sync()
    assert failures(team, laptop) == set()


def test_new_policy_is_in_force_before_any_spool_is_read(laptop, team, monkeypatch):
    def take(*args, **options):
        verdicts.append(laptop.verdict("new"))
        return real(*args, **options)

    verdicts, real = [], intake.read_spools
    monkeypatch.setattr(intake, "read_spools", take)
    team.forbid("new")
    laptop.sync()
    assert verdicts == ["deny"]
