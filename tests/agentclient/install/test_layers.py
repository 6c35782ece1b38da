import json
import os
import shutil
import time
from pathlib import Path

import pytest

from agentclient import files
from agentclient.engine import store
from agentclient.install import layers, plan, selftest
from agentclient.install.uninstall import uninstall
from agentclient.install.users import helper, helper_client
from agentclient.machine import Machine
from tests.agentclient.install.policies import EVERY_LAYER, policy, release, script, verbatim
from tests.support import cursor
from tests.support.laptop import Laptop

FOREIGN = (
    '{"version": 1, "hooks": {"stop": [{"command": "KEY=s3cret bash /opt/v/scan.sh -k s3cret"}]}}'
)


def marks(path, event="stop"):
    return [entry.get("policyhub") for entry in cursor.load(path).get(event, [])]


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def snapshot(root):
    found = {path: path.lstat() for path in root.rglob("*")}
    return {path: (each.st_ino, each.st_mtime_ns) for path, each in found.items()}


def states(outcome):
    return {report.layer: report.state for report in outcome.agents[0].layers}


@pytest.mark.parametrize("os_name", ["linux", "macos", "windows"])
def test_each_layer_goes_to_its_file_and_purge_leaves_no_trace(tmp_path, os_name):
    laptop = Laptop(tmp_path, os_name)
    shop = laptop.repository()
    before = {path for path in tmp_path.rglob("*") if path.is_file()}
    outcome = layers.apply(laptop.machine, policy(*EVERY_LAYER, os=os_name), [("0", str(shop))])
    assert marks(laptop.system_file) == ["gate", "company/say", "team/say"]
    assert marks(laptop.user_file) == ["personal/say"]
    assert marks(shop / ".cursor/hooks.json") == ["shop/say"]
    assert states(outcome) == {"system": "written", "user": "written", "project": "written"}
    assert outcome.problems == []
    assert not any(uninstall(laptop.machine, purge=True))
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == before
    assert not laptop.user_file.parent.exists()


@pytest.mark.parametrize(
    ("os_name", "command"),
    [
        ("macos", "'/Library/Application Support/Policyhub/bin/policyhub-hook' cursor gate"),
        ("windows", r"& 'C:\Program Files\Policyhub\bin\policyhub-hook.exe' cursor gate"),
    ],
)
def test_the_preview_is_the_file_that_the_device_writes(tmp_path, os_name, command):
    laptop, rules = Laptop(tmp_path, os_name), policy(*EVERY_LAYER, os=os_name)
    layers.apply(laptop.machine, rules)
    system, user, _ = plan.preview(rules)
    assert (system.text, user.text) == (
        laptop.system_file.read_text(),
        laptop.user_file.read_text(),
    )
    gate = {"command": command, "timeout": 10, "policyhub": "gate"}
    assert cursor.load(laptop.system_file)["preToolUse"] == [gate]


def test_monitor_sets_other_systems_and_exempt_hooks_are_not_written(laptop):
    hooks = [verbatim(f"a/{name}", "x") for name in ("exempt", "expired")]
    hooks.append(verbatim("a/mac", "x", os=["macos"]))
    exemptions = [
        {"id": "1", "rule": "a/exempt", "device": "this", "expires": int(time.time()) + 3600},
        {"id": "2", "rule": "a/expired", "device": "this", "expires": 1},
    ]
    sets = release("a", "enterprise", {"stop": hooks}), release("b", "team", mode="monitor")
    layers.apply(laptop.machine, policy(*sets, exemptions=exemptions))
    assert marks(laptop.system_file) == ["gate", "a/expired"]


@pytest.mark.parametrize("setting", [False, True])
def test_our_commands_fail_closed_only_under_the_setting(laptop, setting):
    hooks = {"preToolUse": [script("a/scan", "scan.sh", failClosed=True, matcher="Shell")]}
    layers.apply(laptop.machine, policy(release("a", "team", hooks), fail_closed=setting))
    gate, scan = cursor.load(laptop.system_file)["preToolUse"]
    assert gate.get("failClosed", False) is scan.get("failClosed", False) is setting
    assert scan["command"].endswith("' cursor hook a/scan")


def test_ten_passes_with_no_change_write_nothing(laptop):
    put(laptop.system_file, FOREIGN)
    rules, seen = policy(*EVERY_LAYER), [("0", str(laptop.repository()))]
    layers.apply(laptop.machine, rules, seen)
    before = snapshot(laptop.root)
    for _ in range(10):
        outcome = layers.apply(laptop.machine, rules, seen)
        assert not (outcome.changed or outcome.tampering or layers.files_changed(laptop.machine))
    assert snapshot(laptop.root) == before


def test_a_retired_set_gives_the_users_file_back(laptop):
    put(laptop.user_file, FOREIGN)
    layers.apply(laptop.machine, policy(*EVERY_LAYER))
    assert marks(laptop.user_file) == [None, "personal/say"]
    outcome = layers.apply(laptop.machine, policy())
    assert laptop.user_file.read_text() == FOREIGN
    assert marks(laptop.system_file) == ["gate"]
    assert outcome.tampering == []


@pytest.mark.parametrize(
    ("meddle", "change"),
    [
        (Path.unlink, "deleted"),
        (lambda path: shutil.rmtree(path.parent), "deleted"),
        (lambda path: path.write_text(path.read_text().replace("cursor gate", "x")), "changed"),
        (lambda path: path.write_text("{"), "changed"),
        (lambda path: path.chmod(0o600), "changed"),
        (
            lambda path: path.write_text(path.read_text().replace('"stop":', '"x": [], "stop":')),
            "set-aside",
        ),
    ],
)
def test_meddling_is_noticed_repaired_and_reported_once(laptop, meddle, change):
    layers.apply(laptop.machine, policy())
    wanted = cursor.load(laptop.system_file)
    meddle(laptop.system_file)
    assert layers.files_changed(laptop.machine)
    assert [each.change for each in layers.apply(laptop.machine, policy()).tampering] == [change]
    assert cursor.load(laptop.system_file) == wanted
    outcome = layers.apply(laptop.machine, policy())
    assert (outcome.tampering, outcome.agents[0].repairs) == ([], 1)


@pytest.mark.parametrize("which", ["system", "user", "project", "launcher"])
def test_a_tool_that_overwrites_a_file_as_soon_as_we_write_it_is_noticed(
    laptop, monkeypatch, which
):
    shop = laptop.repository()
    rules, seen = policy(*EVERY_LAYER), [("0", str(shop))]
    file = {
        "system": laptop.system_file,
        "user": laptop.user_file,
        "project": shop / ".cursor/hooks.json",
        "launcher": Path(laptop.machine.launcher),
    }[which]
    write, rival = files.write_atomic, [FOREIGN]

    def write_and_lose(path, *args, **options):
        changed = write(path, *args, **options)
        if Path(path) == file and rival:
            file.write_text(rival.pop())
        return changed

    def help_in_this_process(machine, account, request):
        return helper.handle(request, machine.helper_dir(account.id))

    monkeypatch.setattr(files, "write_atomic", write_and_lose)
    monkeypatch.setattr(helper_client, "send", help_in_this_process)
    layers.apply(laptop.machine, rules, seen)
    assert not rival
    assert layers.files_changed(laptop.machine) == (which in ("system", "launcher"))
    outcome = layers.apply(laptop.machine, rules, seen)
    assert "policyhub" in file.read_text()
    assert [each.layer for each in outcome.tampering] == [which] * (which in ("system", "user"))
    assert not layers.files_changed(laptop.machine)


def test_another_tool_that_adds_its_entry_is_no_tampering(laptop):
    layers.apply(laptop.machine, policy())
    document = json.loads(laptop.system_file.read_text())
    document["hooks"]["stop"].append({"command": "notify"})
    laptop.system_file.write_text(theirs := json.dumps(document, sort_keys=True))
    assert layers.apply(laptop.machine, policy()).tampering == []
    assert laptop.system_file.read_text() == theirs


def test_other_peoples_hooks_are_reported_without_their_command_lines(laptop):
    put(laptop.system_file, FOREIGN.replace('"stop"', '"beforeFileEdit"'))
    put(laptop.user_file, FOREIGN)
    outcome = layers.apply(laptop.machine, policy())
    assert [(h.layer, h.event, h.program, h.voids_file) for h in outcome.foreign_hooks] == [
        ("system", "beforeFileEdit", "scan.sh", True),
        ("user", "stop", "scan.sh", False),
    ]
    assert [(each.code, each.failing) for each in outcome.problems] == [("set-aside", False)]
    assert "s3cret" not in repr(outcome)


def test_a_system_file_that_cannot_be_written_fails_the_device_but_not_the_other_layers(laptop):
    laptop.system_file.mkdir(parents=True)
    outcome = layers.apply(laptop.machine, policy(*EVERY_LAYER))
    assert [(each.code, each.failing) for each in outcome.problems] == [
        ("system-file-unwritable", True)
    ]
    assert marks(laptop.user_file) == ["personal/say"]


def test_a_broken_user_file_is_left_with_a_warning_until_it_is_mended(laptop):
    put(laptop.user_file, '{\n"version": 1,,')
    outcome = layers.apply(laptop.machine, policy(*EVERY_LAYER))
    assert laptop.user_file.read_text() == '{\n"version": 1,,'
    assert "line 2" in outcome.warnings[0] and str(laptop.user_file) in outcome.warnings[0]
    assert states(outcome)["user"] == "skipped"
    assert "dev" not in repr((outcome.problems, outcome.agents))
    laptop.user_file.write_text(FOREIGN)
    assert layers.apply(laptop.machine, policy(*EVERY_LAYER)).warnings == []


def test_a_device_with_no_accounts_is_fine(laptop):
    laptop.home.rmdir()
    outcome = layers.apply(laptop.machine, policy(*EVERY_LAYER))
    assert (outcome.problems, states(outcome)["user"]) == ([], "pending")


def test_a_link_into_the_dotfiles_stays_and_is_followed(laptop):
    real = laptop.home / "dotfiles" / "hooks.json"
    put(real, FOREIGN)
    laptop.user_file.parent.mkdir()
    laptop.user_file.symlink_to("../dotfiles/hooks.json")
    layers.apply(laptop.machine, policy(*EVERY_LAYER))
    assert marks(real) == [None, "personal/say"]
    uninstall(laptop.machine)
    assert laptop.user_file.is_symlink() and real.read_text() == FOREIGN


def test_everything_in_a_home_is_written_by_its_user(owned_laptop):
    laptop = owned_laptop
    shop = laptop.repository()
    for path in laptop.home.rglob("*"):
        os.chown(path, 4242, 4242)
    layers.apply(laptop.machine, policy(*EVERY_LAYER), [("4242", str(shop))])
    assert marks(laptop.user_file) + marks(shop / ".cursor/hooks.json") == [
        "personal/say",
        "shop/say",
    ]
    assert {path.lstat().st_uid for path in laptop.home.rglob("*")} == {4242}
    assert not any(uninstall(laptop.machine))
    assert not laptop.user_file.parent.exists() and not (shop / ".cursor").exists()


@pytest.mark.parametrize(("owner", "state"), [(0, "failed"), (4242, "written")])
def test_a_link_out_of_the_home_reaches_only_what_its_user_may_write(owned_laptop, owner, state):
    laptop = owned_laptop
    outside = laptop.root / "elsewhere"
    outside.mkdir()
    os.chown(outside, owner, owner)
    laptop.user_file.parent.symlink_to(outside)
    assert states(layers.apply(laptop.machine, policy(*EVERY_LAYER)))["user"] == state
    assert (outside / "hooks.json").exists() == (state == "written")
    assert laptop.user_file.parent.is_symlink()


def test_an_editor_that_holds_the_old_file_keeps_working_after_uninstall(laptop):
    hooks = {"preToolUse": [script("a/scan", "scan.sh", failClosed=True)]}
    layers.apply(laptop.machine, policy(release("a", "team", hooks), fail_closed=True))
    editor = laptop.cursor()
    uninstall(laptop.machine)
    assert not laptop.system_file.exists() and laptop.system_file.parent.is_dir()
    outcome = editor.tool("Write", file_path="a", content="x" * 2**20)
    assert (outcome.permission, len(outcome.ran)) == ("allow", 2)
    assert editor.fire("beforeSubmitPrompt", prompt="go").permission == "allow"
    uninstall(laptop.machine, purge=True)
    assert not laptop.system_file.parent.exists() and not os.path.exists(laptop.machine.launcher)


def test_without_root_the_users_own_file_calls_the_gate(laptop):
    machine = Machine("linux", str(laptop.root), str(laptop.home))
    put(laptop.user_file, FOREIGN)
    layers.apply(machine, policy(*EVERY_LAYER), scope="user")
    assert marks(laptop.user_file) == [None, "gate", "company/say", "team/say", "personal/say"]
    assert not laptop.system_file.exists()
    uninstall(machine, purge=True)
    assert laptop.user_file.read_text() == FOREIGN
    assert os.listdir(laptop.home) == [".cursor"]


@pytest.mark.parametrize("earlier", ["user", "plugin"])
def test_a_plugin_calls_the_gate_and_leaves_the_user_layer_in_its_file(laptop, earlier):
    machine = Machine("linux", str(laptop.root), str(laptop.home))
    layers.apply(machine, policy(*EVERY_LAYER), scope=earlier)
    assert layers.apply(machine, policy(*EVERY_LAYER), scope="plugin").tampering == []
    plugin = laptop.home / ".cursor/plugins/local/policyhub"
    assert json.loads((plugin / ".cursor-plugin/plugin.json").read_text())["name"] == "policyhub"
    assert marks(plugin / "hooks/hooks.json") == ["gate", "company/say", "team/say"]
    assert marks(laptop.user_file) == ["personal/say"]
    uninstall(machine, purge=True)
    assert os.listdir(laptop.home) == []


def test_the_self_test_runs_the_installed_command_through_a_shell(laptop):
    store.save(laptop.machine, policy())
    outcome = layers.apply(laptop.machine, policy())
    selftest.run(laptop.machine, outcome)
    assert (outcome.agents[0].self_test, outcome.problems) == ("passed", [])
    outcome.commands["cursor"] = f"{laptop.machine.launcher} cursor gate"
    selftest.run(laptop.machine, outcome)
    assert outcome.agents[0].self_test == "failed" and outcome.problems[0].failing
