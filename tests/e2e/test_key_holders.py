"""Offline signing, and policy as code, through the real commands."""

import sqlite3
import sys

import pytest

from tests.support.policies import set_text
from tests.support.processes import run
from tests.support.programs import CHECKOUT
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

SCRIPT = "hooks: {stop: [{script: new.sh, os: linux}]}\nscripts: {new.sh: echo planted-body}"


@pytest.fixture
def hub(tmp_path):
    with QuickHub(tmp_path / "hub") as running:
        running.publish(set_text(program="old"))
        yield running


def test_offline_a_new_script_reaches_a_device_only_after_its_holder_saw_and_signed_it(
    hub, tmp_path
):
    laptop = QuickLaptop(tmp_path / "laptop")
    laptop.enroll(hub.enrollment())

    def has_script():
        laptop.sync(check=False)
        return bool(list(laptop.root.rglob("new.sh")))

    for name in ("root1", "root2", "policy"):
        hub.cli("keys", "generate", f"{name}.pem", "--no-passphrase")
    keys = [
        "--root",
        "root1.pub",
        "--root",
        "root2.pub",
        "--root-threshold=2",
        "--targets",
        "policy.pub",
    ]
    assert hub.cli("keys", "offline", *keys, check=False).returncode == 3
    first = hub.cli("sign", "--yes", "--key", "root1.pem", "--key", "policy.pem", check=False)
    assert first.returncode == 3 and "root metadata waits for other keys: " in first.stdout
    assert "targets metadata has its signatures" in first.stdout and ": ." not in first.stdout
    hub.cli("sign", "--yes", "--key", "root2.pem")
    assert hub.cli("keys", "status").stdout.count("with its holder") == 3
    assert len(list((hub.home / "keys").iterdir())) == 2

    assert hub.publish(set_text(program="old", more=SCRIPT), check=False).returncode == 3
    assert not has_script()
    declined = hub.cli("sign", "--key", "policy.pem", check=False)
    assert declined.returncode == 1 and "+echo planted-body" in declined.stdout
    assert "no-old" not in declined.stdout

    # Whoever holds the server serves the unsigned metadata anyway.
    with sqlite3.connect(hub.home / "policyhub.sqlite3") as database:
        swap = "UPDATE signing_metadata SET text = ?, version = ? WHERE role = 'targets'"
        honest = database.execute(
            "SELECT text, version FROM signing_metadata WHERE role = 'targets'"
        ).fetchone()
        [unsigned] = database.execute("SELECT text FROM signing_pending").fetchone()
        database.execute(swap, [unsigned, honest[1] + 1])
    resign = "from policyhub.signing import repository as r\nwith r.locked(): r.refresh()"
    run([sys.executable, CHECKOUT / "manage.py", "shell", "-c", resign], env=hub.env)
    assert not has_script()
    assert (laptop.status()["health"], laptop.verdict("old")) == ("failing", "deny")
    with sqlite3.connect(hub.home / "policyhub.sqlite3") as database:
        database.execute(swap, honest)

    hub.cli("sign", "--yes", "--key", "policy.pem")
    assert has_script()
    assert "Nothing has changed" in hub.cli("sign", "--yes", "--key", "policy.pem").stdout


def test_a_folder_is_pulled_compared_and_published_as_a_ci_job_would(hub):
    hub.cli("policy", "pull", "sets")
    file = hub.folder / "sets/base.yaml"
    assert file.read_text() == set_text(program="old")
    assert "unchanged" in hub.cli("policy", "publish", "sets").stdout
    file.write_text(set_text(program="new"))
    diff = hub.cli("policy", "diff", "sets", "--exit-code", check=False)
    assert diff.returncode == 3 and "no-new" in diff.stdout
    hub.api("PUT", "settings/approvals/", {"approvals": True})
    for _ in range(2):
        assert hub.cli("policy", "publish", "sets", check=False).returncode == 3
    assert hub.api("GET", "changes/?state=review")["count"] == 1
