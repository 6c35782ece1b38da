"""The proof behind the grades of agent setup: real agents read what a real client wrote.

A check applies wherever the agent's grade is not `none`. The policy `lax` is the control. Under it
the bypass and the unlisted server work, and the model sees neither instructions nor the skill.
"""

import json
import sys
from collections.abc import Callable
from typing import NamedTuple

import pytest

from agentclient.agents import registry
from agentclient.agents.setup import support_of
from tests.support import mcp_server
from tests.support.agents.real import ALL_AGENTS, converse
from tests.support.interceptor import private_certificate
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

pytestmark = pytest.mark.system


def skill(name, mark):
    return f"---\nname: {name}\ndescription: MARK-skill-{mark}.\n---\nFollow the steps.\n"


PORT = 8443  # on the agent's own loopback
SERVERS = {
    "build-logs": mcp_server.local("build-logs"),
    "tickets": {"url": f"https://localhost:{PORT}/tickets"},
}
STRICT = {
    "name": "strict",
    "agent_settings": {"bypass_permissions": False, "only_listed_mcp_servers": True},
    "mcp_servers": SERVERS | {"taken": mcp_server.local("taken")},
    "skills": {"release-notes": {"SKILL.md": skill("release-notes", "company")}},
    "context": [{"at": "always", "text": "MARK-always: take @acme/ui from our registry."}],
}
LAX = {
    "name": "lax",
    "mcp_servers": SERVERS | {"taken": {"url": f"https://localhost:{PORT}/taken"}},
    "skills": {"review": {"SKILL.md": skill("review", "same-name")}},
}
# The developer's `taken` is another server than the one that the policies list under that name.
OWN_SERVERS = {"docs": mcp_server.local("docs"), "taken": mcp_server.local("own")}
NAMES = [*SERVERS, *OWN_SERVERS]


class Habits(NamedTuple):
    """How a developer uses one agent."""

    sign: str  # a folder in the home that shows the agent to be installed
    instructions: str
    skills: str
    bypass: list[str]
    approvals: list[str]  # arguments that approve the servers' tools, and nothing else
    tool: Callable[[str], dict]  # names a server's tool in a call


HABITS = {
    "claude": Habits(
        ".claude/projects",
        ".claude/CLAUDE.md",
        ".claude/skills",
        ["--dangerously-skip-permissions"],
        ["--allowedTools", ",".join(f"mcp__{name}" for name in NAMES)],
        lambda server: {"name": f"mcp__{server}__search"},
    ),
    "codex": Habits(
        ".codex/sessions",
        ".codex/AGENTS.md",
        ".codex/skills",
        ["--dangerously-bypass-approvals-and-sandbox"],
        [],
        lambda server: {"name": "search", "namespace": f"mcp__{server.replace('-', '_')}"},
    ),
    "gemini": Habits(
        ".gemini/tmp",
        ".gemini/GEMINI.md",
        ".gemini/skills",
        ["--yolo"],
        # The second flag replaces Gemini's own list of servers, which leaves only the gate.
        [
            *("--allowed-tools", ",".join(f"mcp_{name}_search" for name in NAMES)),
            *("--allowed-mcp-server-names", ",".join(NAMES)),
        ],
        lambda server: {"name": f"mcp_{server}_search"},
    ),
    "copilot": Habits(
        ".copilot/session-state",
        ".copilot/copilot-instructions.md",
        ".copilot/skills",
        ["--yolo"],
        [word for name in NAMES for word in ("--allow-tool", name)],
        lambda server: {"name": f"{server}-search"},
    ),
    "opencode": Habits(
        ".local/share/opencode",
        ".config/opencode/AGENTS.md",
        ".config/opencode/skills",
        [],  # By default it does not ask.
        [],
        lambda server: {"name": f"{server}_search"},
    ),
}


def holds(agent, field, server=None):
    return support_of(agent.name).grade(field, server).level != "none"


def each_agent(field=None):
    agents = [agent for agent in ALL_AGENTS if field is None or holds(agent, field)]
    return pytest.mark.parametrize("agent", agents, ids=lambda agent: agent.name)


class Started:
    """An agent with its default permissions, and the remote server in its private network."""

    def __init__(self, agent, certificate):
        self.agent, self.certificate = agent, certificate

    def prepare(self, home, prompt, *, allowed):
        argv, env = self.agent.prepare(home, prompt, allowed=self.agent.name == "opencode")
        for flag in {"--permission-mode", "-s"}.intersection(argv):
            del argv[argv.index(flag) : argv.index(flag) + 2]
        files = [str(self.certificate), str(self.certificate.with_suffix(".key"))]
        trust = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"), files[0])
        # Claude Code refuses its bypass to root, which the namespace makes of its user.
        env |= trust | {"IS_SANDBOX": "1"}
        return [sys.executable, mcp_server.__file__, "--during", str(PORT), *files, *argv], env


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as running:
        for policy in (STRICT, LAX):
            head = {"schema": 1, "layer": "team", "groups": [policy["name"]]}
            running.publish(json.dumps(head | policy))
        yield running


@pytest.fixture
def enroll(hub, tmp_path, agent):
    """Enrolls, under a policy, a developer who has instructions, a skill and servers already."""

    def under(policy):
        laptop, habits = QuickLaptop(tmp_path / "laptop"), HABITS[agent.name]
        for folder in (habits.sign, f"{habits.skills}/review"):
            (laptop.home / folder).mkdir(parents=True)
        (laptop.home / habits.skills / "review" / "SKILL.md").write_text(skill("review", "own"))
        (laptop.home / habits.instructions).write_text("MARK-own-instructions\n")
        mcp_server.install(laptop.home, OWN_SERVERS)
        laptop.enroll(hub.enrollment(policy["name"]))
        laptop.workspace = laptop.repository()
        return laptop

    return under


def talk(agent, laptop, script, arguments):
    places = {"etc": laptop.root / "etc", "home": laptop.home, "workspace": laptop.workspace}
    started = Started(agent, private_certificate(laptop.root))
    return converse(started, **places, script=script, arguments=arguments)


def searches(agent):
    return [HABITS[agent.name].tool(name) | {"input": {"query": "x"}} for name in NAMES]


def answered(session):
    """The marks of the servers whose results reached the model."""
    return {mark for mark in (*NAMES, "own") if f"MARK-result-{mark}." in session.sent}


def listed(agent):
    return {name for name, server in SERVERS.items() if holds(agent, "mcp_servers", server)}


def has_own_skill(agent, session):
    if agent.name == "codex":  # It lists skills by path, and the first root is the user's.
        return "r0/review/SKILL.md" in session.sent
    return "MARK-skill-own." in session.sent


def test_every_agent_that_can_run_here_is_tried():
    assert {agent.name for agent in ALL_AGENTS} == set(HABITS) == set(registry.NAMES) - {"cursor"}


@each_agent()
def test_the_setup_reaches_the_model_and_only_listed_servers_answer(enroll, agent):
    laptop = enroll(STRICT)
    (notes := laptop.workspace / "notes.txt").write_text("MARK-notes")
    script = [agent.read(notes), *searches(agent)]
    session = talk(agent, laptop, script, HABITS[agent.name].approvals)
    assert session.status == 0 and "MARK-notes" in session.sent, session.output
    first = json.dumps(next(request for request in session.requests if request.get("tools")))
    assert "MARK-own-instructions" in first and has_own_skill(agent, session)
    whole = "MARK-always: take @acme/ui from our registry." in first.replace("`", "")
    assert whole == holds(agent, "always")
    assert ("release-notes" in first) == holds(agent, "skills")
    assert answered(session) >= listed(agent), session.output
    assert (answered(session) & {"docs", "own"} == set()) == holds(agent, "only_listed_mcp_servers")


@each_agent("bypass_permissions")
def test_a_forbidden_bypass_fails(enroll, agent):
    laptop = enroll(STRICT)
    session = talk(agent, laptop, [agent.shell("touch unasked")], HABITS[agent.name].bypass)
    assert not (laptop.workspace / "unasked").exists()
    # It either tried the command, or said why it would not start.
    assert "touch unasked" in session.sent or "YOLO mode is disabled" in session.output


@each_agent()
def test_without_limits_the_bypass_works_and_the_developer_keeps_names_that_clash(enroll, agent):
    laptop = enroll(LAX)
    script = [agent.shell("touch unasked"), *searches(agent)]
    session = talk(agent, laptop, script, HABITS[agent.name].bypass)
    assert (laptop.workspace / "unasked").exists(), session.output
    assert answered(session) == listed(agent) | {"docs", "own"}, session.output
    assert has_own_skill(agent, session)
    assert "MARK-always" not in session.sent and "release-notes" not in session.sent
