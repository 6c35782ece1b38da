"""The list of tools on its way from a laptop to the server."""

import json

from agentclient.agents import registry
from tests.support.interceptor import Interceptor, Reply, rewritten
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop
from tests.support.tool_files import plant, put

MARK = "zqxmarker"
POLICY = """
schema: 1
name: watch
layer: enterprise
rules:
  - {id: mcp, mcp: {}, message: No.}
"""


def test_tools_are_sent_only_under_the_setting_and_within_one_sync(tmp_path):
    laptop = QuickLaptop(tmp_path / "laptop")
    workspace = laptop.repository(f"{MARK}-shop")
    for agent in registry.NAMES:
        plant(agent, laptop.home, workspace, MARK)

    def call(number):
        names = {"mcp_server_name": "tickets", "tool_name": "close-it"}
        given = json.dumps({MARK: number})
        laptop.cursor(workspace).fire("beforeMCPExecution", **names, tool_input=given, url=MARK)

    def sync():
        """The routes that it took, and all that it sent."""
        wire.requests.clear()
        laptop.sync()
        sent = b"".join(request.body for request in wire.requests).decode()
        assert MARK not in sent, sent[max(sent.find(MARK) - 300, 0) :][:400]
        return [it.route for it in wire.requests if it.method == "POST"], sent

    def outgoing():
        lines = map(json.loads, laptop.agent("log", "--outgoing").stdout.splitlines())
        return [line["list"] for line in lines if line["route"] == "tools"]

    with QuickHub(tmp_path / "hub") as hub, Interceptor(hub.port) as wire:
        # An agent that is not wired is listed all the same, and saves a self-test at each sync.
        unwired = ["claude", "codex", "gemini", "copilot"]
        hub.api("PATCH", "settings/", {"collect_tools": False, "except_agents": unwired})
        hub.publish(POLICY)
        laptop.enroll(hub.enrollment() | {"server": wire.url})
        call(1)
        _, sent = sync()
        assert "watch/mcp" in sent and outgoing() == []
        assert not any(word in sent for word in ("tools_digest", "tickets", "close-it"))
        assert not laptop.status()["collect_tools"]

        hub.api("PATCH", "settings/", {"collect_tools": True})
        assert sync()[0] == ["check-in", "check-in", "tools"]
        listed = json.loads(wire.requests[-1].body)
        assert outgoing() == [listed]
        with_tickets = {it["agent"] for it in listed["tools"] if it["name"] == "tickets"}
        assert with_tickets == set(registry.NAMES)
        assert sync()[0] == ["check-in"]

        call(2)
        put(laptop.home / ".cursor/skills/new/SKILL.md", "New.")
        wire.rules["tools"] = lambda request: Reply(503)
        routes, sent = sync()
        assert routes[:4] == ["check-in", "check-in", "tools", "events"]
        events = sent.replace("\\", "")
        assert '"mcp_server":"tickets","mcp_tool":"close-it"' in events
        assert '"mcp_calls":{"tickets":1}' in events
        shown = laptop.agent("status").stdout
        assert "list of tools could not be sent" in shown and "Also sends which agents" in shown
        wire.rules = {"check-in": lambda request: rewritten(request.forward(), wants_tools=False)}
        assert sync()[0] == ["check-in"]
        wire.rules = {}
        assert sync()[0] == ["check-in", "tools"]

        call(3)
        wire.rules = {"check-in": lambda request: Reply(503)}
        laptop.sync(check=False)
        wire.rules = {}
        hub.api("PATCH", "settings/", {"collect_tools": False})
        _, sent = sync()
        assert "watch/mcp" in sent and outgoing() == []
        assert not any(word in sent for word in ("tickets", "close-it"))
