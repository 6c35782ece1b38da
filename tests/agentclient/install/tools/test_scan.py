"""The reading of homes, workspaces and machine-wide places for tools."""

import errno
import json
import os
import shutil
import threading
import time
from pathlib import Path

import msgspec
import pytest

from agentclient import files
from agentclient.agents import registry
from agentclient.install import layers
from agentclient.install.tools import digests, rows, scan
from agentclient.install.users import deadlines, helper_client, user_tools
from agentclient.install.users.messages import HelperReply, HelperRequest
from agentclient.policy.messages import MAX_TOOLS, Tool, ToolList
from agentclient.sync import tool_list
from tests.support.laptop import Laptop
from tests.support.policy import policy
from tests.support.tool_files import local_server, plant, put, remote_server, skill

ON = policy(collect_tools=True)


def collect(laptop, *workspaces, found=(), on=True):
    """What the developer's helper finds."""
    request = HelperRequest(
        os=laptop.machine.os,
        root=laptop.machine.root,
        home=str(laptop.home),
        workspaces=[*map(str, workspaces)],
        collect_tools=on,
    )
    checked, folder = HelperReply(found=[*found]), str(laptop.root / "helper")
    return user_tools.collect(request, checked, folder, threading.Lock, time.monotonic() + 30)


def names(listed, kind="mcp"):
    return [tool.name for tool in listed.tools if tool.kind == kind]


def device_list(laptop, rules=ON):
    """The whole device's list, by way of real helpers."""
    tool_list.update(laptop.machine, rules, layers.apply(laptop.machine, rules))
    path = Path(laptop.machine.state("tools.json"))
    return msgspec.json.decode(path.read_bytes(), type=ToolList) if path.exists() else None


def servers(*listed):
    return {"mcpServers": {name: {"command": "server"} for name in listed}}


@pytest.mark.parametrize("agent", registry.NAMES)
def test_an_agents_tools_are_listed_and_nothing_in_the_list_depends_on_a_secret(agent, tmp_path):
    lists = []
    for secret in ("zqxmarker", "another"):
        laptop = Laptop(tmp_path / secret)
        workspace = laptop.repository(f"{secret}-shop")
        plant(agent, laptop.home, workspace, secret)
        lists.append(collect(laptop, workspace))
    assert lists[0] == lists[1]
    assert b"zqxmarker" not in msgspec.json.encode(lists[0])
    prefix = "plugin:helper:" * (agent == "claude")
    assert {(it.kind, it.name, it.identity, it.version) for it in lists[0].tools} == {
        ("agent", agent, "", "3.4.5"),
        ("mcp", "my-files", "@acme/files", "1.2.3"),
        ("mcp", "tickets", "mcp.example.com", ""),
        ("mcp", f"{prefix}brought", "@acme/files", "1.2.3"),
        ("mcp", f"{prefix}inline", "mcp.example.com", ""),
        ("plugin", "helper" if agent in ("gemini", "opencode") else "helper@acme", "", "1.2.0"),
        ("skill", "notes", "", ""),
    }
    assert {(it.agent, bool(it.digest) or it.kind == "agent") for it in lists[0].tools} == {
        (agent, True)
    }


def test_a_change_shows_at_once_and_an_idle_round_reads_no_users_file(laptop, monkeypatch):
    plant("claude", laptop.home, laptop.home / "shop", "secret")
    cache = laptop.home / ".claude/plugins/cache/secret"
    changes = [
        lambda: put(laptop.home / ".claude/skills/notes/scripts/run.sh", "one"),
        lambda: put(laptop.home / ".claude/skills/notes/scripts/run.sh", "other"),
        lambda: skill(laptop.home / ".claude/skills/group/nested"),
        lambda: put(cache / "hooks/hooks.json", {"command": "one"}),
        lambda: put(cache / "hooks/hooks.json", {"command": "other"}),
        lambda: put(cache / ".claude-plugin/plugin.json", {"name": "helper", "version": "2.0"}),
        lambda: put(laptop.home / "shop/.mcp.json", servers("new")),
        lambda: shutil.rmtree(laptop.home / "shop"),
    ]
    seen = {collect(laptop, laptop.home / "shop").digest}
    for change in changes:
        change()
        seen.add((last := collect(laptop, laptop.home / "shop")).digest)
    assert len(seen) == len(changes) + 1
    opened, real = [], files.read
    monkeypatch.setattr(files, "read", lambda *a, **k: opened.append(a[0]) or real(*a, **k))
    assert collect(laptop, laptop.home / "shop") == last
    assert [os.path.basename(path) for path in opened] == ["found.json"]


def test_a_workspace_inside_a_repository_has_the_tools_of_its_top(laptop):
    top = laptop.repository()
    put(top / ".mcp.json", servers("top"))
    put(top / "a/b/.mcp.json", servers("inner"))
    put(top / "a/b/c/.mcp.json", servers("never-opened"))
    assert names(collect(laptop, top / "a/b")) == ["inner", "top"]


def test_a_shared_folder_counts_for_the_agents_that_are_installed(laptop):
    skill(laptop.home / ".agents/skills/notes")
    listed = collect(laptop, found=["claude", "gemini"])
    assert [(it.kind, it.agent, it.version) for it in listed.tools] == [
        ("agent", "claude", ""),
        ("agent", "gemini", ""),
        ("skill", "gemini", ""),
    ]


def test_a_native_installs_version_is_its_highest(laptop):
    for version in ("2.1.9", "2.1.10", "2.1.10-beta.1", "notes"):
        put(laptop.home / ".local/share/claude/versions" / version, "")
    assert [it.version for it in collect(laptop, found=["claude"]).tools] == ["2.1.10"]


def test_what_is_switched_off_is_listed_and_a_name_is_never_a_path_or_url(laptop):
    off = {"command": "server", "disabled": True}
    odd = dict.fromkeys(("off", "/home/x/server", "https://x/key", "a\0\ud800" + "é" * 300), off)
    put(laptop.home / ".cursor/mcp.json", {"mcpServers": odd})
    assert names(collect(laptop)) == ["(local)", "(remote)", "a\ufffd\ufffd" + "é" * 96, "off"]


def test_broken_files_pipes_links_and_loops_spoil_nothing_else(laptop):
    home = laptop.home
    put(home / ".cursor/mcp.json", servers("sound"))
    put(home / ".codex/config.toml", "[[[")
    put(home / ".gemini/settings.json", "[" * 100_000)
    put(home / ".claude/plugins/installed_plugins.json", {"plugins": {"a": [1], "b": None}})
    put(home / ".claude/settings.json", {"enabledPlugins": [1]})
    os.mkfifo(home / ".claude.json")
    notes = skill(home / ".claude/skills/notes")
    before = [it for it in collect(laptop).tools if it.kind == "skill"]
    (notes / "circle").symlink_to(notes)
    (notes / "elsewhere").symlink_to(put(home / "private", "secret"))
    (home / ".claude/skills/loop").symlink_to("loop")
    assert [it for it in collect(laptop).tools if it.kind == "skill"] == before
    os.mkfifo(notes / "pipe")
    os.truncate(put(notes / "huge", ""), 2**34)
    listed = collect(laptop)
    assert (names(listed), set(names(listed, "skill"))) == (["sound"], {"notes"})


def test_the_work_for_digests_is_bounded(laptop, monkeypatch):
    monkeypatch.setattr(digests, "MAX_UNITS", 5)
    monkeypatch.setattr(scan, "ROOM", 10)
    for name in "abc":
        for number in range(20):
            put(skill(laptop.home / ".claude/skills" / name) / f"f{number}", "")
    assert [bool(it.digest) for it in collect(laptop).tools] == [True, True, False]
    assert (laptop.root / "helper/tools/found.json").read_text().count("/f") < 12


def test_what_cannot_be_read_or_hangs_keeps_its_tools(laptop, monkeypatch):
    workspace = laptop.repository()
    plant("claude", laptop.home, workspace, "secret")
    before, real, released = collect(laptop, workspace), os.scandir, threading.Event()

    def failing(folder):
        def scandir(path):
            if path == str(folder):
                raise OSError(errno.EIO, "Input/output error")
            return real(path)

        return scandir

    for folder in (laptop.home, workspace, laptop.home / ".claude/skills"):
        monkeypatch.setattr(os, "scandir", failing(folder))
        assert collect(laptop, workspace) == before
    waits = []
    monkeypatch.setattr(deadlines, "WAIT_SECONDS", 0.5)
    monkeypatch.setattr(os, "scandir", lambda it: waits.append(released.wait(20)) or real(it))
    threads = set(threading.enumerate())
    assert collect(laptop, workspace) == collect(laptop, workspace) == before
    hanging = set(threading.enumerate()) - threads
    released.set()
    assert len(hanging) == 2, "the second round must not wait on the same folders again"
    for thread in hanging:
        thread.join()
    monkeypatch.undo()
    laptop.home.rename(laptop.root / "unmounted")
    assert "my-files" in names(collect(laptop))


@pytest.mark.parametrize("system", ["linux", "macos", "windows"])
def test_the_service_reads_machine_wide_places_and_keeps_out_of_homes(system, tmp_path):
    laptop = Laptop(tmp_path, system)
    folder, app = {
        "linux": ("etc/claude-code", "usr/share/cursor/resources"),
        "macos": ("Library/Application Support/ClaudeCode", "opt/cursor/resources"),
        "windows": ("Program Files/ClaudeCode", "Program Files/cursor/resources"),
    }[system]
    managed = {"managedMcpServers": {"tickets": remote_server("x")}}
    put(tmp_path / folder / "managed-settings.d/company.json", managed)
    put(tmp_path / folder / "managed-settings.d/broken.json", "{")
    skill(tmp_path / folder / ".claude/skills/notes")
    put(tmp_path / app / "app/package.json", {"version": "2.4.1"})
    put(tmp_path / "opt/homebrew/Caskroom/codex/0.1.0/codex", "")
    put(laptop.home / ".claude.json", servers("own"))
    reader = scan.Scan(laptop.machine, str(tmp_path / "kept"))
    listed = reader.finish({scan.SYSTEM: reader.read(scan.SYSTEM)}, [])
    # On a Mac, Homebrew's folder is a user's.
    assert {it.name for it in listed.tools} == {"cursor", "tickets", "notes"} | (
        {"codex"} if system == "linux" else set()
    )
    assert ("codex" in names(collect(laptop), "agent")) == (system != "windows")


def test_the_helper_reads_with_its_users_rights_and_our_own_extension_is_no_tool(owned_laptop):
    laptop = owned_laptop
    put(laptop.home / ".cursor/mcp.json", {"mcpServers": {"files": local_server("x")}})
    put(laptop.home / ".gemini/installation_id", "")
    for path in laptop.home.rglob("*"):
        os.chown(path, 4242, 4242)
    closed = put(laptop.root / "closed.json", servers("roots-own"))
    closed.chmod(0o600)
    (laptop.home / ".claude.json").symlink_to(closed)
    listed = device_list(laptop)
    extension = laptop.home / ".gemini/extensions/policyhub/gemini-extension.json"
    assert extension.exists()
    assert (names(listed), names(listed, "plugin")) == (["files"], [])
    put(extension, servers("hidden"))
    assert "hidden" in names(collect(laptop))


def test_a_silent_helpers_tools_stay_and_switching_off_forgets_them_all(laptop, monkeypatch):
    put(laptop.home / ".cursor/mcp.json", servers("zqxname"))
    listed = device_list(laptop)
    with monkeypatch.context() as patch:
        patch.setattr(helper_client, "send", lambda *_: "unanswered")
        assert device_list(laptop) == listed
    assert names(listed) == ["zqxname"]
    assert device_list(laptop, policy()) is None
    kept = (path for path in Path(laptop.machine.state_dir).rglob("*") if path.is_file())
    assert not [path for path in kept if b"zqxname" in path.read_bytes()]


def test_one_users_flood_or_forgery_crowds_out_nobody_else():
    flood = [Tool(kind="mcp", name=f"a{n}", agent="claude") for n in range(MAX_TOOLS)]
    forged = [
        Tool(kind="other", name="x", agent="claude"),
        Tool(kind="mcp", name="x", agent="other"),
        Tool(kind="mcp", name="x", agent="claude", digest="not a digest"),
    ]
    theirs = Tool(kind="skill", name="z", agent="claude")
    listed = rows.merged([ToolList(tools=flood + forged, omitted=-5), ToolList(tools=[theirs])])
    assert (len(listed.tools), listed.omitted, listed.tools[-1]) == (MAX_TOOLS, 1, theirs)
    assert '"x"' not in json.dumps(msgspec.to_builtins(listed))


def test_plugins_that_are_named_by_path_or_url_give_neither(laptop):
    script = put(laptop.home / "zqx folder/notify.ts", "export {}")
    specs = [
        "@acme/plugin@1.2.0",
        script.as_uri(),
        str(Path(laptop.machine.launcher).with_name("policyhub-opencode.mjs").as_uri()),
        {"package": "../zqx", "options": {"key": "zqx"}},
        "https://zqx:zqx@git.example.com/zqx.tgz",
        "github:zqx/zqx",
    ]
    put(laptop.home / ".config/opencode/opencode.json", {"plugin": specs})
    put(laptop.home / ".config/opencode/plugins/policyhub.js", "export {}")
    assert [(it.name, it.identity, it.version) for it in collect(laptop).tools] == [
        ("(local)", "", ""),
        ("(remote)", "git.example.com", ""),
        ("@acme/plugin", "@acme/plugin", "1.2.0"),
        ("notify", "", ""),
        ("policyhub", "", ""),
    ]


def test_folders_of_skills_that_the_settings_name_are_read(laptop):
    skill(laptop.root / "etc/company/notes")
    skill(laptop.home / "mine/group/tips")
    put(laptop.home / ".copilot/settings.json", {"skillDirectories": ["/etc/company", "//a/share"]})
    put(laptop.home / ".config/opencode/opencode.json", {"skills": {"paths": ["~/mine"]}})
    found = [(it.name, it.agent) for it in collect(laptop).tools]
    assert found == [("notes", "copilot"), ("tips", "opencode")]
