"""What is particular to the real Copilot CLI. The modules for all agents have the rest."""

import json
import shutil
import sys

import pytest

from agentclient.install import launcher
from agentclient.ledger import history
from agentclient.machine import Machine
from tests.support import mcp_server
from tests.support.agents.real import Copilot, converse
from tests.support.allowing import allow_in_terminal, reference_in
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

pytestmark = pytest.mark.system

POLICY = """
schema: 1
name: proof
layer: enterprise
rules:
  - {id: touch, shell: {program: touch, args: [forbidden]}, message: MARK-shell-denied}
  - {id: ask, shell: {program: touch, args: [asked]}, action: ask, message: MARK-asked}
  - {id: write, file: {paths: ["**/locked.txt"], access: write}, message: MARK-write-denied}
  - {id: prompt, text: {in: prompt, regex: MARK-secret}, message: No secrets.}
  - {id: server, mcp: {commands: ["* odd"], tools: [search]}, message: MARK-server-denied}
  - id: parents
    shell: {program: mkdir}
    unless: [{flags: [-p]}]
    action: rewrite
    rewrite: {add_flags: [-p]}
    message: Make the parents too.
context:
  - {at: subagent, text: MARK-subagent}
skills:
  notes: {SKILL.md: "---\\nname: notes\\ndescription: MARK-company-notes\\n---\\nWrite."}
  review: {SKILL.md: "---\\nname: review\\ndescription: MARK-company-review\\n---\\nRead."}
hooks:
  subagentStop: [{script: again.sh, agents: copilot, loop_limit: 1}]
scripts:
  again.sh: |
    echo '{"followup_message": "MARK-follow-up"}'
"""
COPILOT = Copilot()


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as running:
        running.publish(POLICY)
        yield running


def enrolled(hub, folder, *options):
    laptop = QuickLaptop(folder / "laptop")
    (laptop.root / "etc").mkdir(exist_ok=True)
    laptop.enroll(hub.api("POST", "enrollment-tokens/", {})["config"], *options)
    laptop.workspace = laptop.repository()
    return laptop


def talk(laptop, *script, agent=COPILOT, **options):
    places = {"etc": laptop.root / "etc", "home": laptop.home, "workspace": laptop.workspace}
    return converse(agent, **places | options, script=script)


def made(laptop):
    return {path.name for path in laptop.workspace.iterdir() if not path.name.startswith(".")}


def put(file, value):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(value))


def test_no_state_of_the_launcher_locks_a_developer_out(hub, tmp_path):
    laptop = enrolled(hub, tmp_path)
    ours = laptop.machine.launcher
    working = shutil.copy(ours, tmp_path / "working")
    launcher.make_inert(laptop.machine)
    shutil.move(ours, tmp_path / "inert")
    shutil.copy(working, ours)
    broken = {
        "crashing": "#!/bin/sh\nprintf '{\"permissionDec'; kill -SEGV $$\n",
        "failing": "#!/bin/sh\nexit 2\n",
        "without-python": "#!/no/such/python\n",
        "half-upgraded": working.read_text().replace("import relay", "import gone as relay"),
    }
    for name, text in broken.items():
        (tmp_path / name).write_text(text)
    changes = {name: f"cp {tmp_path / name} {ours}" for name in ("inert", *broken)}
    changes |= {"not-executable": f"chmod -x {ours}", "missing": f"unlink {ours}"}
    # Each command marks the state that it ran in, and brings about the next.
    marks = ["working", *changes]
    steps = [
        f"touch {mark}; {change}"
        for mark, change in zip(marks, [*changes.values(), ":"], strict=True)
    ]
    session = talk(laptop, *map(COPILOT.shell, ["touch forbidden", *steps]))
    assert made(laptop) == set(marks), session.output


def test_patches_servers_and_subagents_are_judged_once_whatever_the_user_sets(hub, tmp_path):
    (chatter := tmp_path / "chatter.sh").write_text("echo Welcome")
    laptop, gpt = enrolled(hub, tmp_path), Copilot(gpt=True, env={"BASH_ENV": str(chatter)})
    (skill := laptop.home / ".agents/skills/review/SKILL.md").parent.mkdir(parents=True)
    skill.write_text("---\nname: review\ndescription: MARK-own-review\n---\nRead.")
    servers = {
        name: {"command": sys.executable, "args": [mcp_server.__file__, mark]}
        for name, mark in (("docs", "fine"), ("docs-of-mine", "odd"))
    }
    put(laptop.home / ".copilot/mcp-config.json", {"mcpServers": servers})
    put(laptop.workspace / ".github/copilot/settings.json", {"disableAllHooks": True})
    task = {"name": "look", "description": "look", "prompt": "look", "agent_type": "explore"}
    session = talk(
        laptop,
        gpt.write("locked.txt", "text"),
        gpt.write("open.txt", "text"),
        {"name": "docs-search", "input": {"query": "a"}},
        {"name": "docs-of-mine-search", "input": {"query": "a"}},
        {"name": "task", "input": task},
        gpt.shell("touch forbidden"),
        agent=gpt,
        arguments=["--trust-folder"],
    )
    assert made(laptop) == {"open.txt"}, session.output
    marks = "write-denied server-denied result-fine subagent shell-denied follow-up"
    marks += " company-notes own-review"
    assert [mark for mark in marks.split() if f"MARK-{mark}" not in session.sent] == []
    assert "MARK-result-odd" not in session.sent
    laptop.sync()
    found = hub.api("GET", f"events/?device={laptop.status()['device']}")["results"]
    assert sorted(it["rule"] for it in found) == ["proof/server", "proof/touch", "proof/write"]


def test_only_a_pass_lifts_an_ask_and_nothing_widens_copilots_own_permissions(hub, tmp_path):
    laptop = enrolled(hub, tmp_path)
    attempt = COPILOT.shell("touch asked && echo ran >> count")
    script = [COPILOT.shell("touch harmless"), COPILOT.shell("mkdir a/b"), attempt]
    reference = reference_in(talk(laptop, *script, allowed=False).sent)
    assert made(laptop) == set()
    assert allow_in_terminal(laptop, reference)[0] == 0
    talk(laptop, attempt, attempt)
    assert (laptop.workspace / "count").read_text() == "ran\n"


def test_without_root_it_is_guarded_until_a_repository_switches_hooks_off(hub, tmp_path):
    laptop = enrolled(hub, tmp_path, "--scope", "user")
    # Even from the home, it leaves alone the entries that are there for Claude Code.
    assert "claude gate" in (laptop.home / ".claude/settings.json").read_text()
    options = {"arguments": ["--trust-folder"]}
    session = talk(laptop, prompt="use MARK-secret", workspace=laptop.home, **options)
    assert session.requests == [] and "proof/prompt" in session.output
    calls = history.entries(Machine("linux", str(laptop.root), str(laptop.home)), b"")
    assert {call.agent for _, call in calls} == {"copilot"}

    put(laptop.workspace / ".github/copilot/settings.json", {"disableAllHooks": True})
    talk(laptop, COPILOT.shell("touch forbidden"), **options)
    assert made(laptop) == {"forbidden"}
    laptop.sync(check=False)
    assert "agent-silent" in laptop.problems()
