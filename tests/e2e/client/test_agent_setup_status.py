"""What a developer and an admin are told about the agent setup on a device."""

import json

SKILL = "---\nname: notes\ndescription: Writes release notes.\n---\nBe brief.\n"


def test_status_and_the_server_show_what_is_in_force_and_what_is_not(fresh, team):
    own = fresh.home / ".cursor" / "mcp.json"
    own.parent.mkdir()
    own.write_text('{"mcpServers": {"tickets": {"command": "mine"}}}')
    team.forbid(
        "old",
        agent_settings={"bypass_permissions": False, "only_listed_mcp_servers": True},
        mcp_servers={"tickets": {"url": "https://mcp.example.com/tickets"}},
        skills={"notes": {"SKILL.md": SKILL}},
        context=[{"at": "always", "text": "Use the registry."}],
    )
    lower = {"name": f"{team.name}-web", "layer": "team"}
    team.forbid("old", **lower, mcp_servers={"extra": {"command": "serve"}})
    fresh.enroll(team.config)

    status = fresh.status()
    setup = status["agent_setup"]
    assert status["health"] == "ok"
    assert setup["agent_settings"] == {"bypass_permissions": False, "only_listed_mcp_servers": True}
    assert (list(setup["mcp_servers"]), setup["skills"]) == (["tickets"], {"notes": ["SKILL.md"]})
    assert [(it["name"], it["by"]) for it in setup["overruled"]] == [("extra", team.name)]
    unwritten = [(it["path"], it["state"]) for it in setup["files"] if it["state"] != "written"]
    assert unwritten == [("~/.cursor/mcp.json", "clash")]
    told = json.dumps(team.record(fresh))
    assert "MCP server extra" in told and "~/.cursor/mcp.json under `mcpServers.tickets`" in told
    assert str(fresh.home) not in told

    assert "agent setup stays" in fresh.agent("pause", "--for", "1h", "--reason", "x").stdout
    fresh.sync(check=False)
    shown = fresh.agent("status").stdout
    assert "MCP server tickets: https://mcp.example.com/tickets" in shown
    assert "bypass_permissions: false" in shown and "so they still apply" in shown
    assert (fresh.home / ".cursor/skills/notes/SKILL.md").read_text() == SKILL
