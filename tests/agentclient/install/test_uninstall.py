import shutil
from pathlib import Path

import pytest

from agentclient.install import layers
from agentclient.install.outcome import records_dir
from agentclient.install.uninstall import MARKER, uninstall
from tests.support.policy import policy

THEIRS = '{"version": 1, "hooks": {"stop": [{"command": "theirs"}]}}'


@pytest.fixture
def wired(laptop):
    laptop.system_file.parent.mkdir(parents=True)
    laptop.system_file.write_text(THEIRS)
    layers.wire(laptop.machine, policy())
    return laptop


def test_a_file_that_cannot_be_restored_is_named_and_a_second_run_restores_it(wired):
    sound = wired.system_file.read_text()
    wired.system_file.write_text(sound + "}")
    [problem] = uninstall(wired.machine, purge=True).in_system
    assert str(wired.system_file) in problem
    assert Path(wired.machine.launcher).exists(), "the entries that remain still start it"
    assert not (wired.root / "etc/codex/requirements.toml").exists()

    wired.system_file.write_text(sound)
    assert uninstall(wired.machine, purge=True) == ([], [])
    assert wired.system_file.read_text() == THEIRS
    assert not Path(wired.machine.launcher).exists()


def test_our_entries_leave_the_system_files_though_their_records_are_lost(wired):
    shutil.rmtree(records_dir(wired.machine))
    assert uninstall(wired.machine) == ([], [])
    assert wired.system_file.read_text() == THEIRS
    left = [path for path in (wired.root / "etc").rglob("*") if path.is_file()]
    assert [path for path in left if "policyhub-hook" in path.read_text()] == []


def test_the_credential_goes_and_a_link_in_the_state_is_not_followed(wired):
    (credential := Path(wired.machine.private_dir, "device.json")).write_text("{}")
    (work := wired.home / "work.txt").write_text("mine")
    Path(wired.machine.state("link")).symlink_to(wired.home)
    uninstall(wired.machine)
    assert work.exists() and not credential.exists()
    assert not Path(wired.machine.state("link")).is_symlink()


def test_a_purge_beside_the_package_still_keeps_its_service_from_enrolling_again(wired):
    Path(wired.machine.install_dir, "package").mkdir()
    uninstall(wired.machine, purge=True)
    assert [path.name for path in Path(wired.machine.state_dir).iterdir()] == [MARKER]
