"""The managed files of Claude Code, Codex and Gemini."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentclient.errors import ClientError
from agentclient.install import jsonc, layers, uninstall
from agentclient.install.wiring import wirings
from agentclient.machine import Machine
from agentclient.sync import rounds
from tests.support.policy import policy, rule

OTHERS = ["claude", "codex", "gemini"]
THEIRS = {
    "codex": '# Ours.\nallowed_sandbox_modes = [ "read-only" ]\n\n'
    '[[hooks.PreToolUse]]\nmatcher = "Bash"\n'
    '[[hooks.PreToolUse.hooks]]\ntype = "command"\ncommand = "/opt/scan"\n',
    "gemini": '{\n\t"mcp": {"allowed": []},\n'
    '\t"hooks": {"BeforeTool": [{"hooks": [{"command": "/opt/scan"}]}]}\n}',
}  # fmt: skip


def device(folder, os="linux"):
    machine = Machine(os, str(folder))
    rounds.prepare(machine)
    return machine, {one.name: Path(machine.local(one.system_files[os])) for one in wirings()}


def write(machine, agents=OTHERS):
    return layers.apply(
        machine,
        policy(rule("shell", program="x"), os=machine.os, agents=agents),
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
    assert "claude gate" in files["claude"].read_text()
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


def test_an_agent_is_wired_once_it_is_found(tmp_path):
    machine, files = device(tmp_path)
    write(machine, [])
    assert [name for name in files if files[name].exists()] == ["cursor"]
    (tmp_path / "home/dev/.codex").mkdir(parents=True)
    write(machine, [])
    assert {name for name in files if files[name].exists()} == {"cursor", "codex"}


@pytest.mark.parametrize(
    ("name", "text"), [("codex", "a = ["), ("codex", "features.hooks = false"), ("gemini", "{")]
)
def test_a_file_that_cannot_take_our_entries_is_reported_and_left(tmp_path, name, text):
    machine, files = device(tmp_path)
    files[name].parent.mkdir(parents=True)
    files[name].write_text(text)
    assert any(problem.failing for problem in write(machine).problems)
    assert files[name].read_text() == text and files["cursor"].exists()


@settings(max_examples=1000)
@given(
    st.lists(
        st.sampled_from([*'{}[]",:\\/*\n 1-e.', '"a"', "//", "/*", "*/", "null", "\\u", "\ufeff"]),
        max_size=14,
    ).map("".join)
)
def test_the_json_editor_reads_any_text_as_json_does_or_refuses_it(text):
    try:
        value = jsonc.Document(text).value
    except ClientError as error:
        assert str(error)
    else:
        assert "/" in text or "," in text or value == json.loads(text.lstrip("\ufeff"))
