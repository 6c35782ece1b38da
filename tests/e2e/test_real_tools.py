"""Every tool that the real agents offer their model is judged, or is known to need no judging."""

import json
import re
from pathlib import Path

import pytest

from agentclient.agents import registry
from tests.support import mcp_server
from tests.support.agents.real import AGENTS, Claude, Codex, Copilot, Gemini, converse
from tests.support.programs import need
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

pytestmark = pytest.mark.system

# What only `tool` rules see, and why that will do.
NAME_ONLY = {
    "They keep the agent's own notes, plans and timers, or talk to its user": """
        AskUserQuestion CronCreate CronDelete CronList DeferredToolPlaceholder EnterPlanMode
        ExitPlanMode OfferChromeSetup ProposeGoal ProposeSkills PushNotification ReadNotifications
        ReportFindings ScheduleWakeup ShowOnboardingRolePicker TaskCreate TaskGet TaskList TaskStop
        TaskUpdate TodoWrite ToolSearch clock__curr_time enter_plan_mode request_user_input_async
        send_message_to_user_async sleep tool_search update_goal update_topic wait write_todos
        create_goal get_goal plan_exit question session_store_sql sql task_complete todowrite
    """,
    "They list names, or show what a judged command printed": """
        Glob ListAgents ListMcpResources RefreshMcpTools glob list_agent_models list_agents
        list_background_processes list_directory list_mcp_resource_templates list_mcp_resources
        read_background_output fetch_copilot_cli_documentation list_bash read_bash stop_bash
    """,
    "They steer subagents or tools whose own calls are judged": """
        SendMessage close_agent exec followup_task interrupt_agent resume_agent send_input
        send_message wait_agent execute read_agent write_agent
    """,
    "They search on the vendor's servers": "WebSearch google_web_search web_search websearch",
    "They are limits that the manual names": """
        EnterWorktree ExitWorktree Skill activate_skill skill write_stdin
    """,
}
# Every field from which a tool's action is read.
INPUT = dict.fromkeys(
    ("command", "file_path", "local_path", "path", "server", "uri", "url", "agent_name", "file"),
    "x://y",
) | {"action": "run"}
PATCH = {"command": "*** Add File: a"}
# The names that hooks are given, where the model or the SDK has another.
HOOK_NAMES = {
    "exec_command": "Bash",
    **{f"File{name}": name for name in ("Read", "Write", "Edit")},
    **{name: f"{name}Tool" for name in ("ReadMcpResource", "ReadMcpResourceDir")},
    "ListMcpResourcesTool": "ListMcpResources",
}
COPILOTS_HOOK_NAMES = {
    "bash": "Bash",
    "view": "Read",
    "create": "Write",
    "edit": "Edit",
    "apply_patch": "Edit",
    "grep": "Grep",
    "rg": "Grep",
    "task": "Agent",
    "ask_user": "AskUserQuestion",
}
SEARCH = {"type": "tool_search_call", "execution": "client", "input": ""}
POLICY = """
schema: 1
name: tools
layer: enterprise
rules:
  - {id: socket, network: {hosts: [localhost]}, message: MARK-socket}
  - {id: explore, subagent: {types: [Explore, default]}, message: MARK-subagent}
  - {id: server, mcp: {commands: ["*mcp_server.py"]}, message: MARK-server}
"""


class CodexWithItsOwnModel(Codex):
    def prepare(self, home, prompt, *, allowed=True):
        argv, env = super().prepare(home, prompt, allowed=allowed)
        return [word for word in argv if word != "-m" and not word.startswith("gpt-")], env


def call(name, **given):
    return {"name": name, "input": given}


def declared(value):
    """The tools in a request, wherever each API puts them."""
    if isinstance(value, dict):
        if {"input_schema", "parametersJsonSchema", "strict", "format"} & set(value):
            yield from filter(None, [value.get("name")])
        if value.get("type") in ("web_search", "tool_search"):
            yield value["type"]
        if value.get("name") == "exec":
            yield from re.findall(r"### `(\w+)`", value["description"])
    for item in value.values() if isinstance(value, dict) else value:
        if isinstance(item, dict | list):
            yield from declared(item)


def unknown(agent, names):
    def is_judged(name):
        payload = {
            "hook_event_name": registry.load(agent).COUNTERPARTS["preToolUse"].event,
            "tool_name": name,
            "tool_input": PATCH if name == "apply_patch" else INPUT,
        }
        return registry.load(agent).read(payload, "linux").action.parts() != {"tool"}

    names = {HOOK_NAMES.get(name, name) for name in names}
    return sorted(
        it for it in names - set(" ".join(NAME_ONLY.values()).split()) if not is_judged(it)
    )


@pytest.mark.parametrize(
    "agent",
    [*AGENTS, Claude(first_party=True), CodexWithItsOwnModel()],
    ids=lambda it: type(it).__name__,
)
def test_no_tool_that_an_agent_offers_is_new_to_us(tmp_path, agent):
    (etc := tmp_path / "etc").mkdir()
    mcp_server.install(tmp_path)
    script = [SEARCH | {"arguments": {"query": "agent goal", "limit": 50}}] * (
        agent.name == "codex"
    )
    session = converse(agent, etc=etc, home=tmp_path, workspace=tmp_path, script=script)
    offered = set(declared(session.requests))
    if agent.name == "claude":
        deferred = re.search(r"before calling them:(.*?)\\n\\n", session.sent)[1]
        offered |= set(deferred.split("\\n")[1:])
    assert len(offered) > 12
    assert unknown(agent.name, offered - {"search", "mcp_docs_search"}) == []


@pytest.mark.parametrize("gpt", [False, True])
def test_nor_is_any_of_copilots_with_all_its_features_on(tmp_path, gpt):
    (etc := tmp_path / "etc").mkdir()
    server = {"command": "/bin/cat", "args": [], "fileExtensions": {".py": "python"}}
    (tmp_path / ".copilot").mkdir()
    (tmp_path / ".copilot/lsp-config.json").write_text(json.dumps({"lspServers": {"a": server}}))
    flags = ["--experimental", "--enable-memory", "--autopilot", "--max-autopilot-continues", "0"]
    places = {"etc": etc, "home": tmp_path, "workspace": tmp_path}
    session = converse(Copilot(gpt=gpt), **places, script=[], arguments=flags)
    offered = {tool["name"] for tool in session.requests[0]["tools"]}
    assert {"lsp", "apply_patch" if gpt else "create"} < offered
    assert unknown("copilot", {COPILOTS_HOOK_NAMES.get(it, it) for it in offered}) == []


def test_nor_is_any_that_claude_code_keeps_for_other_accounts_and_systems():
    package = Path(need("claude", "the agents (see .ci/install-tools)")).resolve().parents[1]
    names = re.findall(r"export interface (\w+)Input\b", (package / "sdk-tools.d.ts").read_text())
    assert len(names) > 30 and unknown("claude", set(names) - {"Mcp"}) == []


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as running:
        running.publish(POLICY)
        yield running


WORKFLOW = "export const meta = {name: 'a', description: 'b', phases: []}\n"
WORKFLOW += "await agent('look', {agentType: 'Explore'})"


@pytest.mark.parametrize(
    ("agent", "script", "marks"),
    [
        (
            Claude(),
            [
                call("ToolSearch", query="select:Monitor,ReadMcpResourceTool"),
                call("Monitor", description="a", timeout_ms=1000, ws={"url": "ws://localhost:9"}),
                call("Workflow", script=WORKFLOW),
                call("ReadMcpResourceTool", server="docs", uri="docs://a"),
            ],
            {"socket", "subagent", "server"},
        ),
        (
            Codex(),
            [
                call("spawn_agent", message="look", task_name="a") | {"namespace": "collaboration"},
                call("read_mcp_resource", server="docs", uri="docs://a"),
            ],
            {"subagent", "server"},
        ),
        (Gemini(), [call("read_mcp_resource", uri="docs:docs://a")], {"server"}),
    ],
    ids=["claude", "codex", "gemini"],
)
def test_sockets_workflows_and_resources_meet_the_rules(hub, tmp_path, agent, script, marks):
    laptop = QuickLaptop(tmp_path / "laptop")
    mcp_server.install(laptop.home)
    laptop.enroll(hub.api("POST", "enrollment-tokens/", {})["config"])
    places = {"etc": laptop.root / "etc", "home": laptop.home, "workspace": laptop.repository()}
    newer_tools = ["-c", "features.multi_agent_v2=true"] * (agent.name == "codex")
    session = converse(agent, **places, script=script, arguments=newer_tools)
    assert set(re.findall(r"MARK-(\w+)", session.sent)) == marks, session.output
