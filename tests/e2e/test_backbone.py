"""The main job, with a real server, a real client and Cursor's stand-in."""

import json
from datetime import UTC, datetime
from textwrap import dedent

import pytest

from tests.support.cursor import Cursor, load
from tests.support.hub import Hub
from tests.support.laptop import Laptop
from tests.support.quick_hub import QuickHub

RULES = """
schema: 1
name: baseline
layer: enterprise
contact: "#security-help"
rules:
  - id: no-manual-apply
    shell: {program: [terraform, tofu], args: [apply], flags: [-auto-approve]}
    message: Apply from the pipeline instead.
"""
FORBIDDEN = "cd infra && terraform apply -auto-approve"


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with Hub(tmp_path_factory.mktemp("hub")) as hub:
        hub.publish(RULES)
        yield hub


def state_of(hub, laptop):
    device = laptop.status()["device"]
    return next(row["state"] for row in hub.coverage()["devices"] if str(row["id"]) == device)


def script_set(layer, group, selector=""):
    return dedent(f"""
        schema: 1
        name: {group}-{layer}
        layer: {layer}
        groups: [{group}]
        {selector}
        hooks:
          beforeShellExecution: [{{script: mark.sh, matcher: deploy-{layer}}}]
        scripts:
          mark.sh: |
            #!/bin/sh
            grep -q deploy-{layer} && echo '{{"permission": "deny", "user_message": "{layer} says no"}}'
    """)  # noqa: E501


def test_a_published_rule_denies_and_the_device_goes_from_installed_to_proven(hub, tmp_path):
    laptop = Laptop(tmp_path / "a laptop")
    laptop.enroll(hub.enrollment())
    assert (laptop.status()["health"], state_of(hub, laptop)) == ("ok", "installed")
    assert hub.findings() == []

    cursor = laptop.cursor(laptop.repository())
    assert cursor.shell("terraform plan").permission == "allow"
    assert cursor.shell(f"git commit -m 'never {FORBIDDEN}'").permission == "allow"
    denied = cursor.shell(FORBIDDEN)
    assert denied.permission == "deny"
    for part in ("baseline/no-manual-apply", "Apply from the pipeline", "#security-help"):
        assert part in denied.message
    appended = Cursor(laptop.system_file, laptop.home, here_document=True)
    assert appended.shell("terraform validate").permission == "allow"

    for _ in range(2):
        laptop.sync()
    assert state_of(hub, laptop) == "proven"
    (finding,) = hub.findings()
    told = [finding[field] for field in ("rule", "verdict", "agent")]
    assert told == ["baseline/no-manual-apply", "deny", "cursor"]


def test_a_signed_script_runs_at_each_of_the_three_layers(hub, tmp_path):
    hub.publish(script_set("enterprise", "scripts"))
    hub.publish(script_set("user", "scripts"))
    hub.publish(script_set("project", "scripts", "repos: [git.example.com/acme/*]"))
    laptop = Laptop(tmp_path)
    shop, other = laptop.repository(), laptop.repository("other", "https://example.org/x/y.git")
    laptop.enroll(hub.enrollment("scripts"))
    laptop.cursor(shop, other).shell("ls")  # Projects are learned from the hooks' workspaces.
    laptop.sync()
    assert not (other / ".cursor").exists()

    cursor = laptop.cursor(shop)
    for layer in ("enterprise", "user", "project"):
        outcome = cursor.shell(f"deploy-{layer}")
        assert (outcome.permission, outcome.message) == ("deny", f"{layer} says no")
        assert [ran for ran, entry in outcome.ran if entry["policyhub"] != "gate"] == [layer]

    laptop.agent("uninstall")
    assert not (laptop.system_file.exists() or laptop.user_file.exists())
    assert not (shop / ".cursor/hooks.json").exists()
    still_open = cursor.shell(f"deploy-enterprise; {FORBIDDEN}")
    assert still_open.permission == "allow" and still_open.ran


def test_a_new_release_reaches_an_open_editor_with_no_change_to_its_file(hub, tmp_path):
    rules = RULES.replace("name: baseline", "name: late\ngroups: [late]")
    hub.publish(rules.replace("terraform, tofu", "pulumi"))
    laptop = Laptop(tmp_path)
    laptop.enroll(hub.enrollment("late"))
    cursor, before = laptop.cursor(), laptop.system_file.stat()
    assert cursor.shell("cdk apply -auto-approve").permission == "allow"
    hub.publish(rules.replace("terraform, tofu", "cdk"))
    laptop.sync()
    assert cursor.shell("cdk apply -auto-approve").permission == "deny"
    assert cursor.shell("pulumi apply -auto-approve").permission == "allow"
    after = laptop.system_file.stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize(
    ("os_name", "launcher"),
    [
        ("macos", "'/Library/Application Support/Policyhub/bin/policyhub-hook'"),
        ("windows", r"& 'C:\Program Files\Policyhub\bin\policyhub-hook.exe'"),
    ],
)
def test_each_system_gets_its_own_file_and_command(hub, tmp_path, os_name, launcher):
    laptop = Laptop(tmp_path, os_name)
    theirs = b'\xef\xbb\xbf{"version": 1, "hooks": {"stop": [{"command": "audit"}]}}\r\n'
    laptop.system_file.parent.mkdir(parents=True)
    laptop.system_file.write_bytes(theirs)
    laptop.enroll(hub.enrollment())
    commands = [entry["command"] for entry in load(laptop.system_file)["stop"]]
    if laptop.machine.native:
        launcher = f"'{laptop.machine.launcher}'"
    assert commands == ["audit", f"{launcher} cursor gate"]
    laptop.agent("uninstall", "--purge")
    assert laptop.system_file.read_bytes() == theirs


def test_a_bad_policy_names_its_line_and_changes_nothing(hub, tmp_path):
    done = hub.publish(RULES.replace("message:", "mesage:"), check=False)
    assert done.returncode == 1
    assert (
        "policy.yaml, line 9" in done.stdout + done.stderr
        and "message" in done.stdout + done.stderr
    )
    laptop = Laptop(tmp_path)
    laptop.enroll(hub.enrollment())
    assert [(each["name"], each["release"]) for each in laptop.status()["sets"]] == [
        ("baseline", 1)
    ]


def test_with_the_server_down_the_policy_decides_and_events_arrive_later_once(tmp_path):
    laptop = Laptop(tmp_path / "laptop")
    with QuickHub(tmp_path / "hub") as hub:
        hub.publish(RULES)
        laptop.enroll(hub.enrollment())
        hub.stop()
        assert laptop.cursor().shell(FORBIDDEN).permission == "deny"
        assert "Cannot reach" in laptop.sync(check=False).stderr
        assert laptop.cursor().shell(f"{FORBIDDEN} -lock=false").permission == "deny"
        hub.start()
        for _ in range(2):
            laptop.sync()
        assert len(hub.findings()) == 2
        assert json.loads(laptop.agent("status", "--json").stdout)["problems"] == []


def test_evidence_is_exported_and_verified_by_the_commands(hub, tmp_path):
    today = datetime.now(UTC).date()
    hub.cli("evidence", "export", tmp_path / "e.zip", "--since", today, "--until", today)
    root = hub.enrollment()["root_sha256"]
    said = hub.cli("evidence", "verify", tmp_path / "e.zip", "--root-sha256", root)
    assert f"They cover {today} to {today}" in said.stdout
