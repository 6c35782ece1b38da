"""What format 1 stored opens whole today, and its client and commands work with today's server.

The release's own code, taken from the repository's history, makes the data.
"""

import json
import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from tests.support import format_1
from tests.support.hub import Hub
from tests.support.laptop import Laptop
from tests.support.policies import set_text
from tests.support.processes import BIN, run

LISTS = [
    *("sets/", "sets/base/releases/", "sets/base/draft/", "changes/", "rollouts/", "settings/"),
    *("exemptions/", "exemption-requests/", "groups/", "enrollment-tokens/", "people/", "keys/"),
]
WITH_PACKS = """# Every pack of the time
schema: 1
name: packed
layer: enterprise
packs:
  - {name: git, protected: [main, "release/*"], skip: [git.clean]}
  - {name: secrets, action: ask}
  - filesystem  # the most important
  - infrastructure
  - databases
  - supply-chain
  - self-protection
"""


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """The start of a command line that runs one of the release's modules."""
    folder = tmp_path_factory.mktemp("format-1")
    format_1.extract(folder, "agentclient", "policyhub")
    python = ["env", f"PYTHONPATH={folder}", sys.executable, "-P"]
    assert str(folder) in run([*python, "-c", "import policyhub; print(policyhub)"]).stdout
    return [*python, "-m"]


@pytest.fixture(scope="module")
def old(release, tmp_path_factory):
    """A server that was used at format 1, and then upgraded."""
    folder = tmp_path_factory.mktemp("upgrade")
    hub = Hub(folder / "hub")
    hub.program = [*release, "policyhub"]
    with hub:
        hub.publish(set_text())
        hub.publish(WITH_PACKS)
        laptops = {name: Laptop(folder / name) for name in ("pilot", "gone", "revoked")}
        for name, laptop in laptops.items():
            laptop.argv[:1] = [*release, "agentclient.cli"]
            laptop.enroll(hub.enrollment(name))
        ids = {name: laptop.status()["device"] for name, laptop in laptops.items()}
        use(hub, laptops, ids)
        stored = {path: hub.api("GET", path) for path in LISTS}
        trail, status = hub.api("GET", "audit/verify/"), laptops["pilot"].status()
        today = datetime.now(UTC).date()
        hub.cli("evidence", "export", "--since", today, "--until", today, folder / "evidence.zip")
        hub.local("backup", folder / "backup.zip")
    hub.program = [BIN / "policyhub"]
    with hub:
        then = {"stored": stored, "trail": trail, "status": status, "ids": ids}
        yield SimpleNamespace(hub=hub, folder=folder, laptop=laptops["pilot"], **then)


def use(hub, laptops, ids):
    for name in ("base", "halted"):
        files = [{"text": set_text(name, "dd")}]
        hub.api("POST", "publish/", {"files": files, "rollout": {"groups": ["pilot"]}})
    hub.api("POST", "rollouts/2/halt/", {})
    hub.api("PATCH", "settings/", {"linger_ms": 40})
    until = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    for whom in ({"group": "pilot"}, {"group": "gone"}):
        terms = {"rule": "base/no-rm", "reason": "Why", "expires": until}
        hub.api("POST", "exemptions/", terms | whom)
    hub.api("POST", "exemptions/2/revoke/")
    laptops["pilot"].sync()
    ask_for(laptops["pilot"], "dd if=a of=b")
    hub.in_person("POST", "exemption-requests/1/grant/", {"expires": until})
    laptops["pilot"].sync()
    laptops["gone"].agent("uninstall")
    hub.api("POST", f"devices/{ids['revoked']}/revoke/", {})


def verdict(laptop, command):
    return laptop.cursor().tool("Shell", command=command).permission


def ask_for(laptop, command):
    assert verdict(laptop, command) == "deny"
    reference = json.loads(laptop.agent("log", "--export").stdout.splitlines()[-1])["reference"]
    laptop.agent("request", reference, "--reason", "A hotfix")
    laptop.sync()


def within(then, now):
    """`now`, without the fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: within(value, now.get(key)) for key, value in then.items()}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(within, then, now))
    return now


@pytest.mark.parametrize("path", LISTS)
def test_what_was_stored_reads_the_same(old, path):
    assert within(old.stored[path], old.hub.api("GET", path)) == old.stored[path]


def test_the_trail_and_the_evidence_still_verify(old):
    assert old.hub.api("GET", f"audit/verify/?hash={old.trail['head']}")["intact"]
    assert old.hub.cli("evidence", "verify", old.folder / "evidence.zip").returncode == 0


def test_delivery_is_worked_out_for_what_was_stored(old):
    def summary(name):
        return old.hub.api("GET", f"sets/{name}/")["delivery"]["summary"]

    assert "#2 goes to the group pilot, and #1 goes to the rest" in summary("base")
    assert "no device gets this set" in summary("halted")
    exemptions = old.hub.api("GET", "exemptions/")["results"]
    assert [(it["in_force"], it["awaits_signature"]) for it in exemptions] == [
        *((True, False), (False, False), (True, False))
    ]
    assert old.hub.page("/exemptions/").count("held by 1 of 1 device") == 2
    assert old.hub.api("GET", f"devices/{old.ids['gone']}/")["releases"] == []
    timeline = old.hub.api("GET", f"devices/{old.ids['revoked']}/timeline/")
    assert timeline[0]["reason"].startswith("Revoked")


def test_a_backup_restores(old, tmp_path):
    restored = Hub(tmp_path / "restored")
    restored.local("restore", old.folder / "backup.zip")
    with restored:
        for path in ("sets/", "exemptions/", "changes/"):
            assert within(old.stored[path], restored.api("GET", path)) == old.stored[path]
        assert restored.api("GET", "exemptions/1/")["in_force"]
        for hub in (restored, old.hub):
            assert not hub.api("GET", "tools/visibility/")["collecting"]
            assert hub.api("GET", "settings/")["collect_tools"] is False


def test_a_set_with_packs_is_unchanged_when_published_again_or_pulled(old, tmp_path):
    (file := tmp_path / "packed.yaml").write_text(WITH_PACKS)
    assert "packed: unchanged (release 1)" in old.hub.cli("policy", "publish", file).stdout
    old.hub.cli("policy", "pull", tmp_path)
    assert file.read_text().count("version: 1") == 7
    assert "packed: unchanged (release 1)" in old.hub.cli("policy", "publish", file).stdout


def test_its_client_is_unmoved_by_the_upgrade_and_follows_later_changes(old, release):
    hub, laptop = old.hub, old.laptop
    laptop.sync()
    for key in ("sets", "exemptions", "requests"):
        assert laptop.status()[key] == old.status[key]
    assert verdict(laptop, "dd if=a of=b") == "allow"

    (file := old.folder / "new.yaml").write_text(set_text(program="mkfs"))
    env = hub.env | {"POLICYHUB_TOKEN": hub.token}
    assert "release 3" in run([*release, "policyhub", "policy", "publish", file], env=env).stdout
    laptop.sync()
    ask_for(laptop, "mkfs disk")
    assert (
        hub.api("GET", "exemption-requests/?state=waiting")["results"][0]["rule"] == "base/no-mkfs"
    )
    assert {row["rule"] for row in hub.findings()} == {"base/no-dd", "base/no-mkfs"}
    assert hub.api("GET", "reports/findings/")["partial_findings"] == len(hub.findings())

    laptop.argv[: len(release) + 1] = [BIN / "policyhub-agent"]
    laptop.sync()
    assert verdict(laptop, "mkfs disk") == "deny"
    assert laptop.status()["device"] == old.ids["pilot"]
    assert hub.api("GET", "exemptions/3/")["uses"]["unknown_devices"] == 1


def test_its_server_takes_todays_counts_and_its_upgrade_says_what_it_dropped(release, tmp_path):
    hub, laptop = Hub(tmp_path / "hub"), Laptop(tmp_path / "laptop")
    hub.program = [*release, "policyhub"]
    with hub:
        for text in (set_text(), set_text("watch", more="mode: monitor"), set_text("disk", "dd")):
            hub.publish(text)
        config, until = hub.enrollment("pilot"), datetime.now(UTC) + timedelta(days=1)
        terms = {"rule": "disk/no-dd", "group": "pilot", "reason": "Why"}
        hub.api("POST", "exemptions/", terms | {"expires": until.isoformat()})
        laptop.enroll(config)
        assert [verdict(laptop, command) for command in ("rm a", "dd if=a")] == ["deny", "allow"]
        laptop.sync()
        [event] = hub.api("GET", "events/?kind=all")["results"]
        assert (event["kind"], event["rule"]) == ("finding", "base/no-rm")
    hub.program = [BIN / "policyhub"]
    with hub:
        [watched] = hub.api("GET", "reports/rules/?q=watch")
        assert (watched["total"], watched["partial_findings"]) == (0, 1)
        uses = hub.api("GET", "exemptions/1/")["uses"]
        assert (uses["count"], uses["complete"]) == (0, False)
