import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from agentclient.agents.opencode.settings import SYSTEM_FILES
from agentclient.hook_files import trailing_commas
from agentclient.hook_files.jsonc import Document
from agentclient.install import launcher, layers, selftest
from agentclient.install.survey import Survey
from agentclient.install.uninstall import uninstall
from agentclient.machine import Machine
from agentclient.sync import state_folder
from tests.support.policy import ScratchDevice, policy, release, rule

RULES = policy(rule("shell", program="old"))
THEIRS = """{
  // The platform team's
  "plugin": [
    "audit@2", // keeps a log
    ["./notify.js", {"to": "a,]"}],
  ],
  "share": "disabled",
}
"""


def put(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return Path(path)


def system_file(machine):
    return Path(machine.local(SYSTEM_FILES[machine.os]))


def plugins(file):
    return Document(file.read_text()).value["plugin"]


@pytest.fixture
def device(tmp_path):
    device = ScratchDevice(tmp_path)
    state_folder.prepare(device.machine)
    return device.enforce(*RULES["sets"])


@pytest.mark.parametrize(
    ("os", "folder", "program"),
    [
        ("macos", "/Library/Application%20Support/Policyhub", "/bin/policyhub-hook"),
        ("windows", "/C:/Program%20Files/Policyhub", r"\bin\policyhub-hook.exe"),
    ],
)
def test_the_plugin_is_named_by_its_address_on_that_system(tmp_path, os, folder, program):
    machine = Machine(os, str(tmp_path))
    outcome = layers.wire(machine, policy(os=os))
    assert plugins(system_file(machine)) == [f"file://{folder}/bin/policyhub-opencode.mjs"]
    home = Machine(os).install_dir
    assert outcome.commands["opencode"] == [home + program, "opencode", "gate"]


def test_other_peoples_settings_survive_and_come_back_as_they_were(device):
    file = put(system_file(device.machine), THEIRS)
    outcome = layers.wire(device.machine, RULES)
    assert plugins(file)[:2] == ["audit@2", ["./notify.js", {"to": "a,]"}]]
    assert len(plugins(file)) == 3 and "// keeps a log" in file.read_text()
    assert [(it.event, it.program) for it in outcome.foreign_hooks] == [
        ("plugin", "audit"),
        ("plugin", "notify.js"),
    ]
    assert not layers.wire(device.machine, RULES).changed
    uninstall(device.machine)
    assert file.read_text() == THEIRS


def test_what_others_add_later_outlives_an_uninstall(device):
    layers.wire(device.machine, RULES)
    file = system_file(device.machine)
    file.write_text(json.dumps(Document(file.read_text()).value | {"share": "disabled"}))
    uninstall(device.machine)
    assert json.loads(file.read_text()).keys() == {"$schema", "share"}


def test_a_changed_plugin_and_a_lost_item_are_noticed_and_repaired(device):
    machine, file = device.machine, system_file(device.machine)
    outcome = layers.wire(machine, RULES)
    [(plugin, original)] = launcher.companions(machine, "opencode").items()
    Path(plugin).write_text("export default async () => ({})")
    assert layers.files_changed(machine)
    outcome.commands = {"opencode": outcome.commands["opencode"]}
    selftest.run(machine, outcome)
    assert "policyhub-opencode.mjs is missing or has been changed" in outcome.problems[0].detail
    file.write_text('{"plugin": []}')
    assert [it.agent for it in layers.wire(machine, RULES).tampering] == ["opencode"]
    assert plugins(file) == [Path(plugin).as_uri()]
    assert Path(plugin).read_bytes() == original.read_bytes()


@pytest.mark.parametrize("text", ['{"share": ', '{"plugin": "audit"}', "[]"])
def test_a_file_that_it_cannot_take_is_left_alone_and_reported(device, text):
    file = put(system_file(device.machine), text)
    [problem] = layers.wire(device.machine, RULES).problems
    assert (problem.agent, problem.failing, file.read_text()) == ("opencode", True, text)


def test_a_sets_hooks_are_passed_to_the_plugin_for_as_long_as_there_are_any(device):
    hook = {"id": "base/check", "kind": "run", "os": [], "options": {}, "agents": ["opencode"]}
    layers.wire(device.machine, policy(release(hooks={"beforeShellExecution": [hook]})))
    [[address, options]] = plugins(system_file(device.machine))
    [entry] = options["hooks"]["tool.execute.before"]
    assert (entry["matcher"], entry["hooks"][0]["args"][-1]) == ("^(bash)$", "base/check")
    assert not layers.wire(device.machine, RULES).tampering
    assert plugins(system_file(device.machine)) == [address]


def test_a_users_and_a_repositorys_plugins_are_listed_without_their_secrets(device):
    addresses = ["@acme/lint@1.2", "https://me:MARK@git.example.com/a.tgz?MARK", "file:///a/MARK"]
    put(device.home / ".config/opencode/opencode.jsonc", f'{{"plugin": {json.dumps(addresses)},}}')
    put(device.workspace / ".opencode/plugins/own.ts", "")
    home, workspace = str(device.home), str(device.workspace)
    found = [
        *Survey(device.machine, "opencode", home).foreign_hooks(),
        *Survey(device.machine, "opencode", home, workspace).foreign_hooks(),
    ]
    assert [(it.layer, it.program) for it in found] == [
        *(("user", name) for name in ("lint", "unknown", "unknown")),
        ("project", "own.ts"),
    ]
    assert found[1].digest == found[2].digest


@pytest.mark.parametrize(
    ("name", "kind"), [("opencode.jsonc", "list-replaced"), ("config.json", "list-displaced")]
)
def test_without_root_a_second_list_of_the_users_is_reported(device, name, kind):
    machine = Machine("linux", device.machine.root, str(device.home))
    layers.wire(machine, RULES, scope="user")
    folder = device.home / ".config/opencode"
    assert "/.policyhub/bin/" in plugins(folder / "opencode.json")[0]
    put(folder / name, '{"theme": "dark"}')
    assert Survey(machine, "opencode", machine.home).obstacles() == []
    put(folder / name, '{"plugin": ["audit"]}')
    assert [it.kind for it in Survey(machine, "opencode", machine.home).obstacles()] == [kind]


def test_npm_gives_up_at_once_only_where_it_has_failed_and_the_user_has_no_settings(device):
    folders = [device.home / name for name in (".config/opencode", ".opencode")]
    for folder in folders:
        put(folder / ".gitignore", "node_modules")
    ours, theirs = folders[0] / ".npmrc", put(folders[1] / ".npmrc", "registry=https://a.example")
    layers.apply(device.machine, RULES)
    assert "fetch-retries=0" in ours.read_text()
    lock = put(folders[0] / "package-lock.json", "{}")
    layers.apply(device.machine, RULES)
    assert not ours.exists()
    lock.unlink()
    layers.apply(device.machine, RULES)
    assert ours.exists()
    uninstall(device.machine)
    assert not ours.exists() and theirs.read_text() == "registry=https://a.example"


def test_only_a_session_in_which_the_model_spoke_unheard_is_silent(device):
    def is_silent_after(session, parent=None, *, tokens=5, age=0):
        now = time.time() * 1000
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("INSERT INTO session VALUES (?, ?, ?, ?)", (session, parent, now, now))
            data = json.dumps({"tokens": {"output": tokens}})
            database.execute("INSERT INTO message VALUES (?, ?, ?)", (session, now - age, data))
        return "agent-silent" in [it.code for it in layers.apply(device.machine, RULES).problems]

    layers.wire(device.machine, RULES)
    file = put(device.home / ".local/share/opencode/opencode.db", "")
    put(file.with_name("opencode-damaged.db"), "not a database")
    with closing(sqlite3.connect(file)) as database:
        database.execute("CREATE TABLE session (id, parent_id, time_created, time_updated)")
        database.execute("CREATE TABLE message (session_id, time_created, data)")
    assert not is_silent_after("users-own-command", tokens=0)
    assert not is_silent_after("fork", age=1)
    assert is_silent_after("pure")


def test_only_commas_before_a_closing_bracket_are_removed():
    text = '[",]", 1, /* ,] */ 2, // ,]\n]'
    assert trailing_commas.remove(text) == '[",]", 1, /* ,] */ 2 // ,]\n]'
