"""A disk that is full or read-only, as a real tmpfs in a private mount namespace.

A scenario runs in there, and leaves the server as it last heard of the device.
"""

import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.calls import spool_call
from tests.support.processes import run
from tests.support.programs import CHECKOUT, need
from tests.support.quick_laptop import QuickLaptop


@pytest.fixture
def play(tmp_path, team):
    def play(scenario, *args, options="size=8m"):
        mount = f'mount -t tmpfs -o {options} tmpfs "$0" && exec "$@"'
        program = f"from tests.e2e.client.test_disks import *; inside({scenario.__name__})"
        argv = [need("unshare", "util-linux"), "-rm", "sh", "-c", mount, tmp_path, sys.executable]
        given = json.dumps([str(tmp_path), team.config, args])
        device = run([*argv, "-c", program], input=given, cwd=CHECKOUT).stdout.strip()
        return team.hub.api("GET", f"devices/{device}/")

    return play


def inside(scenario):
    folder, config, args = json.load(sys.stdin)
    laptop = QuickLaptop(Path(folder, "laptop"))
    laptop.enroll(config)
    assert laptop.verdict("old 0") == "deny"
    laptop.sync()
    device = laptop.status()["device"]
    scenario(laptop, *args)
    assert laptop.status()["device"] == device
    print(device)


def fill(laptop):
    with suppress(OSError), open(laptop.root.parent / "filler", "ab", buffering=0) as file:
        while True:
            file.write(bytes(65_536))


def remount(laptop, how):
    run(["mount", "-o", f"remount,{how}", "tmpfs", laptop.root.parent])


def assert_failing(laptop, code):
    assert laptop.status()["health"] == "failing" and code in laptop.problems()


def gaps(team, record):
    return team.hub.api("GET", f"events/?kind=gap&device={record['id']}")["results"]


def codes(record):
    return {it["code"] for it in record["report"].get("problems", ()) if it.get("failing")}


def deny_on_a_full_disk(laptop, rule):
    fill(laptop)
    assert_failing(laptop, "disk-full")
    for n in range(1, 15):
        with suppress(AssertionError):
            spool_call(laptop.machine, f"old {n} " + "x" * 200, rule=rule)
        if n == 10:
            assert "Free some space" in laptop.sync(check=False).stderr
            fill(laptop)
    assert laptop.sync(check=False).returncode == 1
    assert laptop.verdict("old 15") == "deny"
    assert_failing(laptop, "disk-full")


def test_on_a_full_disk_every_finding_is_sent_or_counted_and_the_server_is_told(play, team):
    record = play(deny_on_a_full_disk, team.rule)
    lost = sum(gap["count"] for gap in gaps(team, record))
    assert lost > 1 and len(team.findings()) + lost == 15
    assert (record["state"], codes(record)) == ("failing", {"disk-full"})


def pause_on_a_full_disk(laptop):
    for _ in range(2):
        fill(laptop)
        laptop.agent("pause", "--for", "1h", "--reason", "An outage")
        assert (laptop.verdict("old 1"), laptop.status()["health"]) == ("allow", "paused")
        fill(laptop)
        laptop.agent("pause", "--end")
        assert laptop.verdict("old 2") == "deny"
    laptop.agent("pause", "--for", "1h", "--reason", "Another outage")


def test_on_a_full_disk_a_pause_works_and_is_reported(play):
    record = play(pause_on_a_full_disk)
    assert record["report"]["paused_until"] and "disk-full" in codes(record)


def take_policy_on_a_full_disk_and_recover(laptop, group):
    settings = Path(laptop.machine.private_dir, "config.json")
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"groups": [group]}))
    fill(laptop)
    laptop.sync(check=False)
    assert laptop.verdict("new") == "deny"
    (laptop.root.parent / "filler").unlink()
    laptop.sync()
    laptop.sync()
    assert (laptop.status()["health"], laptop.problems()) == ("ok", [])


def test_on_a_full_disk_new_policy_arrives_and_freeing_space_ends_the_failure(play, new_team):
    other = new_team()
    other.forbid("new")
    assert play(take_policy_on_a_full_disk_and_recover, other.name)["state"] == "proven"


def lose_the_reserve(laptop):
    for path in Path(laptop.machine.private_dir).glob("*.reserve"):
        path.unlink()
    whole = laptop.system_file.read_bytes()
    fill(laptop)
    for _ in range(2):
        assert "No space left" in laptop.sync(check=False).stderr
    assert (laptop.verdict("old 1"), laptop.system_file.read_bytes()) == ("deny", whole)
    assert_failing(laptop, "disk-full")


def test_with_no_room_at_all_the_device_still_checks_in(play):
    record = play(lose_the_reserve)
    assert record["state"] == "failing" and "disk-full" in codes(record)


def use_up_the_inodes(laptop):
    with suppress(OSError):
        for n in range(1_000):
            (laptop.root / str(n)).touch()
    assert_failing(laptop, "disk-full")
    laptop.agent("pause", "--for", "1h", "--reason", "An outage")


def test_a_disk_with_no_room_for_another_file_is_full_too(play):
    assert "disk-full" in codes(play(use_up_the_inodes, options="size=8m,nr_inodes=300"))


def turn_read_only(laptop, recover):
    remount(laptop, "ro")
    assert_failing(laptop, "disk-read-only")
    for _ in range(2):
        assert "read-only volume" in laptop.sync(check=False).stderr
    assert laptop.verdict("old 1") == "deny"
    refused = laptop.agent("pause", "--for", "1h", "--reason", "An outage", check=False)
    assert refused.returncode == 1 and "mount it writable" in refused.stderr
    assert "read-only volume" in laptop.agent("doctor", check=False).stdout
    if recover:
        remount(laptop, "rw")
        laptop.sync()


def test_on_a_read_only_volume_the_device_checks_in_and_says_why_it_fails(play):
    record = play(turn_read_only, False)
    assert record["state"] == "failing" and "disk-read-only" in codes(record)


def test_a_volume_that_is_writable_again_is_the_same_device_and_no_clone(play, team):
    assert play(turn_read_only, True)["state"] == "proven"
    assert len(team.hub.api("GET", f"devices/?group={team.name}")["results"]) == 1


def serve_read_only(laptop):
    remount(laptop, "ro")
    with subprocess.Popen([*laptop.argv, "run"], stderr=subprocess.PIPE, text=True) as service:
        try:
            assert any("read-only volume" in line for line in service.stderr)
        finally:
            service.terminate()


def test_the_service_starts_on_a_read_only_volume_and_reports_it(play):
    assert "disk-read-only" in codes(play(serve_read_only))


def be_forgotten_while_read_only(laptop):
    file = Path(laptop.machine.private_dir, "device.json")
    known = json.loads(file.read_text())
    known["enrolled"]["credential"] += "x"
    file.write_text(json.dumps(known))
    remount(laptop, "ro")
    for _ in range(3):
        laptop.sync(check=False)


def test_a_credential_that_cannot_be_saved_is_asked_for_once(play, wire):
    play(be_forgotten_while_read_only)
    assert [request.route for request in wire.requests].count("enroll") == 2


@pytest.mark.parametrize("mode", [0o755, 0o777, None], ids=["755", "not sticky", "deleted"])
def test_a_spoilt_spool_folder_is_reported_mended_and_leaves_one_gap(laptop, team, mode):
    folder = laptop.machine.spool_dir
    os.chmod(folder, mode) if mode else shutil.rmtree(folder)
    assert_failing(laptop, "spool-unwritable")
    laptop.sync()
    laptop.sync()
    assert (os.stat(folder).st_mode & 0o7777, laptop.problems()) == (0o1777, [])
    assert [gap["detail"] for gap in gaps(team, team.record(laptop))] == ["spool-unwritable"]


def test_a_spool_folder_that_a_user_owns_is_taken_back(laptop):
    if os.geteuid():
        pytest.skip("needs several users: run the tests as root")
    os.chown(laptop.machine.spool_dir, 41_001, -1)
    assert_failing(laptop, "spool-unwritable")
    laptop.sync()
    assert (os.stat(laptop.machine.spool_dir).st_uid, laptop.problems()) == (0, [])


def mount_the_spool_read_only(laptop):
    run(["mount", "-o", "bind,ro", laptop.machine.spool_dir, laptop.machine.spool_dir])
    laptop.sync(check=False)


def test_a_spool_on_a_read_only_mount_of_its_own_is_reported(play):
    assert "disk-read-only" in codes(play(mount_the_spool_read_only))


@pytest.mark.parametrize(
    "name",
    ["var/lib/policyhub", "var/lib/policyhub/policy", "opt/policyhub", "opt/policyhub/bin",
     "etc/claude-code"],
)  # fmt: skip
def test_a_folder_that_is_closed_to_users_is_reported_mended_and_leaves_a_gap(laptop, team, name):
    (laptop.root / name).chmod(0o700)
    assert_failing(laptop, "closed-to-users")
    laptop.sync()
    assert ((laptop.root / name).stat().st_mode & 0o777, laptop.problems()) == (0o755, [])
    assert len(gaps(team, team.record(laptop))) == 1


def test_a_closed_folder_of_the_systems_is_left_alone_and_fails_the_device(laptop, team):
    (laptop.root / "opt").chmod(0o700)
    assert "chmod o+x" in laptop.sync(check=False).stderr
    assert codes(team.record(laptop)) == {"closed-to-users"}
    (laptop.root / "opt").chmod(0o711)
    laptop.sync()
    assert codes(team.record(laptop)) == set()
