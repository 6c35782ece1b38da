import json
import os
import plistlib
import shutil
import stat
from pathlib import Path

import pytest

from agentclient.sync import config_sources
from tests.support.interceptor import Interceptor, Reply, private_certificate
from tests.support.processes import free_port
from tests.support.quick_laptop import QuickLaptop


def stamps(root):
    paths = (path for path in Path(root).rglob("*") if path.is_file())
    return {str(p.relative_to(root)): (p.stat().st_ino, p.stat().st_mtime_ns) for p in paths}


def test_enrolling_again_keeps_the_record_even_once_the_token_is_gone(laptop, team):
    device = laptop.status()["device"]
    team.hub.api("POST", f"enrollment-tokens/{team.token['id']}/revoke/", {})
    laptop.enroll(team.config)
    assert laptop.status()["device"] == device


def test_a_rejected_token_fails_a_first_install(fresh, team):
    done = fresh.enroll(team.config | {"token": "wrong"}, check=False)
    assert done.returncode == 1 and "token" in done.stderr
    assert fresh.status()["health"] == "failing"
    assert not fresh.system_file.exists()


def test_an_unreachable_server_leaves_it_pending_and_the_next_sync_finishes(fresh, team, wire):
    wire.rules["*"] = lambda request: None
    fresh.enroll(team.config)
    assert (fresh.status()["health"], fresh.status()["last_sync"]) == ("pending", None)
    assert fresh.sync(check=False).returncode == 1
    wire.rules.clear()
    fresh.sync()
    assert fresh.status()["health"] == "ok"


def test_bad_settings_name_the_field_and_change_nothing(laptop, team, tmp_path):
    fresh = QuickLaptop(tmp_path / "fresh")
    for each in (laptop, fresh):
        for key, value in (("server", "http://hub.example.com"), ("token", "$TOKEN")):
            before = stamps(each.root)
            config = json.dumps(team.config | {key: value})
            done = each.agent("enroll", "--config", "-", input=config, check=False)
            assert done.returncode == 1 and f'"{key}"' in done.stderr
            assert stamps(each.root) == before
    assert not os.path.exists(fresh.machine.state_dir)


def test_a_profile_may_follow_the_package_and_is_read_again_each_round(tmp_path, team, new_team):
    mac = QuickLaptop(tmp_path / "mac", "macos")
    mac.agent("enroll")
    assert (mac.status()["health"], mac.problems()) == ("pending", ["no-settings"])
    profile = Path(mac.machine.local(config_sources.PLIST))
    profile.parent.mkdir(parents=True)
    profile.write_bytes(plistlib.dumps(team.config, fmt=plistlib.FMT_BINARY))
    mac.sync()
    assert mac.system_file.exists()
    other = new_team()
    other.forbid("theirs")
    profile.write_bytes(plistlib.dumps(team.config | {"groups": [other.name]}))
    mac.sync()
    assert {each["name"] for each in mac.status()["sets"]} == {team.name, other.name}


@pytest.mark.parametrize("scope", ["user", "plugin"])
def test_an_install_without_root_lives_in_the_home(fresh, team, scope):
    fresh.enroll(team.config, "--scope", scope)
    fresh.agent("enroll")
    fresh.sync()
    assert (fresh.status()["health"], fresh.status()["scope"]) == ("ok", scope)
    assert team.record(fresh)["scope"] == scope
    assert sorted(os.listdir(fresh.root)) == ["enrollment.json", "home"]


def test_a_hundred_syncs_with_no_change_are_one_request_each_and_write_no_hook(
    tmp_path, team, wire
):
    mac = QuickLaptop(tmp_path / "mac", "macos")
    team.forbid("old", hooks={"stop": [{"script": "a.sh"}]}, scripts={"a.sh": "#!/bin/sh\necho {}"})
    mac.enroll(team.config)
    mac.sync()
    before = stamps(mac.root)
    wire.requests.clear()
    for _ in range(100):
        mac.sync()
    assert [request.route for request in wire.requests] == ["check-in"] * 100
    changed = {Path(name).name for name, _ in stamps(mac.root).items() ^ before.items()}
    assert changed <= {"device.json", "status.json"}


@pytest.mark.parametrize("serial", ["To Be Filled By O.E.M.", None], ids=["placeholder", "own"])
def test_a_clone_gets_a_record_and_a_chain_of_its_own(fresh, team, tmp_path, serial):
    if serial:
        firmware = fresh.root / "sys/class/dmi/id/product_serial"
        firmware.parent.mkdir(parents=True)
        firmware.write_text(serial)
    fresh.enroll(team.config)
    fresh.verdict("old 1")
    fresh.sync()
    clone = QuickLaptop(shutil.copytree(fresh.root, tmp_path / "clone"))
    for round_number in (2, 3):
        for each in (fresh, clone):
            each.sync()
            each.verdict(f"old {round_number}")
            each.sync()
    records = [team.record(each) for each in (fresh, clone)]
    assert records[0]["id"] != records[1]["id"]
    assert "chain-broken" not in json.dumps(records)
    assert len(team.findings()) == 5


def test_a_device_that_a_restored_server_does_not_know_enrolls_again(laptop):
    file = Path(laptop.machine.private_dir, "device.json")
    known = json.loads(file.read_text())
    known["enrolled"]["credential"] = "issued-after-the-backup"
    file.write_text(json.dumps(known))
    laptop.sync()
    assert laptop.status()["device"] != known["enrolled"]["device"]


def test_a_proxy_with_a_password_and_a_private_ca_work(fresh, team, tmp_path):
    authority = private_certificate(tmp_path, "hub.example.test")
    with Interceptor(team.hub.port, authority) as front, Interceptor(front.port) as proxy:
        config = team.config | {
            "server": f"https://hub.example.test:{front.port}",
            "proxy": f"http://me:p%40ss@127.0.0.1:{proxy.port}",
        }
        fresh.enroll(config)
        assert (fresh.status()["health"], fresh.problems()) == ("pending", ["certificate"])
        fresh.enroll(config | {"ca_file": str(authority)})
        assert fresh.status()["health"] == "ok"
        assert {r.headers["proxy-authorization"] for r in proxy.requests} == {"Basic bWU6cEBzcw=="}


def test_the_systems_trust_store_and_proxy_are_used(fresh, team, tmp_path):
    authority = private_certificate(tmp_path)
    with Interceptor(team.hub.port, authority) as front, Interceptor(front.port) as proxy:
        env = {"SSL_CERT_FILE": str(authority), "https_proxy": proxy.url}
        config = json.dumps(team.config | {"server": front.url})
        done = fresh.process("enroll", "--config", "-", input=config, env=env)
        assert "Health: ok" in done.stdout and proxy.requests


def test_a_redirect_is_not_followed_with_the_credential(laptop, wire):
    with Interceptor(free_port()) as elsewhere:
        wire.rules["*"] = lambda request: Reply(307, headers={"Location": elsewhere.url})
        assert laptop.sync(check=False).returncode == 1
        assert elsewhere.requests == []


def test_every_command_works_with_no_tty_no_home_and_an_ascii_stream(tmp_path, team):
    laptop = QuickLaptop(tmp_path / "Zoë's laptop")
    team.forbid("old", contact="Zoë ☎")
    options = {"env": {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}, "umask": 0o077}
    laptop.process("enroll", "--config", "-", input=json.dumps(team.config), **options)
    assert laptop.verdict("old ☃") == "deny"
    for command in (["sync"], ["status"], ["log"], ["doctor"], ["pause", "--end"]):
        assert laptop.process(*command, **options).stdout
    modes = {"status.json": 0o644, "ledger/ledger.db": 0o644, "private": 0o700, "spool": 0o1777}
    for name, mode in modes.items():
        assert stat.S_IMODE(os.stat(laptop.machine.state(name)).st_mode) == mode
    laptop.process("uninstall", **options)
    assert "uninstalled" in laptop.sync(check=False).stderr
    laptop.enroll(team.config)
    assert laptop.verdict("old") == "deny"
