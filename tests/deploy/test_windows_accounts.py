"""The packaged client under Wine, which has one account and enforces no access list."""

import json
import re
import shutil

import pytest

from tests.support import cursor
from tests.support.processes import eventually
from tests.support.wine import HOME

pytestmark = pytest.mark.system

PROFILES = r"HKLM\SOFTWARE\Microsoft\Windows NT\CurrentVersion\ProfileList"
USER_STATE = r"C:\ProgramData\Policyhub\users"
# The folder is not named as the account is, as after a rename, or with a second profile.
FOLDER = r"C:\users\Dev.CORP"
THEIRS = '{ "version": 1, "hooks": {"stop": [{"command": "theirs"}]} }'


def add_profile(windows, sid, folder):
    windows.path(folder).mkdir(parents=True, exist_ok=True)
    windows.run("reg", "add", rf"{PROFILES}\{sid}", "/f", "/v", "ProfileImagePath", "/d", folder)


def repository(folder):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/config").write_text('[remote "origin"]\nurl = git@git.example.com:acme/shop\n')
    return folder


def open_in_cursor(windows, *workspaces):
    payload = {"hook_event_name": "sessionStart", "workspace_roots": workspaces}
    windows.run(rf"{HOME}\bin\policyhub-hook.exe", "cursor", "gate", input=json.dumps(payload))


def commands(folder):
    file = folder / ".cursor/hooks.json"
    return [entry["command"] for entry in cursor.load(file)["stop"]] if file.exists() else []


@pytest.fixture(scope="module")
def windows(new_windows, hub, tmp_path_factory):
    for layer, more in (("user", {}), ("project", {"repos": ["git.example.com/acme/*"]})):
        hooks = {"stop": [{"id": "say", "command": f"echo {layer}"}]}
        hub.publish(json.dumps({"schema": 1, "name": layer, "layer": layer, "hooks": hooks} | more))
    with new_windows(tmp_path_factory.mktemp("windows"), installed=True) as scratch:
        scratch.sid = re.findall(r"S-1-5-21[\d-]+", scratch.run("reg", "query", "HKU").stdout)[0]
        add_profile(scratch, scratch.sid, FOLDER)
        scratch.path(rf"{FOLDER}\.cursor").mkdir()
        scratch.path(rf"{FOLDER}\.cursor\hooks.json").write_text(THEIRS)
        scratch.agent("enroll", "--config", "-", input=json.dumps(hub.enrollment()), check=False)
        yield scratch


def test_a_workspace_is_its_reporters_whatever_their_folder_is_called(windows):
    shop = repository(windows.path(r"C:\work\shop"))
    open_in_cursor(windows, "/c:/work/shop")
    windows.agent("sync", check=False)
    assert commands(shop) == ["echo project"]
    assert commands(windows.path(FOLDER)) == ["theirs", "echo user"]


def test_two_profiles_with_one_folder_name_have_a_state_folder_each(windows):
    add_profile(windows, "S-1-5-21-1-2-3-1001", r"C:\profiles\Dev.CORP")
    windows.agent("sync", check=False)
    folders = {path.name for path in windows.path(USER_STATE).iterdir()}
    assert folders == {windows.sid, "S-1-5-21-1-2-3-1001"}
    assert windows.path(rf"{USER_STATE}\S-1-5-21-1-2-3-1001\order.json").exists()
    assert commands(windows.path(r"C:\profiles\Dev.CORP")) == []


def test_a_workspace_on_a_share_gets_its_file_by_any_spelling(windows):
    """Wine looks for a share in a folder of its prefix, so no network is involved."""
    share = windows.drive.parent / "dosdevices/unc/files/team"
    shops = [repository(share / name) for name in "abc"]
    open_in_cursor(windows, r"\\files\team\a", r"\\?\UNC\files\team\b", r"\??\UNC\files\team\c")
    windows.agent("sync", check=False)
    assert [commands(shop) for shop in shops] == [["echo project"]] * 3


def test_a_hook_finds_the_order_that_waits_for_its_sid(windows):
    sync = (
        "from agentclient.install import windows; from agentclient.cli.main import agent;"
        "windows.is_signed_in = lambda sid: False; agent(['sync'])"
    )
    file = windows.path(rf"{FOLDER}\.cursor\hooks.json")
    file.write_text(THEIRS)
    windows.run(rf"{HOME}\runtime-0.1.0\python.exe", "-I", "-c", sync, check=False)
    assert file.read_text() == THEIRS
    open_in_cursor(windows)
    eventually(lambda: "echo user" in file.read_text())


@pytest.mark.parametrize(
    ("hive", "code"), [("HKLM", "managed-settings-replaced"), ("HKCU", "user-policy-displaced")]
)
def test_claudes_policy_in_the_registry_is_reported_until_it_is_gone(windows, hive, code):
    def problems():
        windows.agent("sync", check=False)
        status = json.loads(windows.agent("status", "--json", check=False).stdout)
        return {problem["code"] for problem in status["problems"] if problem["agent"] == "claude"}

    key = rf"{hive}\SOFTWARE\Policies\ClaudeCode"
    windows.run("reg", "add", key, "/f", "/v", "Settings", "/d", '{"model": "opus"}')
    assert problems() == {code}
    windows.run("reg", "delete", key, "/f")
    assert problems() == set()


def test_the_records_in_a_state_folder_named_for_the_profile_carry_over(windows):
    windows.agent("sync", check=False)
    former = windows.path(rf"{USER_STATE}\dev.corp")
    windows.path(rf"{USER_STATE}\{windows.sid}").rename(former)
    shutil.rmtree(former / "service")
    windows.agent("uninstall")
    assert windows.path(rf"{FOLDER}\.cursor\hooks.json").read_text() == THEIRS
    assert not former.exists()
