"""What `status` and the server say of agents that are absent, idle, in use or left out."""

import json

from agentclient.agents import registry
from tests.support.processes import environment, run


def standing(laptop):
    lines = laptop.agent("status", check=False).stdout.split("\nAgents\n")[1].split("\n\n")[0]
    return dict(line.strip().split(": ", 1) for line in lines.splitlines() if line[2] != " ")


def call_as_claude(laptop):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": "Hello"}
    argv = [laptop.machine.launcher, "claude", "gate"]
    run(argv, input=json.dumps(payload), env=environment(HOME=laptop.home))


def test_an_idle_cursor_is_no_fault_while_another_agent_is_in_use(laptop, team):
    (laptop.home / ".cursor/extensions").mkdir(parents=True)
    call_as_claude(laptop)
    laptop.sync()
    said = standing(laptop)
    assert said.pop("claude").startswith("last called the gate in the hour from ")
    assert said == {
        "cursor": "installed, with no call of the gate yet",
        **dict.fromkeys(
            {*registry.NAMES} - {"cursor", "claude"}, "not installed, and wired for when it is"
        ),
    }
    assert (laptop.status()["health"], team.record(laptop)["cause"]) == ("ok", "partly-called")


def test_what_stops_an_agent_fails_the_device_only_once_that_agent_is_there(laptop, team):
    (laptop.root / "etc/claude-code/managed-settings.json").write_text('{"disableAllHooks": true}')
    laptop.sync()
    assert "hooks-switched-off" in laptop.problems()
    assert (laptop.status()["health"], team.record(laptop)["state"]) == ("ok", "installed")

    (laptop.home / ".claude.json").write_text("{}")
    assert laptop.sync(check=False).returncode == 1
    assert (laptop.status()["health"], team.record(laptop)["state"]) == ("failing", "failing")
    assert standing(laptop)["claude"] == "installed, and not fully guarded: see Problems"


def test_a_set_of_hooks_alone_protects_only_the_agents_that_they_reach(laptop, team):
    call_as_claude(laptop)
    for agents, cause in (("cursor", "no-policy"), ("all", "called")):
        hook = {"run": ["scan"], "on_failure": "deny", "agents": agents}
        team.forbid(rules=[], hooks={"beforeShellExecution": [hook]})
        laptop.sync()
        assert team.record(laptop)["cause"] == cause
