import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from agentclient.install import launcher
from tests.support.policy import ScratchDevice, rule


def answer(device, agent="cursor"):
    payload = device.payload("beforeShellExecution", command="old")
    argv = [device.machine.launcher, agent, "gate"]
    return json.loads(subprocess.run(argv, input=payload, capture_output=True, check=True).stdout)


@pytest.mark.parametrize("folder", ["it's a runtime", "größe", "long" * 63])
def test_a_python_that_no_shebang_can_name_still_runs_the_gate(tmp_path, monkeypatch, folder):
    device = ScratchDevice(tmp_path).enforce(rule("shell", program="old"))
    (python := tmp_path / folder / "python").parent.mkdir()
    python.symlink_to(os.path.realpath(sys.executable))
    monkeypatch.setattr(sys, "executable", str(python))
    launcher.install(device.machine)
    assert answer(device)["permission"] == "deny"


def test_after_an_uninstall_only_cursor_gets_an_explicit_allow(tmp_path):
    """In the other agents that would skip their own questions."""
    device = ScratchDevice(tmp_path).enforce(rule("shell", program="old"))
    launcher.install(device.machine)
    launcher.make_inert(device.machine)
    assert answer(device) == {"permission": "allow", "continue": True}
    assert answer(device, "claude") == {}


def test_an_uninstall_makes_no_launcher_where_there_was_none(tmp_path):
    machine = ScratchDevice(tmp_path).machine
    launcher.make_inert(machine)
    assert not Path(machine.install_dir).exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give a folder to another user")
@pytest.mark.parametrize(
    ("mode", "owner", "group", "flaw"),
    [
        (0o755, 0, 0, None),
        (0o775, 0, 0, None),
        (0o1777, 0, 0, None),
        (0o755, 4242, 0, "can be changed by an ordinary user"),
        (0o775, 0, 4242, "can be changed by an ordinary user"),
        (0o757, 0, 0, "can be changed by an ordinary user"),
        (0o750, 0, 0, "is closed to ordinary users"),
    ],
)
def test_a_runtimes_folder_must_be_roots_alone_and_open_to_all(tmp_path, mode, owner, group, flaw):
    os.chown(tmp_path, owner, group)
    tmp_path.chmod(mode)
    assert launcher._flaw(str(tmp_path)) == flaw
