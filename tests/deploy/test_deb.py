import json
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support import installers, kits
from tests.support.host import DEVELOPER, PATH
from tests.support.interceptor import Interceptor, private_certificate
from tests.support.policies import set_text
from tests.support.processes import eventually, free_port, stop
from tests.support.programs import need

pytestmark = pytest.mark.system

SETTINGS = "/etc/policyhub/config.json"
LAUNCHER = "/opt/policyhub/bin/policyhub-hook"
THEIRS = '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "/opt/vendor/stop"}]}\n}\n'
USER_SET = "{schema: 1, name: mine, layer: user, hooks: {stop: [{command: /bin/true}]}}"


@contextmanager
def service(host):
    """The unit's command, with the unit's capabilities. No systemd runs here."""
    unit = host.path("/usr/lib/systemd/system/policyhub-agent.service").read_text()
    kept = ",".join(f"+{name.lower()}" for name in re.findall(r"CAP_(\w+)", unit))
    start = re.search("ExecStart=(.*)", unit)[1]
    command = f"exec setpriv --no-new-privs --bounding-set=-all,{kept} {start}"
    process = subprocess.Popen(host.argv(command), env={"PATH": PATH})
    try:
        yield process
    finally:
        stop(process)


def test_install_upgrade_and_removal_with_a_users_hooks_answering_throughout(built, hub, host):
    old, new = built("deb"), built("deb", "0.1.1")
    hub.publish(USER_SET)
    host.write("/etc/cursor/hooks.json", THEIRS)
    host.write(SETTINGS, json.dumps(hub.enrollment()))
    host.install(old)
    hook, before = host.gate(), host.status()
    assert hook == "'/opt/policyhub/bin/policyhub-hook' cursor gate"
    plugin = "/opt/policyhub/bin/policyhub-opencode.mjs"
    opencode = json.loads(host.path("/etc/opencode/opencode.json").read_text())
    assert f"file://{plugin}" in opencode["plugin"]
    assert "tool.execute.before" in host.path(plugin).read_text()
    assert (before["health"], host.verdict("forbidden"), host.verdict("ls")) == (
        "ok",
        "deny",
        "allow",
    )
    assert host.path("/home/dev/.cursor/hooks.json").stat().st_uid == DEVELOPER
    assert host.sh("ls /var/lib/policyhub/private", user=DEVELOPER, check=False).returncode

    upgraded = threading.Event()

    def keep_asking():
        answers = []
        while not upgraded.is_set():
            answers.append(host.verdict(f"forbidden {len(answers)}", hook))
        return answers

    with ThreadPoolExecutor() as pool:
        asking = pool.submit(keep_asking)
        try:
            host.install(new)
        finally:
            upgraded.set()
    assert set(asking.result()) == {"deny"}
    after = host.status()
    assert (after["version"], after["device"], after["health"]) == ("0.1.1", before["device"], "ok")
    assert "/runtimes/0.1.1-" in host.path(f"{LAUNCHER}.cfg").read_text()
    assert host.path(LAUNCHER).read_bytes().startswith(b"\x7fELF")
    host.sh("policyhub-agent sync")
    assert len(hub.findings()) == 1 + len(asking.result())

    hub.stop()
    try:
        host.sh("dpkg --remove policyhub-agent")
    finally:
        hub.start()
    assert host.path("/etc/cursor/hooks.json").read_text() == THEIRS
    assert not host.path("/home/dev/.cursor/hooks.json").exists()
    assert host.verdict("forbidden", hook) == "allow"
    host.install(new)
    assert host.verdict("forbidden", hook) == "deny"
    host.sh("dpkg --purge policyhub-agent")
    assert not any(host.path(left).exists() for left in ("/opt/policyhub", "/var/lib/policyhub"))


def test_settings_may_come_later_and_the_hardened_service_uses_the_systems_cas(
    built, hub, host, tmp_path
):
    host.install(built("deb"))
    assert host.status()["health"] == "pending"
    need("systemd-analyze", "systemd")
    assert host.sh("systemd-analyze verify policyhub-agent.service").stderr == ""
    assert host.path(
        "/etc/systemd/system/multi-user.target.wants/policyhub-agent.service"
    ).is_symlink()
    certificate = private_certificate(tmp_path)
    host.sh(f"cat {certificate} >>/etc/ssl/certs/ca-certificates.crt")
    with Interceptor(hub.port, certificate) as front, service(host):
        host.write(SETTINGS, json.dumps(hub.enrollment() | {"server": front.url}))
        eventually(lambda: host.status()["health"] == "ok")
        assert host.verdict("forbidden") == "deny"
        socket = f"/var/lib/policyhub/workers/{DEVELOPER}.sock"
        assert (host.path(socket).stat().st_uid, host.path(socket).stat().st_mode & 0o777) == (
            DEVELOPER,
            0o600,
        )
        connect = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"
        call = f"/opt/policyhub/package/bin/python3 -c '{connect}' {socket} 2>&1"
        assert host.sh(call, user=DEVELOPER).stdout == ""
        assert "PermissionError" in host.sh(call, user=DEVELOPER + 1, check=False).stdout
        for user in (DEVELOPER, DEVELOPER + 1):
            assert host.sh(f"rm -f {socket}", user=user, check=False).returncode

        hub.api("PATCH", "settings/", {"questions": "hunts"})
        asked = {"text": set_text(program="forbidden"), "reason": "A trial"}
        matches = f"hunts/{hub.api('POST', 'hunts/', asked)['id']}/matches/"
        assert [it["actions"] for it in eventually(lambda: hub.api("GET", matches)["results"])] == [
            1
        ]
        host.write("/home/dev/draft.yaml", asked["text"])
        shown = host.sh("policyhub-agent backtest /home/dev/draft.yaml", user=DEVELOPER).stdout
        assert "base/no-forbidden: 1 matched" in shown


def test_a_runtime_that_is_closed_to_users_fails_the_self_test(built, hub, host):
    host.write(SETTINGS, json.dumps(hub.enrollment()))
    host.install(built("deb"))
    host.sh(f"chmod 600 {LAUNCHER}.cfg")
    assert host.status()["health"] == "failing"
    host.sh("policyhub-agent sync")
    assert (host.status()["health"], host.verdict("forbidden")) == ("ok", "deny")
    host.sh("chmod -R go= /opt/policyhub/runtimes")
    done = host.sh("policyhub-agent sync", check=False)
    assert "Health: failing" in done.stdout and "self-test" in done.stderr


def test_only_rejected_settings_fail_a_first_install_and_an_image_does_not_enroll(built, hub, host):
    config, deb = hub.enrollment(), built("deb")
    for change, said in [
        ({"token": "phe_wrong"}, "token"),
        ({"token": "$TOKEN"}, "placeholder $TOKEN"),
    ]:
        host.write(SETTINGS, json.dumps(config | change))
        done = host.install(deb, check=False)
        assert done.returncode and said in done.stderr
    host.write(SETTINGS, json.dumps(config | {"server": f"http://127.0.0.1:{free_port()}"}))
    host.sh("dpkg --configure policyhub-agent")
    assert host.status()["health"] == "pending"
    host.sh("dpkg --purge policyhub-agent")
    host.write(SETTINGS, json.dumps(config))
    host.install(deb, "POLICYHUB_NO_ENROLL=1")
    assert (host.status()["device"], os.listdir(host.path("/var/lib/policyhub/private"))) == (
        "",
        [],
    )


@pytest.fixture
def play(host):
    playbook = need("ansible-playbook", "ansible-core and python3-apt")
    # The deb comes from the kit, and apt would parse all of Debian's index for each task.
    host.sh("mount -t tmpfs scratch /var/lib/apt/lists")
    here = "-i localhost, -c local -e ansible_python_interpreter=/usr/bin/python3"
    return lambda arguments, **options: (
        host.sh(f"HOME=/mnt LC_ALL=C.UTF-8 {playbook} {here} {arguments}", **options).stdout
    )


def test_the_ansible_roles_second_run_changes_nothing(built, hub, host, play, tmp_path):
    (arm := tmp_path / "arm.deb").write_bytes(installers.deb("arm64"))
    kit = kits.unpack(hub, "ansible", tmp_path, built("deb"), arm)

    def changed(more=""):
        return int(re.search(r"changed=(\d+)", play(f"{more} {kit}/policyhub.yml"))[1])

    assert changed() > 0
    assert (changed(), host.verdict("forbidden")) == (0, "deny")
    assert changed("-e policyhub_agent_state=absent") > 0
    assert not host.path("/etc/cursor/hooks.json").exists()


def test_the_ansible_role_picks_by_processor_and_changes_nothing_without_a_package(
    hub, host, play, tmp_path
):
    """Three machines' facts are given, and the one that gets the ARM deb is this one."""
    (arm := tmp_path / "arm.deb").write_bytes(installers.deb("arm64"))
    kit = kits.unpack(hub, "ansible", tmp_path, arm)
    machines = {"a": ("RedHat", "aarch64"), "b": ("Debian", "armv7l"), "c": ("Debian", "aarch64")}
    hosts = {
        name: {"given": {"os_family": family, "architecture": architecture}}
        for name, (family, architecture) in machines.items()
    }
    (kit / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts}}))
    (kit / "trial.yml").write_text(
        "[{hosts: 'a,b,c', gather_facts: false, roles: [policyhub_agent]}]"
    )
    facts = json.dumps({"ansible_facts": "{{ given }}"})
    said = play(f"-i {kit}/hosts.json -e '{facts}' {kit}/trial.yml", check=False)
    assert "no rpm for aarch64" in said and "no deb for armv7l" in said
    assert re.findall(r"(?m)^(\w) +: ok=\d+ +changed=0", said) == ["a", "b"]
    assert "Wrong architecture 'arm64'" in said
    assert host.path("/var/cache/policyhub-agent.deb").read_bytes() == arm.read_bytes()
