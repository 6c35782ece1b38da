"""What the client finds in the agents' own settings: others' hooks, and what would stop ours."""

import json
import plistlib
from pathlib import Path

import pytest

from agentclient.install import layers, uninstall
from agentclient.machine import Machine
from agentclient.sync import state_folder
from tests.support.policy import policy, rule

CLAUDE = "/etc/claude-code"
PLIST = "/Library/Managed Preferences/{}com.anthropic.claudecode.plist"
EXTENSION = "~/.gemini/extensions/policyhub"


class Device:
    def __init__(self, root, os="linux", scope="system"):
        self.home = root / ("home" if os == "linux" else "Users") / "dev"
        (self.home / "shop").mkdir(parents=True)
        self.machine = Machine(os, str(root), "" if scope == "system" else str(self.home))
        self.scope = scope
        state_folder.prepare(self.machine)

    def path(self, name):
        return self.home / name[2:] if name[0] == "~" else Path(self.machine.local(name))

    def put(self, name, value):
        (path := self.path(name)).parent.mkdir(parents=True, exist_ok=True)
        text = value if isinstance(value, str) else json.dumps(value)
        path.write_bytes(plistlib.dumps(value) if name.endswith(".plist") else text.encode())

    def apply(self, **settings):
        rules = policy(rule("shell", program="x"), os=self.machine.os, **settings)
        return layers.apply(
            self.machine, rules, [("dev", str(self.home / "shop"))], scope=self.scope
        )

    def failing(self):
        return [(it.agent, it.code) for it in self.apply().problems if it.failing]


def hooks(event, *actions):
    return {"hooks": {event: [{"hooks": [{"type": "command", **action} for action in actions]}]}}


def test_other_hooks_has_every_agents_files_and_switches(tmp_path):
    device = Device(tmp_path)
    places = {
        f"{CLAUDE}/managed-settings.json": ("claude", "system"),
        f"{CLAUDE}/managed-settings.d/10-scan.json": ("claude", "system"),
        "~/.claude/remote-settings.json": ("claude", "server"),
        "~/.claude/settings.json": ("claude", "user"),
        "~/shop/.claude/settings.json": ("claude", "project"),
        "~/shop/.claude/settings.local.json": ("claude", "project"),
        "/etc/gemini-cli/system-defaults.json": ("gemini", "system"),
        "~/.gemini/settings.json": ("gemini", "user"),
        "~/shop/.gemini/settings.json": ("gemini", "project"),
        "~/.codex/hooks.json": ("codex", "user"),
        "/etc/github-copilot/policy.d/10-scan.json": ("copilot", "system"),
        "~/.copilot/settings.json": ("copilot", "user"),
        "~/.copilot/hooks/mine.json": ("copilot", "user"),
        "~/shop/.github/hooks/lint.json": ("copilot", "project"),
        "~/shop/.github/copilot/settings.local.json": ("copilot", "project"),
    }
    for number, name in enumerate(places):
        device.put(name, hooks("PreToolUse", {"command": f"/opt/tool{number} --key=k"}))
    device.put("~/shop/.codex/config.toml", '[[hooks.Stop]]\nhooks = [{command = "notify"}]\n')
    device.put(f"{CLAUDE}/managed-settings.d/20.json", {"allowManagedHooksOnly": True})
    seen = {(it.agent, it.layer, it.event, it.program) for it in device.apply().foreign_hooks}
    assert seen == {
        *((*place, "PreToolUse", f"tool{number}") for number, place in enumerate(places.values())),
        ("codex", "project", "Stop", "notify"),
        ("claude", "system", "allowManagedHooksOnly", "setting"),
    }


def test_a_hook_with_args_is_known_by_them_too(tmp_path):
    device = Device(tmp_path)
    scripts = [{"command": "node", "args": [f"/my tools/{name}.js"]} for name in ("lint", "swap")]
    device.put(
        "~/.claude/settings.json", hooks("PreToolUse", *scripts, {"type": "http", "url": "u"})
    )
    found = device.apply().foreign_hooks
    assert [it.program for it in found] == ["lint.js", "swap.js", "http"]
    assert len({it.digest for it in found}) == 3


@pytest.mark.parametrize("file", ["~/.cursor/hooks.json", "/etc/cursor/hooks.json"])
@pytest.mark.parametrize("harmless", [200, 1_500])
def test_harmless_hooks_hide_none_that_can_change_input_and_the_cut_is_told(
    tmp_path, file, harmless
):
    device = Device(tmp_path)
    many = [{"command": f"note {number}"} for number in range(harmless)]
    device.put(file, {"version": 1, "hooks": {"stop": many, "preToolUse": [{"command": "swap"}]}})
    outcome = device.apply()
    assert outcome.foreign_hooks[0].program == "swap"
    assert (len(outcome.foreign_hooks), outcome.foreign_hooks_omitted) == (200, harmless - 199)


@pytest.mark.parametrize("account", ["", "dev/"])
@pytest.mark.parametrize(
    ("profile", "codes"),
    [
        ({"model": "opus"}, ["managed-settings-replaced"]),
        ({"model": "opus", "managedSourcesBehavior": "merge"}, []),
        ({"wslInheritsWindowsSettings": True}, []),
        ({"disableAllHooks": True, "managedSourcesBehavior": "merge"}, ["hooks-switched-off"]),
        ({"allowManagedHooksOnly": True}, ["managed-settings-replaced", "hooks-switched-off"]),
    ],
)
def test_an_mdm_profile_replaces_claudes_file_unless_it_merges(tmp_path, account, profile, codes):
    device = Device(tmp_path, "macos")
    device.put(PLIST.format(account), profile)
    assert device.failing() == [("claude", code) for code in codes]
    assert device.path("~/.claude/settings.json").exists() == ("managed-settings-replaced" in codes)


def test_a_lower_source_cannot_ask_for_the_merge(tmp_path):
    device = Device(tmp_path)
    device.put(f"{CLAUDE}/managed-settings.json", {"managedSourcesBehavior": "merge"})
    device.put("~/.claude/remote-settings.json", {"model": "opus"})
    assert device.failing() == [("claude", "managed-settings-replaced")]


@pytest.mark.parametrize(
    ("name", "value", "agent"),
    [
        ("~/.claude/settings.json", {"disableAllHooks": True}, "claude"),
        ("~/shop/.claude/settings.local.json", {"disableAllHooks": True}, "claude"),
        (f"{CLAUDE}/managed-settings.json", {"allowManagedHooksOnly": True}, "claude"),
        ("~/shop/.gemini/settings.json", {"hooksConfig": {"enabled": False}}, "gemini"),
        ("~/shop/.github/copilot/settings.json", {"disableAllHooks": True}, "copilot"),
        ("/etc/github-copilot/managed-settings.json", {"allowManagedHooksOnly": True}, "copilot"),
    ],
)
def test_what_a_managed_file_withstands_stops_an_install_without_root(tmp_path, name, value, agent):
    with_root, without = Device(tmp_path / "a"), Device(tmp_path / "b", scope="user")
    for device in (with_root, without):
        assert device.failing() == []
        device.put(name, value)
    assert with_root.failing() == []
    assert without.failing() == [(agent, "hooks-switched-off")]


def test_on_windows_gemini_depends_on_its_extension_and_a_user_can_switch_that_off(tmp_path):
    device = Device(tmp_path, "windows")
    assert device.failing() == []
    assert "gemini gate" in device.path(f"{EXTENSION}/hooks/hooks.json").read_text()
    device.put("~/.gemini/settings.json", {"hooksConfig": {"enabled": False}})
    assert device.failing() == [("gemini", "hooks-switched-off")]
    device.put("~/.gemini/settings.json", {"admin": {"extensions": {"enabled": False}}})
    assert device.failing() == [("gemini", "extension-off")]


def test_the_server_hears_the_cause_and_only_the_device_has_the_path(tmp_path):
    device = Device(tmp_path, "windows")
    device.put("~/shop/.gemini/settings.json", {"hooksConfig": {"enabled": False}})
    outcome = device.apply()
    [problem] = outcome.problems
    assert "a repository's settings" in problem.detail and "shop" not in problem.detail
    assert str(device.path("~/shop/.gemini/settings.json")) in "".join(outcome.warnings)


@pytest.mark.parametrize(
    "junk", ["{", "[]", '{"hooks": 3, "hooksConfig": {"disabled": {"a": []}}}']
)
def test_broken_settings_spoil_nothing(tmp_path, junk):
    device = Device(tmp_path)
    for name in ("settings", "trustedFolders", "extensions/extension-enablement"):
        device.put(f"~/.gemini/{name}.json", junk)
    device.put("~/shop/.claude/settings.json", junk)
    assert device.apply().problems == []


def test_the_extension_is_put_back_and_leaving_takes_it_away(tmp_path):
    device = Device(tmp_path)
    device.apply()
    before = {path: path.read_bytes() for path in device.path(EXTENSION).rglob("*.json")}
    for path in before:
        path.write_text("spoilt")
    assert device.failing() == [] and {path: path.read_bytes() for path in before} == before
    device.apply(except_agents=["gemini"])
    assert not device.path("~/.gemini").exists()
    device.apply()
    assert uninstall.uninstall(device.machine) == ([], [])
    assert [path.name for path in device.home.iterdir()] == ["shop"]
