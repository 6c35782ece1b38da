"""What Cursor, Claude Code, Codex CLI and Gemini CLI declare for the agent setup."""

import json
from pathlib import Path
from typing import get_args

import pytest

from agentclient.agents import mcp_servers, registry
from agentclient.agents.codex.setup import MAX_MANAGED_BYTES
from agentclient.agents.setup import Passage, Target, Value, support_of
from agentclient.agents.wiring import wirings
from agentclient.install.survey import Survey, describe_obstacles
from agentclient.machine import Machine
from agentclient.policy.agent_setup import AgentSetup, Field

AGENTS = ["cursor", "claude", "codex", "gemini"]
URL = "https://mcp.example.com/tickets"
SERVERS = {"tickets": {"url": URL}, "logs": {"command": "npx", "args": ["logs@1.0.0"]}}
OPEN = AgentSetup(mcp_servers=SERVERS, skills={"notes": {"SKILL.md": "x"}}, instructions=("Hi",))
FULL = OPEN._replace(
    forbids_bypass=True, limited_by="base", claude_organization="ours", codex_workspaces=("w",)
)
CLAUDE = "etc/claude-code"
DROP_IN = f"{CLAUDE}/managed-settings.d/policyhub-setup.json"


def edits(agent, setup, os="linux", has_root=True):
    return list(support_of(agent).edits(setup, Target(os, has_root)))


def values(agent, setup, **target):
    return {it.keys: it for it in edits(agent, setup, **target) if isinstance(it, Value)}


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content if isinstance(content, str) else json.dumps(content))


@pytest.mark.parametrize("os", ["linux", "macos", "windows"])
@pytest.mark.parametrize("agent", AGENTS)
def test_what_is_graded_is_written_and_only_a_system_file_is_called_enforced(agent, os):
    assert edits(agent, AgentSetup(), os) == []
    written = edits(agent, FULL, os)
    grades = {field: support_of(agent).grade(field, None).level for field in get_args(Field)}
    by_hooks = {"always", "only_listed_mcp_servers"} if agent == "cursor" else set()
    assert {it.field for it in written} | by_hooks == {f for f in grades if grades[f] != "none"}
    for edit in written:
        server = SERVERS[edit.keys[-1]] if edit.field == "mcp_servers" else None
        if edit.path.startswith("~/"):
            level = support_of(agent).grade(edit.field, server).level
            assert level == "best-effort" or edit.field == "only_listed_mcp_servers"
        else:
            assert ("/" if os == "windows" else "\\") not in edit.path


@pytest.mark.parametrize("agent", AGENTS)
def test_without_root_all_that_adds_goes_to_the_home(agent):
    written = edits(agent, FULL, has_root=False)
    assert all(it.path.startswith("~/") for it in written)
    assert {"mcp_servers", "skills"} <= {it.field for it in written}
    assert not {"claude_organization", "codex_workspaces"} & {it.field for it in written}


def test_a_limit_with_no_servers_allows_none():
    nothing = AgentSetup(limited_by="base")
    assert values("claude", nothing)["allowedMcpServers",].value == []
    assert values("codex", nothing)["mcp_servers",].value == {}
    assert values("gemini", nothing)["mcp", "allowed"].value, "An empty list would allow all."


@pytest.mark.parametrize("url", ["http://localhost:1/mcp", URL + "/${TEAM}"])
def test_an_address_that_claude_code_would_not_manage_goes_to_the_home(url):
    [edit] = edits("claude", AgentSetup(mcp_servers={"tickets": {"url": url}}))
    assert edit.path == "~/.claude.json"
    assert support_of("claude").grade("mcp_servers", {"url": url}).level == "best-effort"


def test_instructions_that_would_keep_codex_from_starting_go_to_the_home():
    [fitting] = edits("codex", AgentSetup(instructions=("é" * (MAX_MANAGED_BYTES // 2),)))
    [longer] = edits("codex", AgentSetup(instructions=("é" * (MAX_MANAGED_BYTES // 2), "more")))
    assert fitting.path == "/etc/codex/requirements.toml"
    assert isinstance(longer, Passage) and longer.path == "~/.codex/AGENTS.md"


def test_gemini_is_kept_from_taking_a_word_for_a_file_to_import():
    text = "@./a and @acme/ui, not `npm i @acme/x`, a@example.com or @1"
    [edit] = edits("gemini", AgentSetup(instructions=(text,)))
    assert edit.text == "`@./a` and `@acme/ui`, not `npm i @acme/x`, a@example.com or @1"


@pytest.mark.parametrize("os", ["linux", "windows"])
@pytest.mark.parametrize("agent", ["claude", "codex", "gemini"])
def test_what_yields_to_a_developers_own_goes_where_it_would_without_root(agent, os):
    in_home = support_of(agent).in_home
    yielding = [found for it in edits(agent, OPEN, os) if (found := in_home(OPEN, it))]
    assert all(it in edits(agent, OPEN, os, has_root=False) for it in yielding)
    assert bool(yielding) == ((agent, os) != ("gemini", "windows"))


@pytest.mark.parametrize(
    "agent, files, named",
    [
        ("claude", {f"{CLAUDE}/managed-settings.json": {"cleanupPeriodDays": 9}}, ""),
        ("claude", {f"{CLAUDE}/managed-mcp.json": {"mcpServers": {}}}, "`managed-mcp.json`"),
        ("claude", {f"{CLAUDE}/managed-settings.json": {"allowedMcpServers": []}}, "leaves it out"),
        (
            "claude",
            {f"{CLAUDE}/managed-settings.json": {"allowedMcpServers": [{"serverName": "logs"}]}},
            "",
        ),
        ("claude", {f"{CLAUDE}/managed-settings.json": {"forceLoginOrgUUID": "theirs"}}, ""),
        (
            "claude",
            {f"{CLAUDE}/managed-settings.d/zz.json": {"forceLoginOrgUUID": "theirs"}},
            "`claude_organization`",
        ),
        ("claude", {"home/.claude/remote-settings.json": {"model": "x"}}, "server-managed"),
        ("claude", {"home/.claude/remote-settings.json": {"managedSourcesBehavior": "merge"}}, ""),
        ("codex", {"etc/codex/requirements.toml": "[features]\nhooks = true"}, ""),
        ("codex", {"etc/codex/requirements.toml": "[mcp_servers.logs]"}, "leaves it out"),
        ("gemini", {"etc/gemini-cli/settings.json": {"mcp": {"allowed": []}}}, ""),
        ("gemini", {"etc/gemini-cli/settings.json": {"mcp": {"allowed": ["a"]}}}, "leaves it out"),
    ],
)
def test_someone_elses_setting_that_overrules_ours_is_named(tmp_path, agent, files, named):
    write(tmp_path, {DROP_IN: {"forceLoginOrgUUID": "ours"}} | files)
    found = ignored(tmp_path, agent, OPEN._replace(claude_organization="ours"))
    assert len(found) == bool(named) and all(named in detail for detail in found)


def test_so_is_a_system_file_that_gemini_skips(tmp_path):
    write(tmp_path, {"etc/gemini-cli/settings.json": {}})
    (tmp_path / "etc/gemini-cli").chmod(0o777)
    assert ignored(tmp_path, "gemini", AgentSetup(instructions=("Hi",))) == []
    assert "chmod go-w" in ignored(tmp_path, "gemini", AgentSetup(forbids_bypass=True))[0]


def ignored(root, agent, setup):
    survey = Survey(Machine("linux", str(root)), agent, str(root / "home"))
    found = [*survey.obstacles(), *support_of(agent).obstacles(setup, survey.sources)]
    return [it.detail for it in describe_obstacles(found)[0] if it.code == "setup-ignored"]


def test_our_second_drop_in_is_not_taken_for_an_administrators(tmp_path):
    def hosts_have_a_say():
        claude = next(wiring for wiring in wirings() if wiring.name == "claude")
        return claude.format(Machine("linux", str(tmp_path)), {}, True).switched

    write(tmp_path, {DROP_IN: {"allowedMcpServers": []}})
    assert hosts_have_a_say()
    write(tmp_path, {f"{CLAUDE}/managed-settings.json": {"allowedMcpServers": []}})
    assert not hosts_have_a_say()


def described(root, agent, os, payload):
    call = registry.load(agent).read(payload, os)
    call.local = Machine(os, str(root)).local
    mcp_servers.describe(call.action.mcp, call.server_tables)
    return call.action.mcp.url or call.action.mcp.command


@pytest.mark.parametrize("os", ["linux", "macos", "windows"])
def test_the_gate_finds_a_server_in_the_system_file_that_we_write(tmp_path, os):
    def system_file(agent, keys):
        return Path(Machine(os, str(tmp_path)).local(values(agent, OPEN, os=os)[keys].path))

    tickets = {"hook_event_name": "PreToolUse", "tool_name": "mcp__tickets__search"}
    managed = {"managedMcpServers": {"tickets": {"url": URL}}}
    write(tmp_path, {system_file("claude", ("managedMcpServers", "tickets")): managed})
    for source, url in (("managed", URL), ("user", ""), ("dynamic", "")):
        told = {"mcp_server": {"name": "tickets", "source": source}}
        assert described(tmp_path, "claude", os, tickets | told) == url
    config = system_file("codex", ("mcp_servers", "tickets"))
    write(tmp_path, {config: f'[mcp_servers.tickets]\nurl = "{URL}"'})
    assert described(tmp_path, "codex", os, tickets) == URL


def test_a_server_whose_arguments_a_codex_user_replaced_is_not_the_listed_one(tmp_path):
    call = {
        "hook_event_name": "PreToolUse",
        "tool_name": "mcp__logs__search",
        "transcript_path": f"{tmp_path}/.codex/sessions/a.jsonl",
    }
    system = '[mcp_servers.logs]\ncommand = "npx"\nargs = ["logs"]'
    own = "[mcp_servers.logs]\ntool_timeout_sec = 9\n"
    write(tmp_path, {"etc/codex/config.toml": system, ".codex/config.toml": own})
    assert described(tmp_path, "codex", "linux", call) == "npx logs"
    write(tmp_path, {".codex/config.toml": own + 'args = ["other"]'})
    assert described(tmp_path, "codex", "linux", call) == ""
