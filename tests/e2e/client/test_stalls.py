"""Nothing in a user's hands keeps new policy or a repair from the device."""

import errno
import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from agentclient.install import layers
from tests.support.dead_mount import DeadMount
from tests.support.interceptor import rewritten
from tests.support.laptop import Laptop
from tests.support.policy import policy
from tests.support.processes import eventually, service
from tests.support.quick_laptop import QuickLaptop

THEIRS = '{"version": 1, "hooks": {"stop": [{"command": "theirs"}]}}'


def publish(team, layer, command):
    document = {"schema": 1, "name": f"{team.name}-{layer}", "layer": layer, "groups": [team.name]}
    document["hooks"] = {"stop": [{"id": "say", "command": command}]}
    if layer == "project":
        document["repos"] = ["git.example.com/acme/*"]
    team.hub.api("POST", "publish/", {"files": [{"text": json.dumps(document)}]})


def test_a_huge_value_in_a_helpers_folder_does_not_stop_the_sync(laptop, team):
    laptop.user_file.parent.mkdir(exist_ok=True)
    laptop.user_file.write_text(THEIRS)
    laptop.sync()
    for file in laptop.root.glob("var/lib/policyhub/users/dev/*.json"):
        file.write_text(file.read_text().replace('"theirs"', json.dumps("x" * 3_000_000)))
    laptop.sync()
    team.forbid("new")
    laptop.sync()
    assert laptop.verdict("new") == "deny"


@pytest.fixture
def reachable():
    """A laptop in a folder that other users can enter."""
    root = Path(tempfile.mkdtemp())
    root.chmod(0o755)
    yield Laptop(root)
    shutil.rmtree(root)


@pytest.mark.parametrize("uid", [0, 4242], ids=["the service's own user", "another user"])
def test_a_dead_mount_is_named_and_costs_only_its_own_workspace(reachable, team, wire, uid):
    laptop, plain = reachable, reachable.argv
    dead, sound = laptop.repository("mount/shop"), laptop.repository("shop")
    for layer in ("user", "project"):
        publish(team, layer, "echo old")
    with DeadMount(dead.parent) as mount:
        for path in (laptop.home, *laptop.home.rglob("*")):
            os.chown(path, uid, uid)
        laptop.enroll(team.config)
        laptop.cursor(dead, sound).tool("Read", file_path="a")
        laptop.sync()
        for layer in ("user", "project"):
            publish(team, layer, "echo new")
        laptop.argv = [*mount.enter, *plain]
        laptop.sync()
        for file in (laptop.user_file, sound / ".cursor/hooks.json"):
            assert "echo new" in file.read_text()
        assert "echo old" in (dead / ".cursor/hooks.json").read_text()
        assert f"{dead} was not checked or updated: reads hang" in laptop.agent("status").stdout
        told = json.dumps(team.record(laptop))
        assert "1 workspace" in told and "dead network mount" in told and str(dead) not in told

        wire.rules["check-in"] = lambda request: rewritten(request.forward(), next_check_in=2)
        with service(laptop):
            team.forbid("new")
            laptop.system_file.unlink()
            eventually(laptop.system_file.exists)
            eventually(lambda: laptop.cursor().tool("Shell", command="new").permission == "deny")
        assert "folder-hangs" in [problem["code"] for problem in laptop.status()["problems"]]
    assert list(mount.callers.values()) == [uid]  # one helper, in all those rounds, and never root
    laptop.argv = plain
    laptop.sync()
    assert "echo new" in (dead / ".cursor/hooks.json").read_text()
    assert laptop.status()["problems"] == []


def test_a_dead_mount_does_not_keep_the_client_from_leaving(laptop, team):
    dead, sound = laptop.repository("mount/shop"), laptop.repository("shop")
    publish(team, "project", "echo old")
    laptop.cursor(dead, sound).tool("Read", file_path="a")
    laptop.sync()
    with DeadMount(dead.parent) as mount:
        laptop.argv = [*mount.enter, *laptop.argv]
        assert f"{dead}/.cursor/hooks.json" in laptop.process("uninstall").stderr
    assert not laptop.system_file.exists() and not (sound / ".cursor").exists()


@pytest.mark.parametrize(
    ("os_name", "error", "said"),
    [
        ("macos", errno.EPERM, "Deploy policyhub-privacy.mobileconfig"),
        ("macos", errno.EACCES, "a folder cannot be read"),
        ("linux", errno.EPERM, "a folder cannot be read"),
        ("linux", errno.EIO, "a folder cannot be read"),
    ],
)
def test_a_refused_workspace_is_not_taken_for_no_repository(tmp_path, team, os_name, error, said):
    laptop = QuickLaptop(tmp_path, os_name)
    shop, plain = laptop.repository("Documents/shop"), laptop.argv
    publish(team, "project", "echo shop")
    laptop.enroll(team.config)
    layers.apply(laptop.machine, policy(os=os_name), [("0", str(shop))])
    with DeadMount(shop.parent, error) as mount:
        laptop.argv = [*mount.enter, *plain]
        laptop.process("sync")
    laptop.argv = plain
    [told, local] = [problem["detail"] for problem in laptop.status()["problems"]]
    assert said in told and said in local and str(shop) in local and str(shop) not in told
    assert said in json.dumps(team.record(laptop))
    laptop.sync()
    assert "echo shop" in (shop / ".cursor/hooks.json").read_text()
    assert laptop.status()["problems"] == []
