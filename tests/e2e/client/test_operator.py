"""The emergency stop, offline bundles, and finding out what is wrong."""

import json
import socket
from pathlib import Path

import pytest

from tests.support.interceptor import Interceptor, Reply, private_certificate
from tests.support.processes import free_port


def test_a_pause_needs_no_server_and_is_reported(laptop, team, wire):
    wire.rules["*"] = lambda request: None
    laptop.agent("pause", "--for", "1h 30m", "--reason", "Release night")
    assert (laptop.verdict("old"), laptop.status()["health"]) == ("allow", "paused")
    wire.rules.clear()
    laptop.sync()
    record = team.record(laptop)
    assert record["state"] == "unprotected" and "Release night" in json.dumps(record)
    laptop.agent("pause", "--end")
    assert team.record(laptop)["state"] != "unprotected"
    for duration in ("4", "forever", "0h", "-1h", "31d"):
        assert (
            laptop.agent("pause", "--for", duration, "--reason", "x", check=False).returncode == 2
        )
    assert laptop.verdict("old") == "deny"


def test_a_bundle_updates_a_machine_with_no_network_unless_altered_or_older(fresh, team, wire):
    def export(name):
        team.hub.cli("bundle", "export", fresh.root / name, "--group", team.name)
        return fresh.root / name

    wire.rules["*"] = lambda request: None
    fresh.enroll(team.config)
    first = export("first.json")
    fresh.agent("sync", "--bundle", first)
    assert (fresh.verdict("old"), fresh.status()["health"]) == ("deny", "ok")
    team.forbid("new")
    second = export("second.json")
    spoilt = fresh.root / "spoilt.json"
    for text in (second.read_text().replace("Use the", "Use any"), second.read_text()[:-99], "{}"):
        spoilt.write_text(text)
        assert fresh.agent("sync", "--bundle", spoilt, check=False).returncode == 1
    assert fresh.verdict("new") == "allow"
    fresh.agent("sync", "--bundle", second)
    assert "older" in fresh.agent("sync", "--bundle", first, check=False).stderr
    assert fresh.verdict("new") == "deny"
    wire.rules.clear()
    fresh.sync()


def test_a_laptop_that_missed_several_key_rotations_catches_up(laptop, team):
    for role in ("root", "targets", "timestamp", "root", "snapshot"):
        team.hub.api("POST", "keys/rotate/", {"roles": {role: {}}})
    team.forbid("new")
    laptop.sync()
    assert laptop.verdict("new") == "deny"


def failed(laptop, **settings):
    options = ["--config", "-"] if settings else []
    done = laptop.agent("doctor", "--json", *options, input=json.dumps(settings), check=False)
    names = {check["name"] for check in json.loads(done.stdout) if check["result"] == "failed"}
    assert done.returncode == bool(names)
    return names


def test_doctor_tells_network_troubles_apart(laptop, team, wire, tmp_path, monkeypatch):
    config, nobody = team.config, f"http://127.0.0.1:{free_port()}"
    assert failed(laptop) == set()
    assert failed(laptop, **config | {"server": nobody}) == {"server"}
    assert failed(laptop, **config | {"proxy": nobody}) == {"proxy"}
    with Interceptor(team.hub.port, private_certificate(tmp_path)) as front:
        assert failed(laptop, **config | {"server": front.url}) == {"certificate"}
    wire.rules["*"] = lambda request: Reply(200, b"<html>Sign in</html>")
    assert failed(laptop) == {"proxy"}
    long_ago = {"Date": "Mon, 01 Jan 2024 00:00:00 GMT"}
    wire.rules["*"] = lambda request: Reply(404, request.forward().body, long_ago)
    assert failed(laptop) == {"clock"}
    wire.rules.clear()
    team.hub.api("POST", f"devices/{laptop.status()['device']}/revoke/", {})
    assert failed(laptop) == {"token"}

    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert failed(laptop) == {"dns"}


def test_doctor_names_a_rejected_token(fresh, team):
    fresh.enroll(team.config | {"token": "wrong"}, check=False)
    assert "token" in failed(fresh)


@pytest.mark.parametrize("file", ["system_file", "user_file"])
def test_doctor_finds_a_voided_file_and_leaves_it(laptop, file):
    path, text = getattr(laptop, file), '{"version": 1, "hooks": {"beforeFileEdit": []}}'
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    assert failed(laptop) == {"hook file"}
    assert "beforeFileEdit" in laptop.agent("doctor", check=False).stdout
    assert path.read_text() == text


def test_doctor_finds_what_ordinary_users_cannot_open(laptop):
    for path in (laptop.system_file, Path(laptop.machine.spool_dir), laptop.root / "opt"):
        mode = path.stat().st_mode
        path.chmod(0o700)
        assert failed(laptop) == {"permissions"}
        path.chmod(mode)
