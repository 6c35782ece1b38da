"""From a laptop's settings to the Tools list, to a drafted rule, and back to that laptop's gate."""

import json

from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

SERVERS = {
    "tickets": {"url": "https://mcp.example.com/tickets"},
    "wiki": {"url": "https://wiki.mcp.example.com/"},
    "git": {"command": "uvx", "args": ["mcp-git==1.0"]},
    "hub": {"command": "uvx", "args": ["mcp-github"]},
    "own[1]": {"command": "node", "args": ["own.js"]},
    "own1": {"command": "node", "args": ["other.js"]},
}
BLOCKED = ["git", "own[1]", "tickets"]


def test_a_blocked_server_is_denied_once_it_is_published_and_no_other_is(tmp_path):
    laptop = QuickLaptop(tmp_path / "laptop")
    (laptop.home / ".cursor").mkdir()
    (laptop.home / ".cursor/mcp.json").write_text(json.dumps({"mcpServers": SERVERS}))

    def verdict(name, server):
        line = " ".join([server.get("command", ""), *server.get("args", [])])
        where = server if "url" in server else {"command": line}
        call = {"mcp_server_name": name, "tool_name": "look", "tool_input": json.dumps(name)}
        return laptop.cursor().fire("beforeMCPExecution", **call, **where).permission

    with QuickHub(tmp_path / "hub") as hub:
        laptop.enroll(hub.enrollment())
        laptop.sync()
        ids = {row["name"]: row["id"] for row in hub.api("GET", "tools/?kind=mcp")["results"]}
        for name in BLOCKED:
            body = {"set": "blocked", "new": name == BLOCKED[0]}
            hub.api("POST", f"tools/{ids[name]}/block/", body)
        laptop.sync()
        assert laptop.status()["sets"] == []

        hub.publish(hub.api("GET", "sets/blocked/draft/")["text"])
        laptop.sync()
        assert sorted(it for it in SERVERS if verdict(it, SERVERS[it]) == "deny") == BLOCKED
        assert verdict("renamed", SERVERS["tickets"]) == "deny"
        laptop.sync()
        named = {(it["mcp_server"], it["mcp_tool"]) for it in hub.findings()}
        assert named == {(name, "look") for name in (*BLOCKED, "renamed")}
        assert hub.api("GET", f"tools/{ids['wiki']}/")["calls"] == 1
        printed = hub.cli("report", "tools", "--format", "json", "--kind", "mcp")
        row = {"kind": "mcp", "name": "git", "agent": "cursor", "identity": "mcp-git"}
        row |= {"version": "1.0", "devices": 1, "status": "unreviewed"}
        assert (json.loads(printed.stdout)["tools"][0], printed.stderr) == (row, "")
