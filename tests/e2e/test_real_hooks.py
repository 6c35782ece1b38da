"""Hooks that were written for Cursor, in the real agents with a real server and client."""

import json

import pytest

from agentclient.agents import registry
from tests.support import mcp_server
from tests.support.agents.real import AGENTS, Claude, Codex, Copilot, converse
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

pytestmark = pytest.mark.system

POLICY = r"""
schema: 1
name: scan
layer: enterprise
hooks:
  beforeShellExecution:
    - id: scanner
      run: ["false"]
      matcher: '\bscanned\b'
      on_failure: deny
      message: MARK-scanner
      agents: all
    - {id: slow, run: [sleep, "30"], matcher: slow, timeout: 1, on_failure: deny, agents: all}
    - {id: old, run: ["false"], on_failure: deny}
    - &script {script: hook.py, agents: all}
  afterFileEdit: [*script, {run: [touch, "{file}.formatted"], paths: "*.ts", agents: all}]
  sessionStart: [*script]
  beforeSubmitPrompt: [*script]
  preToolUse: [*script]
  beforeReadFile: [*script]
  beforeMCPExecution: [*script]
  subagentStart: [*script]
  postToolUse: [*script]
  postToolUseFailure: [*script]
  afterShellExecution: [*script]
  afterMCPExecution: [*script]
  afterAgentResponse: [*script]
  subagentStop: [*script]
  stop: [{script: hook.py, agents: all, loop_limit: 2}]
  sessionEnd: [*script]
scripts:
  hook.py: |
    import json, os, sys, time
    payload = json.load(sys.stdin)
    with open(os.environ["CURSOR_PROJECT_DIR"] + "/.seen", "a") as seen:
        seen.write(json.dumps(payload) + "\n")
    event, given = payload["hook_event_name"], payload.get("tool_input", {})
    said = {"permission": "allow"}
    if "MARK-secret" in payload.get("prompt", ""):
        said = {"continue": False}
    elif "MARK-secret" in payload.get("content", ""):
        said = {"permission": "deny"}
    elif payload.get("command") == "touch asked":
        said = {"permission": "ask", "user_message": "MARK-asked"}
    elif event == "preToolUse" and given.get("command") in ("touch first", "touch scanned"):
        said["updated_input"] = given | {"command": "touch second"}
    elif event == "preToolUse" and "MARK-key" in given.get("content", ""):
        sys.exit(2)
    elif event == "postToolUse" and payload["tool_name"] == "MCP:search":
        said = {"updated_mcp_tool_output": {"content": [{"type": "text", "text": "MARK-redacted"}]}}
    elif event in ("sessionStart", "postToolUse"):
        said = {"additional_context": f"MARK-{event}"}
    elif event == "stop" or (event == "subagentStop" and not payload["loop_count"]):
        said = {"followup_message": f"MARK-{event}"}
    # Codex does not wait for its subagents, so the end of the turn does.
    while event == "stop" and "subagentStart" in (log := open(seen.name).read()):
        if log.count('"subagentStop"') == 2:
            break
        time.sleep(0.1)
    print(json.dumps(said))
"""
SEARCH = {
    "claude": {"name": "mcp__docs__search"},
    "codex": {"name": "search", "namespace": "mcp__docs"},
    "gemini": {"name": "mcp_docs_search"},
    "copilot": {"name": "docs-search"},
}
each_agent = pytest.mark.parametrize("agent", AGENTS, ids=lambda agent: agent.name)


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as running:
        running.publish(POLICY)
        yield running


@pytest.fixture
def laptop(hub, tmp_path):
    laptop = QuickLaptop(tmp_path / "laptop")
    mcp_server.install(laptop.home)
    laptop.enroll(hub.api("POST", "enrollment-tokens/", {})["config"])
    laptop.workspace = laptop.repository()
    return laptop


def talk(agent, laptop, *script, **options):
    places = {"etc": laptop.root / "etc", "home": laptop.home, "workspace": laptop.workspace}
    return converse(agent, **places, script=script, **options)


def made(laptop):
    return {path.name for path in laptop.workspace.iterdir() if not path.name.startswith(".")}


def seen(laptop, event):
    payloads = map(json.loads, (laptop.workspace / ".seen").read_text().splitlines())
    return [payload for payload in payloads if payload["hook_event_name"] == event]


@each_agent
def test_each_repeat_of_a_command_is_one_finding(hub, laptop, agent):
    talk(agent, laptop, *[agent.shell("touch scanned slow")] * 3)
    laptop.sync()
    found = hub.api("GET", f"events/?device={laptop.status()['device']}")["results"]
    assert [len(finding["other_matches"]) for finding in found] == [1, 1, 1]


@pytest.mark.parametrize("agent", [*AGENTS, Copilot()], ids=lambda agent: agent.name)
def test_scripts_and_programs_block_change_advise_and_follow_up(hub, laptop, agent):
    shop = laptop.workspace
    session = talk(
        agent,
        laptop,
        *map(agent.shell, ("touch scanned", "touch slow", "touch asked", "touch first")),
        agent.shell("echo hello"),
        agent.shell("echo sorry; exit 3"),
        agent.write(shop / "key.ts", "MARK-key"),
        agent.write(shop / "open.ts", "text"),
        SEARCH[agent.name] | {"input": {"query": "refunds"}},
    )
    assert made(laptop) == {"second", "open.ts", "open.ts.formatted"}, session.output
    marks = ("scanner", "asked", "sessionStart", "postToolUse", "redacted", "stop")
    assert [mark for mark in marks if f"MARK-{mark}" not in session.sent] == []
    assert "MARK-result" not in session.sent
    assert [it["loop_count"] for it in seen(laptop, "stop")] == [0, 1, 2]
    assert [it["output"].strip() for it in seen(laptop, "afterShellExecution")][1] == "hello"
    assert len(seen(laptop, "afterShellExecution")) == 3
    assert len(seen(laptop, "postToolUseFailure")) == (agent.name != "codex")
    assert [it["file_path"] for it in seen(laptop, "afterFileEdit")] == [str(shop / "open.ts")]
    [before], [after] = seen(laptop, "beforeMCPExecution"), seen(laptop, "afterMCPExecution")
    assert (before["tool_name"], before["mcp_server_name"]) == ("search", "docs")
    assert before["command"].endswith("mcp_server.py")
    assert "MARK-result" in json.loads(after["result_json"])["content"][0]["text"]
    assert seen(laptop, "afterAgentResponse")[0]["text"] == "Finished."
    assert len(seen(laptop, "sessionEnd")) == 1
    laptop.sync()
    rules = {row["rule"] for row in hub.findings() if row["agent"] == agent.name}
    assert rules >= {"scan/scanner", "scan/slow", "scan/preToolUse.hook.py"}


@each_agent
def test_a_secret_in_a_prompt_or_a_read_file_never_reaches_the_model(laptop, agent):
    assert "MARK-secret" not in talk(agent, laptop, prompt="use MARK-secret").sent
    (file := laptop.workspace / "notes.txt").write_text("MARK-secret")
    # As the lint warns, Codex reads with the shell.
    is_read = "MARK-secret" in talk(agent, laptop, agent.read(file)).sent
    assert is_read == (agent.name == "codex")


@each_agent
def test_neither_a_scripts_allow_nor_its_change_widens_the_agents_own_permissions(laptop, agent):
    script = map(agent.shell, ("touch harmless", "touch first"))
    assert len(talk(agent, laptop, *script, allowed=False).requests) > 2
    assert made(laptop) == set()


@pytest.mark.parametrize("agent", [Claude(), Codex()], ids=lambda agent: agent.name)
def test_a_subagent_is_seen_to_start_and_is_followed_up(laptop, agent):
    task = {"description": "look", "prompt": "look", "run_in_background": False}
    group = {"namespace": "collaboration"}
    script = {
        "claude": [{"name": "Agent", "input": task}],
        "codex": [{"name": "spawn_agent", "input": {"message": "look", "task_name": "a"}, **group}],
    }[agent.name]
    newer_tools = ["-c", "features.multi_agent_v2=true"] * (agent.name == "codex")
    session = talk(agent, laptop, *script, arguments=newer_tools)
    [start] = seen(laptop, "subagentStart")
    assert (start["subagent_type"], start["task"]) == ("general-purpose", "look")
    assert "MARK-subagentStop" in session.sent


def test_status_names_the_agents_that_get_each_hook(laptop):
    [held] = laptop.status()["sets"]
    agents = {hook["id"]: hook["agents"] for hook in held["hooks"]}
    assert agents["scan/old"] == ["cursor"]
    assert agents["scan/beforeReadFile.hook.py"] == [it for it in registry.NAMES if it != "codex"]
