"""gunicorn, PostgreSQL, Redis, a Celery worker and beat; and backups."""

import json
import subprocess
import sys

import pytest
import requests

from tests.e2e.test_format_1 import release  # noqa: F401
from tests.support.hub import Hub
from tests.support.policies import set_text
from tests.support.processes import environment, eventually, run
from tests.support.programs import CHECKOUT
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop
from tests.support.receiver import Receiver
from tests.support.stack import SECRET, Stack


class Restored(Stack):
    def set_up(self):
        with self.backup.open("rb") as backup:
            subprocess.run([*self.program, "restore", "-"], env=self.env, stdin=backup, check=True)


def test_an_old_embedded_server_moves_to_hosts_with_no_home_and_its_fleet_follows(
    release,  # noqa: F811
    tmp_path,
):
    laptop, old = QuickLaptop(tmp_path / "laptop"), Hub(tmp_path / "embedded")
    old.program = [*release, "policyhub"]
    with old, Receiver() as siem:
        old.publish(set_text(program="first"))
        config = old.enrollment()
        laptop.enroll(config)
        laptop.verdict("first")
        laptop.sync()
        secret, token = "the-webhooks-secret", old.token
        hook = {
            "name": "siem",
            "kind": "webhook",
            "url": siem.url,
            "secret": secret,
            "streams": ["events"],
        }
        old.api("POST", "integrations/", hook)
        old.local("backup", tmp_path / "yesterday.zip")

        # What happens after the backup is lost on the server, and known to the laptop.
        old.publish(set_text(program="second"))
        laptop.sync()
        old.stop()
        assert laptop.verdict("second") == "deny"

        stack = Restored(tmp_path / "production")
        stack.backup, stack.token = tmp_path / "yesterday.zip", token
        stack.port = stack._ports["web"] = old.port
        stack.url = stack.env["POLICYHUB_URL"] = old.url
        with stack:
            stack.publish(set_text(program="third"))
            laptop.sync()
            assert laptop.verdict("third") == "deny"
            laptop.sync()
            rules = ["base/no-first", "base/no-second", "base/no-third"]
            assert [finding["rule"] for finding in stack.findings()] == rules
            assert stack.coverage()["summary"]["proven"] == 1
            eventually(lambda: len(siem.records()) == 2, "the worker's delivery")
            assert stack.api("GET", "audit/verify/")["intact"]
            eventually(lambda: requests.get(f"{stack.url}/readyz").json()["status"] == "ok")
            with requests.Session() as proxy:
                said = [proxy.get(f"{stack.url}/healthz").headers["Connection"] for _ in range(200)]
            assert said == ["keep-alive"] * 199 + ["close"]
            log = stack.log.read_text()
    assert all("level" in json.loads(line) for line in log.splitlines())
    passwords = (SECRET, stack.postgres.PASSWORD, stack.redis.PASSWORD)
    for hidden in (token, secret, config["token"], *passwords):
        assert hidden not in log


def test_the_console_asks_for_a_backup_after_a_rotation(tmp_path):
    def asks():
        return "policyhub backup" in hub.page("/")

    with QuickHub(tmp_path) as hub:
        hub.local("backup", tmp_path)
        assert not asks()
        hub.cli("keys", "rotate", "targets")
        assert asks()
        hub.local("backup", tmp_path / "after.zip")
        assert not asks()
        hub.stop()
        assert "--replace" in hub.local("restore", tmp_path / "after.zip", check=False).stderr
        (tmp_path / "cut.zip").write_bytes((tmp_path / "after.zip").read_bytes()[:-200])
        assert (
            "damaged" in hub.local("restore", "--replace", tmp_path / "cut.zip", check=False).stderr
        )
        hub.local("restore", "--replace", tmp_path / "after.zip")
        hub.start()
        assert hub.publish(set_text()).returncode == 0


def manage(tmp_path, *args, **settings):
    env = environment(POLICYHUB_HOME=tmp_path, **{f"POLICYHUB_{k}": v for k, v in settings.items()})
    return run([sys.executable, CHECKOUT / "manage.py", *args], env=env, check=False)


def test_djangos_own_checks_are_clean(tmp_path):
    done = manage(
        tmp_path, "check", "--deploy", "--fail-level=WARNING", PUBLIC_URL="https://hub.example.com"
    )
    assert done.returncode == 0, done.stderr
    assert manage(tmp_path, "makemigrations", "--check", "--dry-run").returncode == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PUBLIC_URL", "http://hub.example.com"),
        ("DATABASE_URL", "mysql://u:hunter2@db/x"),
        ("RETENTION_DAYS", "soon"),
        ("SECRET_KEY_FILE", "/dev/null"),
    ],
)
def test_a_bad_setting_is_refused_by_name(tmp_path, name, value):
    done = manage(tmp_path, "check", **{name: value})
    assert done.returncode and "hunter2" not in done.stderr
    assert f"POLICYHUB_{name.removesuffix('_FILE')}" in done.stderr
