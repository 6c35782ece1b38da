"""The managed files of Claude Code, Codex and Gemini."""

import json
import tomllib
from pathlib import Path

import pytest

from agentclient.agents.wiring import wirings
from agentclient.install import layers, uninstall
from agentclient.machine import Machine
from agentclient.sync import state_folder
from tests.support.policy import policy, rule

THEIRS = {
    "codex": '# Ours.\nallowed_sandbox_modes = [ "read-only" ]\n\n'
    '[[hooks.PreToolUse]]\nmatcher = "Bash"\n'
    '[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "/opt/scan"\n',
    "gemini": '{\n\t"mcp": {"allowed": []},\n'
    '\t"hooks": {"BeforeTool": [{"hooks": [{"command": "/opt/scan"}]}]}\n}',
}  # fmt: skip


def device(folder, os="linux"):
    machine = Machine(os, str(folder))
    state_folder.prepare(machine)
    return machine, {one.name: Path(machine.local(one.system_files[os])) for one in wirings()}


def write(machine, **settings):
    return layers.apply(
        machine,
        policy(rule("shell", program="x"), os=machine.os, **settings),
        (),
        scope="system",
    )


@pytest.mark.parametrize("os", ["linux", "macos", "windows"])
def test_others_settings_survive_and_leaving_restores_the_bytes(tmp_path, os):
    machine, files = device(tmp_path, os)
    for name, text in THEIRS.items():
        files[name].parent.mkdir(parents=True)
        files[name].write_text(text)
    assert write(machine).problems == []
    codex, gemini = (
        tomllib.loads(files["codex"].read_text()),
        json.loads(files["gemini"].read_text()),
    )
    assert codex["features"]["hooks"] and codex["allowed_sandbox_modes"] == ["read-only"]
    for theirs, ours in (codex["hooks"]["PreToolUse"], gemini["hooks"]["BeforeTool"]):
        assert theirs["hooks"][0]["command"] == "/opt/scan" and "policyhub" in ours
    assert gemini["hooks"]["BeforeTool"][1]["hooks"][0]["timeout"] == 10_000
    [claude] = json.loads(files["claude"].read_text())["hooks"]["PreToolUse"][0]["hooks"]
    assert [claude["command"], *claude["args"]] == [
        machine.command_path(machine.launcher),
        "claude",
        "gate",
    ]
    assert {*codex["hooks"]}.isdisjoint(["managed_dir", "windows_managed_dir"])
    assert not write(machine).changed
    assert uninstall.uninstall(machine) == ([], [])
    assert {name: files[name].read_text() for name in THEIRS} == THEIRS
    assert not files["claude"].exists()


def test_a_later_edit_by_someone_else_outlives_the_uninstall(tmp_path):
    machine, files = device(tmp_path)
    write(machine)
    files["codex"].write_text("added = true\n" + files["codex"].read_text())
    uninstall.uninstall(machine)
    assert tomllib.loads(files["codex"].read_text()) == {"added": True}


def test_every_agent_is_wired_before_it_is_found_unless_it_is_left_out(tmp_path):
    machine, files = device(tmp_path)
    assert not any(agent.found for agent in write(machine).agents)
    assert all(file.exists() for file in files.values())
    (tmp_path / "home/dev/.codex").mkdir(parents=True)
    outcome = write(machine, except_agents=["cursor", "codex"])
    assert {name for name in files if files[name].exists()} == {*files} - {"cursor", "codex"}
    codex = next(agent for agent in outcome.agents if agent.name == "codex")
    assert (codex.found, codex.layers[0].state, outcome.tampering) == (True, "skipped", [])
    assert write(machine).tampering == [] and files["codex"].exists()


def test_a_host_of_claude_keeps_its_say_only_while_ours_is_the_only_managed_file(tmp_path):
    machine, files = device(tmp_path)
    write(machine)
    assert json.loads(files["claude"].read_text())["parentSettingsBehavior"] == "merge"
    files["claude"].with_name("10-company.json").write_text('{"model": "opus"}')
    assert write(machine).tampering == []
    assert [*json.loads(files["claude"].read_text())] == ["hooks"]


def test_geminis_system_file_keeps_hooks_on_even_where_it_had_other_hook_settings(tmp_path):
    machine, files = device(tmp_path)
    files["gemini"].parent.mkdir(parents=True)
    files["gemini"].write_text(theirs := '{"hooksConfig": {"notifications": false}}')
    write(machine)
    assert json.loads(files["gemini"].read_text())["hooksConfig"]["enabled"] is True
    uninstall.uninstall(machine)
    assert files["gemini"].read_text() == theirs


@pytest.mark.parametrize(
    ("name", "text"), [("codex", "a = ["), ("codex", "features.hooks = false"), ("gemini", "{")]
)
def test_a_file_that_cannot_take_our_entries_is_reported_and_left(tmp_path, name, text):
    machine, files = device(tmp_path)
    files[name].parent.mkdir(parents=True)
    files[name].write_text(text)
    assert any(problem.failing for problem in write(machine).problems)
    assert files[name].read_text() == text and files["cursor"].exists()
