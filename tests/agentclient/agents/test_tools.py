"""Tools that fetch, read or start subagents under other names than the usual ones."""

import json

import pytest

from agentclient.agents import registry
from tests.support.policy import ScratchDevice, rule

RULES = (
    rule("network", id="host", hosts="evil.test"),
    rule("subagent", id="explore", types=["explore", "remote-routine", "default"]),
    rule("file", id="keys", paths=["**/*.pem", "**/my keys/**"]),
    rule("mcp", id="server", servers="db"),
)
EXPLORING = "await agent('look', { agentType: \"Explore\" })"


def is_denied(device, agent, tool, given):
    event = registry.load(agent).COUNTERPARTS["preToolUse"].event
    payload = device.payload(event, cwd=str(device.workspace), tool_name=tool, tool_input=given)
    answer = json.dumps(device.send(payload, agent=agent))
    assert "could not check" not in answer
    return "Blocked by policy" in answer


@pytest.mark.parametrize(
    ("agent", "tool", "denied", "allowed"),
    [
        ("cursor", "Fetch", {"url": "https://evil.test"}, {"url": "https://good.test"}),
        ("cursor", "Subagent", {"subagent_type": "explore"}, {"subagent_type": "shell"}),
        ("cursor", "mcp_task", {"subagent_type": "explore"}, {"subagent_type": "shell"}),
        ("cursor", "FetchMcpResource", {"uri": "a://b", "download_path": "a.pem"}, {"uri": "a:b"}),
        ("claude", "Monitor", {"ws": {"url": "wss://evil.test"}}, {"ws": {"url": "ws://a.test"}}),
        ("claude", "Monitor", {"command": "curl evil.test"}, {"command": "tail -f log"}),
        ("claude", "Workflow", {"script": EXPLORING}, {"script": "await agent('look')"}),
        ("claude", "Workflow", {"scriptPath": "flow.js"}, {"scriptPath": "absent.js"}),
        ("claude", "Task", {"subagent_type": "Explore"}, {}),
        ("claude", "RemoteTrigger", {"action": "run"}, {"action": "list"}),
        ("claude", "Artifact", {"file_paths": ["a.png", "a.pem"]}, {"file_path": "a.html"}),
        ("claude", "Artifact", {"out_dir": "my keys/new"}, {"action": "list"}),
        ("claude", "Projects", {"local_path": "a.pem"}, {"path": "a.pem"}),
        ("claude", "SendUserFile", {"files": ["a.pem"]}, {"files": ["a.pdf"]}),
        ("claude", "LSP", {"filePath": "a.pem"}, {"filePath": "a.py"}),
        ("claude", "ReadMcpResourceTool", {"server": "db"}, {"server": "docs"}),
        ("codex", "collaborationspawn_agent", {"message": "look"}, {"agent_type": "worker"}),
        ("codex", "read_mcp_resource", {"server": "db"}, {"server": "docs"}),
        ("gemini", "read_mcp_resource", {"uri": "db:sql://a"}, {"uri": "db://a"}),
        ("gemini", "read_mcp_resource", {"uri": "file:///my%20keys/a"}, {"uri": "file:///a"}),
    ],
)
def test_the_rules_see_what_the_tool_does(tmp_path, agent, tool, denied, allowed):
    device = ScratchDevice(tmp_path).enforce(*RULES)
    (device.workspace / "flow.js").write_text(EXPLORING)
    assert is_denied(device, agent, tool, denied)
    assert not is_denied(device, agent, tool, allowed)


@pytest.mark.parametrize(
    ("name", "agent", "tool", "given"),
    [
        ("WebFetch", "cursor", "Fetch", {"url": "https://a.test"}),
        ("WebFetch", "claude", "Monitor", {"ws": {"url": "wss://a.test"}}),
        ("Task", "cursor", "mcp_task", {}),
        ("Task", "claude", "Workflow", {"name": "review"}),
    ],
)
def test_a_rule_about_one_name_holds_for_the_others(tmp_path, name, agent, tool, given):
    assert is_denied(ScratchDevice(tmp_path).enforce(rule("tool", names=name)), agent, tool, given)
