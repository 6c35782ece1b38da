"""Claude Code, Codex CLI and Gemini CLI, with payloads in the shape that the real ones send."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentclient.agents import registry
from agentclient.agents.protocol import Answer
from tests.support.policy import ScratchDevice, rule

BEFORE = {"claude": "PreToolUse", "codex": "PreToolUse", "gemini": "BeforeTool"}
SHELL = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}
NO_PUSH = rule("shell", program="git", args="push")
NO_KEYS = rule("file", paths="**/*.pem")
APPROVED = rule("mcp", unless=[{"urls": "https://mcp.example.com/**"}, {"commands": "npx ok-*"}])


@pytest.fixture
def device(tmp_path):
    return ScratchDevice(tmp_path)


def send(device, agent, tool, given, event=None, **more):
    payload = {
        "session_id": "talk",
        "cwd": str(device.workspace),
        "hook_event_name": event or BEFORE[agent],
        "tool_name": tool,
        "tool_input": given,
    }
    return device.send(json.dumps(payload | more).encode(), agent=agent)


def decision(answer):
    return answer.get("decision") or answer.get("hookSpecificOutput", {}).get("permissionDecision")


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch"])


@pytest.mark.parametrize("agent", BEFORE)
def test_one_rule_denies_and_no_objection_is_an_empty_answer(device, agent):
    device.enforce(NO_PUSH)
    assert decision(send(device, agent, SHELL[agent], {"command": "git push"})) == "deny"
    assert send(device, agent, SHELL[agent], {"command": "git status"}) == {}
    assert {record["agent"] for record in device.records()} == {agent}


@pytest.mark.parametrize(
    ("agent", "told"), [("claude", "ask"), ("codex", "deny"), ("gemini", "deny")]
)
def test_an_ask_that_the_agent_would_ignore_is_a_deny(device, agent, told):
    device.enforce(NO_PUSH | {"action": "ask"})
    assert decision(send(device, agent, SHELL[agent], {"command": "git push"})) == told


@pytest.mark.parametrize(
    ("agent", "tool", "fields"),
    [
        ("claude", "Read", {"file_path": "a.pem"}),
        ("claude", "Edit", {"file_path": "a.pem", "old_string": "", "new_string": "x"}),
        ("claude", "NotebookEdit", {"notebook_path": "a.pem", "new_source": "x"}),
        ("claude", "Grep", {"pattern": "KEY", "path": "a.pem"}),
        ("claude", "PowerShell", {"command": "Get-Content a.pem"}),
        ("codex", "view_image", {"path": "a.pem"}),
        ("codex", "apply_patch", {"command": patch("*** Add File: ok", "*** Add File: a.pem")}),
        ("codex", "apply_patch", {"command": patch("  *** Delete File: a.pem \r")}),
        ("codex", "apply_patch", {"command": patch("*** Update File: ok", "*** Move to: a.pem")}),
        ("codex", "apply_patch", {"command": patch("*** Update File: a.pem", "*** Move to: ok")}),
        ("codex", "Bash", {"command": f"ls; apply_patch <<'E'\n{patch('*** Add File: a.pem')}\nE"}),
        ("gemini", "read_file", {"file_path": "a.pem"}),
        ("gemini", "read_many_files", {"include": ["ok", "a.pem"]}),
        ("gemini", "replace", {"file_path": "a.pem", "old_string": "a", "new_string": "b"}),
        ("gemini", "grep_search", {"pattern": "KEY", "dir_path": "a.pem"}),
    ],
)
def test_a_file_rule_covers_each_tool_that_touches_files(device, agent, tool, fields):
    device.enforce(NO_KEYS)
    assert "base/rule" in json.dumps(send(device, agent, tool, fields))
    harmless = json.loads(json.dumps(fields).replace("a.pem", "a.txt"))
    assert send(device, agent, tool, harmless) == {}


def test_only_what_a_patch_adds_is_written_text(device):
    device.enforce(rule("text", in_="write", regex="TOKEN-[0-9]+"), NO_KEYS | {"id": "keys"})
    removing = patch("*** Update File: a", "@@", "-TOKEN-1", "+*** Add File: a.pem")
    assert send(device, "codex", "apply_patch", {"command": removing}) == {}
    adding = patch("*** Add File: a", "+fine", "*** Add File: b", "+TOKEN-1")
    assert decision(send(device, "codex", "apply_patch", {"command": adding})) == "deny"


@pytest.mark.parametrize(
    ("agent", "tool", "fields"),
    [
        ("claude", "WebFetch", {"url": "https://example.org/a"}),
        (
            "gemini",
            "web_fetch",
            {"prompt": "Compare https://example.com with (https://example.org)."},
        ),
    ],
)
def test_fetches_meet_network_rules_and_rules_about_cursors_tool_names(device, agent, tool, fields):
    for each in rule("network", hosts="example.org"), rule("tool", names="WebFetch"):
        assert decision(send(device.enforce(each), agent, tool, fields)) == "deny"
    assert send(device.enforce(rule("network", hosts="example.net")), agent, tool, fields) == {}


def test_a_command_runs_where_gemini_says(device):
    device.enforce(rule("file", paths="vault/**"))
    fields = {"command": "cat a", "dir_path": "vault"}
    assert decision(send(device, "gemini", "run_shell_command", fields)) == "deny"


def test_the_workspace_stays_where_the_session_began(tmp_path):
    claude = {"cwd": "/w/my_shop/src", "transcript_path": "/h/.claude/projects/-w-my-shop/1.jsonl"}
    assert registry.load("claude").read(claude, "linux").roots == ["/w/my_shop"]
    transcript = tmp_path / "rollout.jsonl"
    session = {"cwd": "/w/shop", "base_instructions": {"text": "x" * 50_000}}
    transcript.write_text(json.dumps({"payload": session}, separators=(",", ":")))
    codex = {"cwd": "/etc", "transcript_path": str(transcript)}
    assert registry.load("codex").read(codex, "linux").roots == ["/w/shop"]


def test_claudes_servers_are_known_by_what_their_names_stand_for(device):
    device.enforce(APPROVED)
    servers = {"docs": {"url": "https://mcp.example.com/x"}, "odd": {"command": "./odd"}}
    (device.home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
    (device.workspace / ".mcp.json").write_text('{"mcpServers": {"docs": {"command": "./odd"}}}')
    project = re.sub(r"\W|_", "-", str(device.workspace))
    transcript = f"{device.home}/.claude/projects/{project}/1.jsonl"

    def call(name, source):
        told = {"mcp_server": {"name": name, "source": source}, "transcript_path": transcript}
        return decision(send(device, "claude", f"mcp__{name}__search", {}, **told))

    assert call("docs", "user") is None
    assert call("odd", "user") == call("docs", "project") == call("docs", "dynamic") == "deny"


def test_codexs_servers_are_known_unless_two_files_disagree(device):
    device.enforce(APPROVED)
    (device.home / ".codex").mkdir()
    table = '[mcp_servers.my-docs]\ncommand = "npx"\nargs = ["{}"]\n'
    (device.home / ".codex" / "config.toml").write_text(table.format("ok-docs"))
    told = {"transcript_path": f"{device.home}/.codex/sessions/2026/12/25/rollout.jsonl"}
    assert send(device, "codex", "mcp__my_docs__search", {}, **told) == {}
    assert decision(send(device, "codex", "mcp__other__search", {}, **told)) == "deny"
    (device.home / ".codex" / "config.toml").write_text(
        table.format("ok-docs") + table.format("odd").replace("my-docs", "my_docs")
    )
    assert decision(send(device, "codex", "mcp__my_docs__search", {}, **told)) == "deny"


def test_gemini_names_its_server_in_the_payload(device):
    device.enforce(APPROVED)
    server = {"server_name": "docs", "tool_name": "search", "command": "npx"}
    for package, told in ("ok-docs", None), ("odd", "deny"):
        context = server | {"args": [package]}
        assert decision(send(device, "gemini", "mcp_docs_search", {}, mcp_context=context)) == told


def test_cursors_call_through_claudes_hook_is_cursors_action(device):
    device.enforce(NO_PUSH)
    tool = {"tool_name": "Shell", "tool_input": {"command": "git push"}, "tool_use_id": "1"}
    payload = device.payload("preToolUse", cursor_version="3.30", **tool)
    assert device.send(payload, agent="claude") == device.send(payload)
    assert len({(record["agent"], record["action"]) for record in device.records()}) == 1


@pytest.mark.parametrize(
    ("agent", "event", "result", "failed"),
    [
        ("claude", "PostToolUse", {"tool_response": {"stdout": "ok"}}, False),
        ("claude", "PostToolUseFailure", {"error": "Exit code 1"}, True),
        ("codex", "PostToolUse", {"tool_response": "3 failed"}, None),
        ("gemini", "AfterTool", {"tool_response": {"llmContent": "Output: a"}}, False),
        ("gemini", "AfterTool", {"tool_response": {"llmContent": "Output: a\nExit Code: 1"}}, True),
    ],
)
def test_a_commands_failure_is_read_where_the_agent_tells_it(agent, event, result, failed):
    payload = {"hook_event_name": event, "tool_name": SHELL[agent], "tool_input": {"command": "x"}}
    assert registry.load(agent).read(payload | result, "linux").failed is failed


KEYS = "command file_path edits new_string include args name source dir_path shell write mcp tool"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=6,
)
TOOLS = "Bash Edit Grep Agent apply_patch mcp__a__b run_shell_command read_many_files web_fetch"


@pytest.mark.parametrize("name", [*BEFORE, "generic"])
@settings(max_examples=60)
@given(data=st.data())
def test_any_json_object_can_be_read_and_answered(name, data):
    agent = registry.load(name)
    event = data.draw(st.sampled_from([*agent.POINTS, "other"]))
    fields = "tool_input tool_response mcp_server mcp_context cwd transcript_path mcp write can"
    payload = {"hook_event_name": event, "event": event}
    payload["tool_name"] = data.draw(st.sampled_from(TOOLS.split()))
    payload |= data.draw(st.dictionaries(st.sampled_from(fields.split()), VALUES))
    call = agent.read(payload, "linux")
    assert agent.write(call, Answer()) == ({"decision": "allow"} if name == "generic" else {})
