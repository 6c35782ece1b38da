from agentclient import features
from agentclient.policy.agent_setup import AgentSetup, Overruled, merge
from tests.support.policy import policy, release

TICKETS = {"url": "https://mcp.example.com/tickets"}
NOTES = {"command": "notes-server", "args": []}
ONLY_LISTED = {"only_listed_mcp_servers": True}


def merged(*sets):
    return merge(policy(*sets)["sets"])


def test_a_lower_layer_cannot_allow_a_bypass_or_lift_a_limit():
    strict = release(name="top", agent_settings={"bypass_permissions": False} | ONLY_LISTED)
    loose = {"bypass_permissions": True, "only_listed_mcp_servers": False}
    setup = merged(strict, release(name="a", layer="team", agent_settings=loose))
    assert (setup.forbids_bypass, setup.limited_by) == (True, "top")


def test_only_servers_at_or_above_the_limiting_layer_count():
    setup = merged(
        release(name="top", mcp_servers={"tickets": TICKETS}),
        release(name="a", layer="team", agent_settings=ONLY_LISTED),
        release(name="b", layer="team", mcp_servers={"notes": NOTES}),
        release(name="me", layer="user", mcp_servers={"mine": NOTES, "tickets": TICKETS}),
    )
    assert setup.mcp_servers == {"tickets": TICKETS, "notes": NOTES}
    assert setup.overruled == (Overruled("me", "mcp_servers", "mine", "a", unlisted=True),)


def test_a_limit_that_a_lower_layer_repeats_adds_none_of_its_servers():
    setup = merged(
        release(name="top", agent_settings=ONLY_LISTED),
        release(name="a", layer="team", agent_settings=ONLY_LISTED, mcp_servers={"notes": NOTES}),
    )
    assert (setup.limited_by, setup.mcp_servers) == ("top", {})


def test_the_highest_layer_wins_a_name_and_the_sign_in_values():
    def one(name, layer):
        return release(
            name=name,
            layer=layer,
            agent_settings={"claude_organization": name, "codex_workspaces": [name]},
            mcp_servers={"docs": {"command": name, "args": []}},
            skills={"notes": {"SKILL.md": name}},
        )

    setup = merged(one("a", "team"), one("top", "enterprise"))
    assert (setup.claude_organization, setup.codex_workspaces) == ("top", ("top",))
    assert setup.mcp_servers["docs"]["command"] == setup.skills["notes"]["SKILL.md"] == "top"
    assert [(it.set, it.field, it.by) for it in setup.overruled] == [
        ("a", field, "top")
        for field in ("claude_organization", "codex_workspaces", "mcp_servers", "skills")
    ]


def test_monitor_mode_asks_for_nothing_but_still_needs_a_client_that_knows_the_fields():
    watched = release(
        mode="monitor",
        agent_settings=ONLY_LISTED,
        mcp_servers={"tickets": TICKETS},
        skills={"notes": {"SKILL.md": "Write notes."}},
        context=[{"id": "base/a", "at": "always", "text": "Be brief."}],
    )
    assert merged(watched) == AgentSetup()
    assert set(features.required(watched)) == {
        "agent_settings:only_listed_mcp_servers",
        *("context", "context:always", "mcp_servers", "skills"),
    }
    assert not features.missing(features.required(watched))
