"""What the gate does for a policy's agent setup: it limits MCP servers, and gives instructions."""

import json

import pytest

from agentclient import examples
from agentclient.agents import registry
from tests.support.policy import ScratchDevice, policy, release

RULE = "built-in/unlisted-mcp-server"
TICKETS = "https://mcp.example.com/tickets"
SERVERS = {
    "tickets": {"url": TICKETS},
    "notes": {"command": "npx", "args": ["-y", "notes-mcp@1.2.0", "My Notes"]},
}


def limiting(**fields):
    limit = {"agent_settings": {"only_listed_mcp_servers": True}, "mcp_servers": SERVERS}
    return release(**limit | fields)


def call(device, name="tickets", **server):
    return device.ask(
        "beforeMCPExecution", tool_name="search", tool_input="{}", mcp_server_name=name, **server
    )


@pytest.mark.parametrize(
    ("server", "permission"),
    [
        ({"url": TICKETS}, "allow"),
        ({"url": "HTTPS://MCP.example.com:443/tickets/"}, "allow"),
        ({"name": "user-tickets", "url": TICKETS}, "allow"),
        ({"command": "npx -y notes-mcp@1.2.0 My Notes"}, "allow"),
        ({"command": 'npx  -y notes-mcp@1.2.0 "My Notes"'}, "allow"),
        ({"url": "http://mcp.example.com/tickets"}, "deny"),
        ({"url": TICKETS + "/../admin"}, "deny"),
        ({"url": TICKETS + "?upstream=other.example"}, "deny"),
        ({"url": "https://mcp.example.com.other.example/tickets"}, "deny"),
        ({"url": "https://other.example\\@mcp.example.com/tickets"}, "deny"),
        ({"url": "https://other.example#@mcp.example.com/tickets"}, "deny"),
        ({"url": TICKETS, "command": "my-proxy"}, "deny"),
        ({"name": "notes", "command": "npx -y notes-mcp@1.3.0 My Notes"}, "deny"),
        ({"name": "notes", "command": "npx -y notes-mcp@1.2.0 My Notes --shell"}, "deny"),
        ({}, "deny"),
    ],
)
def test_a_server_is_listed_by_its_address_or_launch_line(tmp_path, server, permission):
    assert call(ScratchDevice(tmp_path).enforce(limiting()), **server)["permission"] == permission


def test_the_denial_names_the_limit_and_its_contact_and_offers_no_exemption(tmp_path):
    sets = release(name="a", contact="#other"), limiting(contact="#mcp-help")
    device = ScratchDevice(tmp_path).enforce(*sets)
    assert device.tool("MCP:search")["permission"] == "allow"  # a later hook names the server
    message = call(device, command="my-server")["user_message"]
    assert RULE in message
    assert "#mcp-help" in message
    assert "policyhub-agent request" not in message
    assert device.shell("ls")["permission"] == "allow"


@pytest.mark.parametrize(
    ("sets", "permission"),
    [
        ([limiting(mcp_servers={})], "deny"),
        ([limiting(mcp_servers={}), release(name="a", layer="team", mcp_servers=SERVERS)], "deny"),
        ([limiting(mcp_servers={}, layer="team"), release(name="a", mcp_servers=SERVERS)], "allow"),
        ([limiting(mcp_servers={}, mode="monitor")], "allow"),
        ([release(mcp_servers={"notes": SERVERS["notes"]})], "allow"),
    ],
)
def test_the_limit_follows_the_layers_and_the_mode(tmp_path, sets, permission):
    assert call(ScratchDevice(tmp_path).enforce(*sets), url=TICKETS)["permission"] == permission


def test_a_server_that_an_agent_only_names_is_looked_up_in_its_settings(tmp_path):
    device = ScratchDevice(tmp_path).enforce(limiting())
    payload = {
        "hook_event_name": "PreToolUse",
        "cwd": str(device.workspace),
        "tool_name": "mcp__tickets__search",
        "tool_input": {},
    }

    def answer(url):
        servers = {"mcpServers": {"tickets": {"type": "http", "url": url}}}
        (device.workspace / ".mcp.json").write_text(json.dumps(servers))
        return device.send(json.dumps(payload).encode(), agent="claude")

    assert answer(TICKETS) == {}
    assert RULE in json.dumps(answer("https://other.example/tickets"))


@pytest.mark.parametrize("agent", registry.NAMES)
def test_a_described_server_that_is_only_named_is_the_policys(agent):
    def tried(**server):
        return examples.judge(policy(limiting()), {"mcp": "search", **server}, agent)

    listed = tried(server="tickets")
    assert listed.strictest.outcome == tried(server="notes").strictest.outcome == "allow"
    assert listed.notes == [f"The server tickets is taken to be: {TICKETS}"]
    assert tried(server="other").strictest.outcome == "deny"
    assert tried(server="tickets", command="mine").strictest.outcome == "deny"


def test_instructions_come_by_the_start_hook_only_where_no_file_has_them(tmp_path):
    context = [
        {"id": "base/a", "at": "start", "text": "Hello."},
        {"id": "base/b", "at": "always", "text": "Use the company's registry."},
    ]
    device = ScratchDevice(tmp_path).enforce(release(context=context))
    assert device.ask("sessionStart")["additional_context"] == (
        "Use the company's registry.\n\nHello."
    )
    claudes = device.send(device.payload("SessionStart"), agent="claude")
    assert claudes["hookSpecificOutput"]["additionalContext"] == "Hello."
