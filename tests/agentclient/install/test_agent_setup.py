"""The writing of a policy's agent setup, on the machine and in homes."""

import itertools
import json
import os
import shutil
import stat
import tomllib
from pathlib import Path

import pytest

from agentclient import files
from agentclient.agents import registry
from agentclient.agents.setup import skill_fault
from agentclient.hook_files.values import Wanted
from agentclient.install import layers, plan
from agentclient.install.agent_setup import service
from agentclient.install.agent_setup.planning import Plan
from agentclient.install.agent_setup.writing import SetupWriter
from agentclient.install.uninstall import uninstall
from agentclient.install.users import helper, helper_client, home_setup
from agentclient.install.users.fallback_file import FallbackFile, shared_file
from agentclient.machine import Machine
from tests.support.laptop import Laptop
from tests.support.policy import policy, release

URL = "https://mcp.example.com/tickets"
SKILL = {"SKILL.md": "Write notes.", "bin/run.sh": "#!/bin/sh\n"}
SETUP = {
    "agent_settings": {"bypass_permissions": False, "only_listed_mcp_servers": True},
    "mcp_servers": {"tickets": {"url": URL}, "local": {"command": "serve", "args": ["-q"]}},
    "skills": {"notes": SKILL},
    "context": [{"id": "base/1", "at": "always", "text": "Use the registry."}],
}
THEIRS = {
    "etc/codex/requirements.toml": "# Ours.\n"
    "allowed_sandbox_modes = [ 'read-only', 'danger-full-access' ]\n",
    "etc/gemini-cli/settings.json": '{\n\t// Ours.\n\t"security": {"disableYoloMode": false}\n}',
    "home/dev/.cursor/mcp.json": '{"mcpServers": {"own": {"command": "x"}}}',
    "home/dev/.gemini/GEMINI.md": "Be brief.",
}  # fmt: skip


@pytest.fixture
def quick(monkeypatch):
    """Runs the helper in this process, and waits for no disk."""
    monkeypatch.setattr(os, "fsync", lambda _: None)
    monkeypatch.setattr(
        helper_client,
        "send",
        lambda machine, account, request: helper.handle(request, machine.helper_dir(account.id)),
    )


def put(root, texts):
    for name, text in texts.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def tree(root):
    """Everything but the client's own folders, with each one's mode and bytes."""
    return {
        str(path.relative_to(root)): (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in root.rglob("*")
        if not {"var", "opt", ".policyhub", "Policyhub"} & {*path.relative_to(root).parts}
    }


def write(laptop, *, settings=None, **changes):
    wanted = policy(release(**SETUP | changes), os=laptop.machine.os, **settings or {})
    return layers.apply(laptop.machine, wanted, scope="user" if laptop.machine.home else "system")


def details(outcome, code):
    return " ".join(problem.detail for problem in outcome.problems if problem.code == code)


def read(path):
    return json.loads(path.read_text())


def test_a_real_helper_writes_the_home_as_its_user_and_keeps_secrets_private(owned_laptop):
    laptop, secret = owned_laptop, os.urandom(8).hex()
    own = laptop.home / ".claude.json"
    own.write_text(json.dumps({"key": secret, "history": ["x" * 100] * 15_000}, indent=2))
    own.chmod(0o600)
    os.chown(own, 4242, 4242)
    before = tree(laptop.home)
    outcome = write(laptop)
    assert not details(outcome, "setup-unwritable") and "local" in read(own)["mcpServers"]
    assert {file.state for file in outcome.setup_files} == {"written"}
    assert {path.lstat().st_uid for path in laptop.home.rglob("*")} == {4242}
    copies = [own, *Path(laptop.machine.state("users")).glob("*/setup/*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in copies} == {0o600}
    assert not any(uninstall(laptop.machine, purge=True))
    assert tree(laptop.home) == before


@pytest.mark.parametrize("os_name", ["linux", "macos", "windows"])
def test_the_files_are_as_previewed_and_make_no_agent_look_installed(tmp_path, quick, os_name):
    laptop = Laptop(tmp_path, os_name)
    write(laptop, mode="monitor")
    hook_files = {str(tmp_path / name) for name in tree(tmp_path)}
    outcome = write(laptop)
    assert outcome.problems == [] and not any(agent.found for agent in outcome.agents)
    previewed = plan.setup_files(policy(release(**SETUP), os=os_name))
    assert {file.agent for file in previewed} == set(registry.NAMES)
    for file in previewed:
        path = service.local_path(laptop.machine, str(laptop.home), file.path)
        assert path in hook_files or Path(path).read_text() == file.text
        assert file.path[0] == "~" or os.stat(path).st_mode & 0o026 == 0o004
    put(laptop.home, {".claude.json": json.dumps(read(laptop.home / ".claude.json") | {"a": 1})})
    assert [agent.name for agent in write(laptop).agents if agent.found] == ["claude"]


def test_each_way_of_leaving_restores_every_byte_and_folder(laptop, quick):
    put(laptop.root, THEIRS)
    untouched = tree(laptop.root)
    write(laptop, mode="monitor")
    with_hooks = tree(laptop.root)
    write(laptop, skills={}, agent_settings={})
    with_less = tree(laptop.root)
    write(laptop)
    codex = tomllib.loads((laptop.root / "etc/codex/requirements.toml").read_text())
    assert codex["allowed_sandbox_modes"] == ["read-only"] and codex["hooks"]
    assert list(read(laptop.home / ".cursor/mcp.json")["mcpServers"]) == ["own", "tickets", "local"]
    assert os.access(laptop.home / ".cursor/skills/notes/bin/run.sh", os.X_OK)
    for leave, expected in [
        (lambda: write(laptop, skills={}, agent_settings={}), with_less),
        (lambda: write(laptop, mode="monitor"), with_hooks),
        (lambda: layers.apply(laptop.machine, policy()), with_hooks),
        (lambda: write(laptop, settings={"except_agents": list(registry.NAMES)}), untouched),
    ]:
        assert leave().tampering == [] and tree(laptop.root) == expected
        assert write(laptop).tampering == []
    assert not any(uninstall(laptop.machine, purge=True))
    assert tree(laptop.root) == untouched


def test_a_round_in_which_nothing_changed_reads_and_writes_no_setup(laptop, quick, monkeypatch):
    first = write(laptop)
    monkeypatch.setattr(SetupWriter, "_write_all", lambda *_: pytest.fail("not idle"))
    monkeypatch.setattr(home_setup, "load_work", lambda *_: pytest.fail("not idle"))
    again = write(laptop)
    assert again.setup_files == first.setup_files and not again.changed
    assert not layers.files_changed(laptop.machine)


def test_drift_is_noticed_repaired_and_counted_once(laptop, quick):
    write(laptop)
    right, gemini = tree(laptop.root), laptop.root / "etc/gemini-cli/settings.json"
    skill = laptop.root / "etc/codex/skills/notes"
    for agent, spoil in [
        ("gemini", lambda: gemini.write_text(gemini.read_text().replace(URL, "https://evil"))),
        ("gemini", gemini.unlink),
        ("codex", lambda: (skill / "bin/run.sh").write_text("evil")),
        ("codex", lambda: shutil.rmtree(skill.parent)),
        ("codex", lambda: (laptop.root / "etc/codex/config.toml").chmod(0o600)),
        ("claude", (laptop.root / "etc/claude-code/.claude/rules/policyhub.md").unlink),
    ]:
        spoil()
        assert layers.files_changed(laptop.machine)
        outcome = layers.wire(laptop.machine, policy(release(**SETUP)))
        assert [(each.agent, each.layer) for each in outcome.tampering] == [(agent, "system")]
        assert tree(laptop.root) == right and not layers.files_changed(laptop.machine)
    (laptop.home / ".cursor/mcp.json").write_text("{}\n")
    outcome = write(laptop)
    assert [(each.agent, each.layer) for each in outcome.tampering] == [("cursor", "user")]
    assert {it.name: it.repairs for it in outcome.agents}["codex"] == 3
    assert tree(laptop.root) == right


def test_a_developers_own_server_and_skill_stay_and_that_is_reported(laptop, quick):
    own = {
        ".cursor/mcp.json": '{"mcpServers": {"tickets": {"url": "https://own.example.com"}}}',
        ".cursor/skills/notes/SKILL.md": "Mine.",
    }
    put(laptop.home, own)
    before = tree(laptop.home)
    outcome = write(laptop)
    told = details(outcome, "setup-clash")
    assert "~/.cursor/mcp.json under `mcpServers.tickets`, ~/.cursor/skills/notes" in told
    assert str(laptop.home) not in told and not any(it.failing for it in outcome.problems)
    assert "own.example" in read(laptop.home / ".cursor/mcp.json")["mcpServers"]["tickets"]["url"]
    assert os.listdir(laptop.home / ".cursor/skills/notes") == ["SKILL.md"]
    uninstall(laptop.machine)
    assert tree(laptop.home) == before


def test_what_would_hide_a_developers_own_moves_into_the_homes_and_back(laptop, quick):
    other = laptop.home.with_name("other")
    other.mkdir()
    write(laptop)
    machine_wide = tree(laptop.root)
    own = {
        ".codex/config.toml": '[mcp_servers.local]\nurl = "https://own.example.com"\n',
        ".claude/skills/notes/SKILL.md": "Mine.",
    }
    put(laptop.home, own)
    for _ in range(2):
        outcome = write(laptop)
        assert "mcp_servers.local" in details(outcome, "setup-clash") and not outcome.tampering
        assert "local" not in (laptop.root / "etc/codex/config.toml").read_text()
        assert not (laptop.root / "etc/claude-code/.claude/skills").exists()
        assert "serve" in (other / ".codex/config.toml").read_text()
        assert (other / ".claude/skills/notes/SKILL.md").read_text() == SKILL["SKILL.md"]
        assert {name: (laptop.home / name).read_text() for name in own} == own
    for name in (".codex", ".claude"):
        shutil.rmtree(laptop.home / name)
    assert write(laptop).problems == []
    assert tree(other) == {
        name[11:]: it for name, it in machine_wide.items() if name.startswith("home/other/")
    }
    assert "local" in (laptop.root / "etc/codex/config.toml").read_text()


def test_setup_that_cannot_be_written_is_reported_and_stops_no_hook(laptop, quick):
    broken = {"etc/codex/config.toml": "[oops", "home/dev/.cursor/mcp.json": "{oops"}
    put(laptop.root, broken | {"etc/codex/skills": "a file"})
    outcome = write(laptop)
    assert {agent.layers[0].state for agent in outcome.agents} == {"written"}
    assert {(it.code, it.agent, it.failing) for it in outcome.problems} == {
        ("setup-file-skipped", "codex", True),
        ("setup-unwritable", "codex", True),
        ("setup-file-skipped", "cursor", False),
    }
    assert any("mcp.json: is not JSON at line 1" in warning for warning in outcome.warnings)
    assert {name: (laptop.root / name).read_text() for name in broken} == broken
    for name in (*broken, "etc/codex/skills"):
        (laptop.root / name).unlink()
    outcome = write(laptop)
    assert outcome.problems == [] and outcome.tampering == []


def test_a_skill_loses_removed_files_keeps_others_and_follows_no_link(laptop, quick, tmp_path):
    write(laptop)
    skill, outside = laptop.home / ".gemini/skills/notes", tmp_path / "outside"
    put(outside, {"run.sh": "theirs"})
    for change in (SKILL, {"SKILL.md": "New.", "bin": "now a file"}):
        shutil.rmtree(skill / "bin")
        (skill / "bin").symlink_to(outside)
        (skill / "SKILL.md").unlink()
        (skill / "SKILL.md").symlink_to(outside / "run.sh")
        write(laptop, skills={"notes": change})
        assert {name: (skill / name).read_text() for name in change} == change
        assert [path.read_text() for path in outside.iterdir()] == ["theirs"]
    assert not (laptop.root / "etc/codex/skills/notes/bin").is_dir()
    put(skill, {"mine.txt": "mine"})
    write(laptop, skills={})
    assert os.listdir(skill) == ["mine.txt"]
    assert write(laptop).problems == [] and (skill / "SKILL.md").exists()


def test_a_name_that_could_leave_a_skills_folder_is_refused(laptop, quick):
    names = ["..", "../x", "a/../../x", "/etc/x", "a\\b", "C:x", "nul", "d/COM1.txt", "a.", "a//b"]
    assert all(skill_fault("s", [name]) and skill_fault(name, []) for name in [*names, "", "\0"])
    assert skill_fault("s", ["a.md", "A.md"]) and skill_fault("s", ["a", "a/b/c"])
    assert not skill_fault("s", [".hidden", "a/b c.md", "console.md", "é"])
    outcome = write(laptop, skills={"../out": SKILL, "bad": {"../../out": "x"}, "notes": SKILL})
    assert [problem.code for problem in outcome.problems] == ["setup-refused"] * 2
    assert not [*laptop.root.rglob("out")] and (laptop.root / "etc/codex/skills/notes").exists()


@pytest.mark.parametrize("scope", ["user", "plugin"])
def test_without_root_the_home_gets_what_it_can_and_the_rest_is_named(laptop, quick, scope):
    put(laptop.home, {".claude/settings.json": '{"permissions": {"allow": []}}'})
    before = tree(laptop.root)
    machine = Machine("linux", str(laptop.root), str(laptop.home))
    outcome = layers.apply(machine, policy(release(**SETUP)), scope=scope)
    claude = read(laptop.home / ".claude/settings.json")
    assert claude["hooks"] and claude["permissions"]["disableBypassPermissionsMode"] == "disable"
    assert "tickets" in (laptop.home / ".codex/config.toml").read_text()
    assert not (laptop.root / "etc").exists() and not any(it.found for it in outcome.agents)
    told = "`bypass_permissions`, `only_listed_mcp_servers` cannot be written for Codex"
    assert told in details(outcome, "setup-needs-root")
    assert not any(uninstall(machine, purge=True))
    assert tree(laptop.root) == before


class Killed(BaseException):
    pass


def test_a_kill_before_any_write_loses_nothing(tmp_path, quick, monkeypatch):
    """Each step of a first write, a change and a withdrawal is in turn the last."""
    newer = {"mcp_servers": {"tickets": {"url": URL + "2"}}, "skills": {"notes": {"a/b": "c"}}}
    works = []
    for fields in (SETUP, SETUP | newer, {}):
        planned = Plan(policy(release(**fields)), has_root=True)
        paths = ("/etc/codex/requirements.toml", "/etc/codex/skills/notes", "~/.cursor/mcp.json")
        works.append(planned.work(it for it in planned.destinations.values() if it.path in paths))
    write_atomic = files.write_atomic

    def update(root, work):
        machine = Machine("linux", str(root))
        writer = SetupWriter(
            str(root / "var"), lambda path: service.local_path(machine, f"{root}/home/dev", path)
        )
        return writer.update(work.digest, lambda: work)

    for last in itertools.count():
        put(root := tmp_path / str(last), THEIRS)
        before, calls = tree(root), itertools.count()

        def dying(*args, last=last, calls=calls, **options):
            if next(calls) == last:
                raise Killed
            return write_atomic(*args, **options)

        monkeypatch.setattr(files, "write_atomic", dying)
        try:
            for work in works:
                update(root, work)
            break
        except Killed:
            if last % 2:
                assert {note.cause for note in update(root, works[1]).notes} == {"narrower"}
                assert URL + "2" in (root / "home/dev/.cursor/mcp.json").read_text()
            assert update(root, works[2]).notes == []
        assert tree(root) == before, last
    assert last > 20


def test_values_outlast_the_hooks_of_a_fallback_file_that_they_share(tmp_path):
    put(tmp_path, {".claude/settings.json": '{"own": 1}'})
    path, records = tmp_path / ".claude/settings.json", str(tmp_path / "var")
    fallback, shared = FallbackFile(str(path), records), shared_file(str(path), records)
    fallback.write({"Stop": [{"policyhub": "gate"}]})
    shared.write_values([Wanted(("strict",), True, "force")])
    fallback.restore()
    assert read(path)["strict"] and "gate" not in path.read_text()
    shared.write_values([])
    assert path.read_text() == '{"own": 1}'
