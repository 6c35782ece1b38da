"""The proof behind every capability that is declared `tested`: real agents, server and client."""

import json

import pytest

from agentclient.agents import capabilities
from tests.support.agents.real import AGENTS, Claude, Codex, Copilot, converse
from tests.support.allowing import allow_in_terminal, reference_in
from tests.support.programs import CHECKOUT
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

pytestmark = pytest.mark.system

POLICY = """
schema: 1
name: proof
layer: enterprise
rules:
  - {id: touch, shell: {program: touch, args: [forbidden]}, message: MARK-shell-denied}
  - {id: write, file: {paths: ["**/locked.txt"], access: write}, message: MARK-write-denied}
  - {id: ask, shell: {program: touch, args: [asked]}, action: ask, message: MARK-asked}
  - {id: prompt, text: {in: prompt, regex: MARK-secret}, message: No secrets.}
  - id: parents
    shell: {program: mkdir}
    unless: [{flags: [-p]}]
    action: rewrite
    rewrite: {add_flags: [-p]}
    message: Make the parents too.
context:
  - {at: start, text: MARK-start}
  - {at: prompt, when: migration, text: MARK-prompt}
  - {at: read, paths: ["**/notes.txt"], text: MARK-read}
  - {at: subagent, text: MARK-subagent}
  - {at: stop, text: MARK-stop}
supervise: [loops]
"""
SIGNS = {
    "claude": ".claude/projects",
    "codex": ".codex",
    "gemini": ".gemini/tmp",
    "copilot": ".copilot/session-state",
}
each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as running:
        running.publish(POLICY)
        yield running


@pytest.fixture
def laptop(hub, tmp_path, agent):
    """With the agent installed and no Cursor, so that it alone decides the device's state."""
    laptop = QuickLaptop(tmp_path / "laptop")
    (laptop.home / SIGNS[agent.name]).mkdir(parents=True)
    laptop.enroll(hub.api("POST", "enrollment-tokens/", {})["config"])
    laptop.workspace = laptop.repository()
    return laptop


def talk(agent, laptop, *script, **options):
    places = {"etc": laptop.root / "etc", "home": laptop.home, "workspace": laptop.workspace}
    return converse(agent, **places, script=script, **options)


def findings_of(hub, laptop, *fields):
    device = int(laptop.status()["device"])
    rows = (row for row in hub.findings() if row["device_id"] == device)
    return sorted(tuple(row[name] for name in fields) for row in rows)


@pytest.mark.parametrize("agent", [*AGENTS, Copilot()], ids=lambda agent: agent.name)
def test_the_policy_blocks_rewrites_advises_and_proves_the_device(hub, laptop, agent):
    def state():
        return hub.api("GET", f"devices/{laptop.status()['device']}/")["state"]

    shop = laptop.workspace
    (shop / "notes.txt").write_text("notes")
    assert state() == "installed"
    session = talk(
        agent,
        laptop,
        agent.shell("touch forbidden"),
        agent.write(shop / "locked.txt", "text"),
        agent.shell("touch asked"),
        agent.shell("touch harmless"),
        agent.write(shop / "open.txt", "text"),
        agent.shell("mkdir deep/er"),
        agent.read(shop / "notes.txt"),
        *[agent.shell("sh -c 'echo Error: no such table; exit 1'")] * 3,
        prompt="write the migration",
    )
    made = {path.name for path in shop.iterdir() if not path.name.startswith(".")}
    assert made == {"notes.txt", "harmless", "open.txt", "deep"}, session.output
    marks = ("shell-denied", "write-denied", "asked", "start", "prompt", "read")
    assert [mark for mark in marks if f"MARK-{mark}" not in session.sent] == []
    assert reference_in(session.sent), "None of them has anybody to ask here."
    assert json.dumps(session.requests[-1]).count("MARK-stop") in (1, 2)
    assert "Attempt 3 failed the same way" in session.sent
    laptop.sync()
    assert state() == "proven"
    rules = [rule for (rule,) in findings_of(hub, laptop, "rule")]
    assert rules == ["proof/ask", "proof/parents", "proof/touch", "proof/write"]


@pytest.mark.parametrize("agent", [Codex()], ids=["codex"])
def test_an_ask_that_was_allowed_in_a_terminal_runs_once(hub, laptop, agent):
    attempt = agent.shell("touch asked && echo ran >> count")
    reference = reference_in(talk(agent, laptop, attempt).sent)
    assert not (laptop.workspace / "count").exists()
    assert allow_in_terminal(laptop, reference)[0] == 0
    own_yes = agent.shell(f"policyhub-agent allow {reference}")
    session = talk(agent, laptop, attempt, attempt, own_yes)
    assert (laptop.workspace / "count").read_text() == "ran\n"
    assert "MARK-asked" in session.sent and "An agent may not run" in session.sent
    laptop.sync()
    assert findings_of(hub, laptop, "rule", "verdict", "allowed_once") == [
        ("built-in/allow-command", "deny", False),
        ("proof/ask", "ask", True),
        *[("proof/ask", "deny", False)] * 2,
    ]


@each_agent
def test_a_blocked_prompt_never_reaches_the_model(laptop, agent):
    assert "MARK-secret" not in talk(agent, laptop, prompt="use MARK-secret").sent
    assert "proof/prompt" in laptop.agent("log").stdout


@each_agent
def test_neither_silence_nor_a_rewrite_widens_the_agents_own_permissions(laptop, agent):
    session = talk(
        agent, laptop, agent.shell("touch harmless"), agent.shell("mkdir a/b"), allowed=False
    )
    assert len(session.requests) > 2
    assert [path.name for path in laptop.workspace.iterdir() if path.name[0] != "."] == []


@pytest.mark.parametrize("agent", [Claude()], ids=["claude"])
def test_a_subagent_gets_its_context_and_a_passing_run_can_carry_a_signal(laptop, agent):
    task = {"description": "look", "prompt": "look", "subagent_type": "general-purpose"}
    (laptop.workspace / "test").write_text("cat tests/result; grep -q passed tests/result\n")
    (result := laptop.workspace / "tests/result").parent.mkdir()
    result.write_text("Error: 1 failed\n")
    tests = agent.shell("sh test")
    script = [
        tests,
        agent.shell("echo passed >tests/result"),
        tests,
        {"name": "Agent", "input": task},
    ]
    session = talk(agent, laptop, *script)
    assert "only test files changed" in session.sent and "MARK-subagent" in session.sent


def test_the_declared_versions_are_the_ones_that_ran():
    pinned = json.loads((CHECKOUT / "tests/support/agents/package.json").read_text())[
        "dependencies"
    ]
    cells = [cell for point in capabilities.table() for cell in point.cells]
    assert {cell.version for cell in cells if cell.evidence == "tested"} == set(pinned.values())
