import json
import threading
import time

import pytest

from tests.support.interceptor import Reply
from tests.support.processes import eventually, service
from tests.support.quick_hub import QuickHub


@pytest.fixture(scope="module")
def client_hub(tmp_path_factory):
    """One that asks for frequent check-ins. It runs its jobs as often, which the others spare."""
    with QuickHub(tmp_path_factory.mktemp("hub"), POLICYHUB_CHECK_IN_SECONDS=2) as hub:
        yield hub


def deliver(laptop, settings):
    file = laptop.root / "etc/policyhub/config.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.with_suffix(".new").write_text(json.dumps(settings))
    file.with_suffix(".new").rename(file)


def test_the_service_waits_for_settings_then_pulls_uploads_and_ends_with_uninstall(fresh, team):
    with service(fresh) as process:
        eventually(lambda: fresh.problems() == ["no-settings"])
        deliver(fresh, team.config)
        eventually(lambda: fresh.status()["health"] == "ok")
        assert "already running" in fresh.agent("run", check=False).stderr
        team.forbid("new")
        eventually(lambda: fresh.status()["sets"][0]["release"] == 2)
        assert fresh.verdict("new") == "deny"
        eventually(team.findings)
        fresh.agent("uninstall")
        assert process.wait(90) == 0
    assert not fresh.system_file.exists()


def test_repairs_and_the_emergency_stop_do_not_wait_for_a_server_that_hangs(laptop, team, wire):
    whole, release = laptop.system_file.read_bytes(), threading.Event()
    wire.rules["*"] = lambda request: release.wait(120) and None
    wire.requests.clear()
    with service(laptop):
        eventually(lambda: wire.requests)
        laptop.system_file.unlink()
        eventually(laptop.system_file.exists)
        assert laptop.system_file.read_bytes() == whole
        laptop.system_file.write_text('{"version": 1, "hooks": {}}')
        eventually(lambda: "policyhub" in laptop.system_file.read_text())
        deliver(laptop, team.config | {"paused_until": "2100-01-01", "pause_reason": "outage"})
        eventually(lambda: laptop.status()["health"] == "paused")
        deliver(laptop, team.config)
        eventually(lambda: laptop.status()["health"] == "ok")
        release.set()
    wire.rules.clear()
    laptop.sync()
    sent = b"".join(request.body for request in wire.requests if request.route == "events")
    assert sent.count(b"tamper") == 2


def test_the_service_obeys_retry_after(laptop, wire):
    arrivals = []

    def busy_once(request):
        arrivals.append(time.monotonic())
        return Reply(429, headers={"Retry-After": "7"}) if len(arrivals) == 2 else request.forward()

    wire.rules["*"] = busy_once
    with service(laptop):
        eventually(lambda: len(arrivals) > 2)
    assert arrivals[2] - arrivals[1] >= 7
