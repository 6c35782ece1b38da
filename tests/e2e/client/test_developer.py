"""What a developer can do at the laptop with no root."""

import json
import os
import shutil
import tempfile
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.support.calls import spool_call
from tests.support.quick_laptop import QuickLaptop

NOBODY = 65534
NAMES = ("forbidden", "second")


@pytest.fixture
def fresh(team):
    """In a folder that other accounts can enter, as pytest's own is not."""
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o755)
    yield QuickLaptop(folder / team.name)
    shutil.rmtree(folder)


@contextmanager
def without_root(laptop):
    if os.geteuid():
        os.chmod(laptop.machine.private_dir, 0)
    else:
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        yield
    finally:
        if os.getresuid()[2] == 0:
            os.setresuid(0, 0, 0)
        os.chmod(laptop.machine.private_dir, 0o700)


def lines(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_status_log_and_doctor_need_no_root_and_no_network(laptop, team, wire):
    commands = [["status"], ["log"], ["log", "--verify"], ["log", "--outgoing"], ["doctor"]]
    spool_call(laptop.machine, "warm up --token a")
    for command in commands:
        laptop.agent(*command)  # Another account may be unable to import from this checkout.
    wire.requests.clear()
    with without_root(laptop):
        spool_call(laptop.machine, "old --password hunter2 \x1b[2J", rule=team.rule)
        status, log, verify, outgoing, doctor = (
            laptop.agent(*command, check=command != ["doctor"]).stdout for command in commands
        )
        refused = laptop.sync(check=False)
    assert f"{team.name}, release 1: enterprise layer, enforce" in status and team.rule in status
    assert f"old --password [redacted] \\x1b[2J  [{team.rule}, ref R-1]" in log
    assert ("warm up" in log) == (os.geteuid() != 0)
    assert "intact" in verify and team.rule in outgoing and "run as root" in doctor
    assert refused.returncode == 1 and "as root" in refused.stderr
    assert wire.requests == []


def test_log_shows_an_action_once_before_any_sync(laptop, team):
    laptop.cursor().shell("old --now")
    laptop.cursor().shell("git status")
    denied, allowed = laptop.agent("log").stdout.splitlines()
    assert "cursor  deny    shell   old --now" in denied and team.rule in denied
    assert allowed.endswith("allow   shell   git status")
    assert laptop.agent("log", "--findings").stdout.splitlines() == [denied]


def test_outgoing_shows_exactly_what_goes_over_the_wire(laptop, wire):
    laptop.verdict("old")
    before = lines(laptop.agent("log", "--outgoing"))
    coming = [row["event"] for row in before if row["route"] == "events"]
    laptop.sync()
    report, *rest = lines(laptop.agent("log", "--outgoing"))
    events = [row for row in rest if row["route"] != "tools"]
    bodies = {request.route: json.loads(request.body or "{}") for request in wire.requests}
    sent = [json.loads(link["body"]) for link in bodies["events"]["links"]]
    assert report["report"] == bodies["check-in"]["report"]
    assert [(row["state"], row["event"]) for row in events] == [("sent", event) for event in sent]
    assert [event | {"user": ""} for event in coming] == [event | {"user": ""} for event in sent]


def test_the_log_exports_as_ndjson_and_otlp(laptop, team):
    spool_call(laptop.machine, "old --token hunter2", rule=team.rule, agent="codex")
    [row] = lines(laptop.agent("log", "--export"))
    assert (row["agent"], row["subject"]) == ("codex", "old --token [redacted]")
    [body] = lines(laptop.agent("log", "--export", "otlp"))
    [record] = body["resourceLogs"][0]["scopeLogs"][0]["logRecords"]
    assert int(record["timeUnixNano"]) == pytest.approx(row["time"] * 1e9, abs=1e6)
    assert {"key": "policyhub.verdict", "value": {"stringValue": "deny"}} in record["attributes"]


def test_a_request_is_previewed_queued_sent_and_granted(laptop, team):
    laptop.agent("request", "--help")
    spool_call(laptop.machine, "warm up --token a", reference="")
    laptop.agent("log")
    laptop.status()
    with without_root(laptop):
        spool_call(laptop.machine, "old --token hunter2", rule=team.rule)
        asked = laptop.agent("request", "r-1", "--reason", "A hotfix", "--attach", input="y\n")
        assert "old --token [redacted]" in asked.stdout
        assert [request["state"] for request in laptop.status()["requests"]] == ["queued"]
    laptop.sync()
    assert f"R-1 {team.rule}: waiting" in laptop.agent("status").stdout
    request = waiting(team)
    assert (request["reason"], request["command"]) == ("A hotfix", "old --token [redacted]")
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    team.hub.in_person("POST", f"exemption-requests/{request['id']}/grant/", {"expires": tomorrow})
    laptop.sync()
    assert f"R-1 {team.rule}: granted until" in laptop.agent("status").stdout
    assert laptop.verdict("old") == "allow"


def test_a_request_carries_no_command_unless_the_developer_agrees(laptop, team):
    message = laptop.cursor().shell("old --now").message
    [reference] = [row["reference"] for row in lines(laptop.agent("log", "--export"))]
    assert reference in message
    assert laptop.agent("request", "nope", "--reason", "x", check=False).returncode == 1
    assert "--reason" in laptop.agent("request", reference, check=False).stderr
    asking = ("request", reference, "--reason", "A hotfix", "--attach")
    assert "Nothing was sent" in laptop.agent(*asking, input="", check=False).stderr
    assert "was sent" in laptop.agent(*asking, input="n\n").stdout
    request = waiting(team)
    assert request["command"] == ""
    team.hub.in_person(
        "POST", f"exemption-requests/{request['id']}/refuse/", {"note": "Use the pipeline"}
    )
    laptop.sync()
    assert "refused (Use the pipeline)" in laptop.agent("status").stdout


def blocked_twice(laptop, team):
    """The reference of a command that two rules block, and Cursor in that conversation."""
    rules = [{"id": name, "shell": {"program": "old"}, "message": "No."} for name in NAMES]
    team.forbid(rules=rules)
    laptop.sync()
    cursor = laptop.cursor()
    return reference_in(cursor.shell("old").message), cursor


def reference_in(message):
    return message.partition("Reference: ")[2].split()[0]


def test_one_request_names_every_rule_that_blocks_the_command(laptop, team, wire):
    reference, _ = blocked_twice(laptop, team)
    other = f"{team.name}/second"
    said = laptop.agent("request", reference, "--reason", "A hotfix").stdout
    [sent] = [json.loads(each.body) for each in wire.requests if each.route == "requests"]
    assert (sent["rule"], sent["other_rules"]) == (team.rule, [other])
    assert f"lift {team.rule}, {other} was sent" in said and "does not cover" not in said
    assert f"{reference} {team.rule}, {other}: waiting" in laptop.agent("status").stdout


def test_an_older_server_takes_one_rule_and_the_next_can_be_asked_for(laptop, team, wire):
    def as_an_older_server(request):
        known = {k: v for k, v in json.loads(request.body).items() if k != "other_rules"}
        raw = json.dumps(known).encode()
        headers = request.headers | {"Content-Length": str(len(raw))}
        return replace(request, raw=raw, headers=headers).forward()

    wire.rules["requests"] = as_an_older_server
    reference, cursor = blocked_twice(laptop, team)
    said = laptop.agent("request", reference, "--reason", "A hotfix").stdout
    assert f"lift {team.rule} was sent.\nIt does not cover {team.name}/second." in said
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    grant = f"exemption-requests/{waiting(team)['id']}/grant/"
    team.hub.in_person("POST", grant, {"expires": tomorrow})
    laptop.sync()
    shown = laptop.agent("status").stdout
    assert f"{reference} {team.rule}: granted" in shown
    assert f"It does not cover {team.name}/second." in shown
    assert laptop.status()["requests"][0]["not_covered"] == [f"{team.name}/second"]
    again = reference_in(cursor.shell("old").message)
    said = laptop.agent("request", again, "--reason", "A hotfix").stdout
    assert f"lift {team.name}/second was sent" in said


def waiting(team):
    [request] = [
        r for r in team.hub.api("GET", "exemption-requests/")["results"] if r["rule"] == team.rule
    ]
    return request
