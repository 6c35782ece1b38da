"""Hooks that were written for Cursor, called with the other agents' payloads."""

import json
import subprocess
import time

import pytest

from agentclient.agents import counterparts, nested_entries, registry
from agentclient.agents.cursor.matchers import compile_matcher
from agentclient.agents.cursor.wiring import set_entries
from agentclient.agents.intent import Intent
from agentclient.engine import pause
from agentclient.errors import ClientError
from agentclient.install import committed, plan
from policyhub import authoring
from tests.support.policy import ScratchDevice, policy, repository
from tests.support.programs import need

OTHERS = ("claude", "codex", "gemini")
each_agent = pytest.mark.parametrize("agent", OTHERS)
# Keeps each payload, and says what its argument holds.
SCRIPT = 'cat >>"$CURSOR_PROJECT_DIR/../seen"; pwd >"$CURSOR_PROJECT_DIR/../folder"; printf %s "$1"'
DENY = {"permission": "deny", "user_message": "Not that."}


def compiled(event, entry, **more):
    hook = {"id": "h", "agents": "all"} | entry
    written = {"schema": 1, "name": "base", "layer": "enterprise", "os": "linux"}
    scripts = {"scripts": {"a.sh": SCRIPT}} if "script" in entry else {}
    report = authoring.check(json.dumps(written | {"hooks": {event: [hook]}} | scripts | more))
    assert report.ok, report.errors
    return report.release


def saying(answer, **entry):
    return {"script": "a.sh", "args": [json.dumps(answer)]} | entry


class Bench(ScratchDevice):
    def hook(self, event, entry, exemptions=(), **more):
        self.enforce(compiled(event, entry, **more), exemptions=exemptions)

    def fire(self, agent, event, **own):
        payload = {"hook_event_name": event, "session_id": "s", "cwd": str(self.workspace)} | own
        return self.send(json.dumps(payload).encode(), agent=agent, hook="base/h")

    def act(self, agent, kind, subject, **more):
        intent = Intent(kind, subject, cwd=str(self.workspace), **more)
        payload = registry.load(agent).payloads(intent)[0]
        return self.fire(agent, payload.pop("hook_event_name"), **payload)

    def gate_and_hook(self, agent, command):
        intent = Intent("shell", command, cwd=str(self.workspace))
        payload = json.dumps(registry.load(agent).payloads(intent)[0]).encode()
        self.send(payload, agent=agent)
        self.send(payload, agent=agent, hook="base/h")

    @property
    def seen(self):
        file = self.home / "seen"
        return [*map(json.loads, file.read_text().splitlines())] if file.exists() else []


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


def verdict(answer):
    own = answer.get("hookSpecificOutput", {})
    word = own.get("permissionDecision") or answer.get("decision", "allow").replace("block", "deny")
    return word, own.get("permissionDecisionReason") or answer.get("reason")


def new_input(answer):
    own = answer["hookSpecificOutput"]
    return own.get("updatedInput") or own["tool_input"]


@each_agent
def test_a_script_gets_cursors_payload_where_its_matcher_matches(bench, agent):
    bench.hook("beforeShellExecution", saying(DENY, matcher="git (?!status)"))
    assert bench.act(agent, "shell", "git status") == {}
    assert bench.act(agent, "write", "git notes") == {}
    assert verdict(bench.act(agent, "shell", "git commit")) == ("deny", "Not that.")
    [seen] = bench.seen
    assert (seen["hook_event_name"], seen["command"]) == ("beforeShellExecution", "git commit")
    assert (seen["workspace_roots"], seen["policyhub_agent"]) == ([str(bench.workspace)], agent)


@each_agent
def test_an_allow_is_silence_and_a_deny_always_has_a_reason(bench, agent):
    bench.hook("preToolUse", saying({"permission": "allow", "user_message": "Fine."}))
    assert bench.act(agent, "shell", "ls") == {}
    bench.hook("preToolUse", saying({"permission": "deny", "user_message": " "}))
    assert verdict(bench.act(agent, "shell", "ls")) == ("deny", "Policy base/h objects to this.")


@pytest.mark.parametrize(
    ("agent", "word"), [("claude", "ask"), ("codex", "deny"), ("gemini", "deny")]
)
@pytest.mark.parametrize(
    "entry", [saying({"permission": "ask"}), {"run": ["false"], "on_failure": "ask"}]
)
def test_an_ask_is_a_deny_where_the_agent_cannot_ask(bench, agent, word, entry):
    bench.hook("beforeShellExecution", entry)
    assert verdict(bench.act(agent, "shell", "ls"))[0] == word


@each_agent
def test_a_prompt_is_stopped_or_advised(bench, agent):
    bench.hook("beforeSubmitPrompt", saying({"continue": False, "user_message": "A secret."}))
    assert verdict(bench.act(agent, "prompt", "hello")) == ("deny", "A secret.")
    assert bench.seen[0]["prompt"] == "hello"
    bench.hook("beforeSubmitPrompt", saying({"additional_context": "Be brief."}))
    answer = bench.act(agent, "prompt", "hello")
    assert answer["hookSpecificOutput"]["additionalContext"] == "Be brief."


@each_agent
def test_a_slow_or_unfed_hook_blocks_only_if_it_fails_closed(bench, agent):
    slow = {"script": "a.sh", "interpreter": ["sh", "-c", "sleep 30"], "timeout": 0.3}
    bench.hook("beforeShellExecution", slow)
    assert bench.act(agent, "shell", "ls") == {}
    bench.hook("beforeShellExecution", slow | {"failClosed": True})
    assert "did not (timeout)" in verdict(bench.act(agent, "shell", "ls"))[1]
    assert "unreadable payload" in verdict(bench.send(b"{", agent=agent, hook="base/h"))[1]
    assert {record["agent"] for record in bench.records()} == {agent}


@pytest.mark.parametrize("agent", ["claude", "gemini"])
def test_a_script_is_given_the_contents_that_cursor_would_send(bench, agent):
    (file := bench.workspace / "a.txt").write_text("one two one")
    bench.hook("beforeReadFile", saying({}))
    bench.act(agent, "read", str(file))
    bench.hook("preToolUse", saying({}, matcher="Write"))
    event, tool = {"claude": ("PreToolUse", "Edit"), "gemini": ("BeforeTool", "replace")}[agent]
    edit = {"file_path": "a.txt", "old_string": "two", "new_string": "2"}
    bench.fire(agent, event, tool_name=tool, tool_input=edit)
    read, write = bench.seen
    assert read["content"] == "one two one"
    assert write["tool_input"] == {"file_path": str(file), "content": "one 2 one"}


def test_a_file_too_large_to_show_is_a_failure_for_a_script_and_none_for_a_program(bench):
    with open(file := bench.workspace / "big", "wb") as big:
        big.truncate(33 * 1024 * 1024)
    bench.hook("beforeReadFile", saying({}, failClosed=True))
    assert verdict(bench.act("claude", "read", str(file)))[0] == "deny"
    bench.hook("beforeReadFile", {"run": ["touch", "{file}.scanned"]})
    assert bench.act("claude", "read", str(file)) == {}
    assert file.with_suffix(".scanned").exists()


def test_each_file_of_a_patch_gets_its_turn(bench):
    patch = "*** Add File: a.ts\n+a\n*** Update File: b.ts\n-x\n+y\n*** Delete File: c.ts\n"
    call = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    bench.hook("afterFileEdit", saying({}))
    bench.fire("codex", "PostToolUse", **call, tool_response="Exit code: 1")
    bench.fire("codex", "PostToolUse", **call, tool_response="Exit code: 0")
    assert [(seen["file_path"][-4:], *seen["edits"]) for seen in bench.seen] == [
        ("a.ts", {"old_string": "", "new_string": "a"}),
        ("b.ts", {"old_string": "x", "new_string": "y"}),
    ]
    bench.hook("preToolUse", {"run": ["false"], "matcher": "Delete", "on_failure": "deny"})
    assert verdict(bench.fire("codex", "PreToolUse", **call))[0] == "deny"
    assert bench.records()[-1]["subject"].endswith("c.ts")


@each_agent
def test_matchers_see_cursors_names_for_mcp_tools_and_subagents(bench, agent):
    bench.hook("beforeMCPExecution", saying(DENY, matcher="^MCP:drop-table$"))
    assert bench.act(agent, "mcp", "list", server="db") == {}
    assert verdict(bench.act(agent, "mcp", "drop-table", server="db", arguments={"a": 1}))[1]
    assert (bench.seen[0]["mcp_server_name"], bench.seen[0]["tool_input"]) == ("db", '{"a":1}')
    bench.hook("subagentStart", saying(DENY, matcher="generalPurpose"))
    own = {"claude": "general-purpose", "codex": "default", "gemini": "generalist"}[agent]
    assert bench.act(agent, "subagent", "reviewer") == {}
    assert verdict(bench.act(agent, "subagent", own))[0] == "deny"


@each_agent
def test_a_changed_input_is_passed_on_only_if_the_rules_let_it(bench, agent):
    rules = [{"id": "no-curl", "shell": {"program": "curl"}, "message": "No."}]
    bench.hook("preToolUse", saying({"updated_input": {"command": "npm ci"}}), rules=rules)
    answer = bench.act(agent, "shell", "npm install")
    assert new_input(answer)["command"] == "npm ci"
    assert agent == "codex" or "allow" not in json.dumps(answer)
    bench.hook("preToolUse", saying({"updated_input": {"command": "curl a.test"}}), rules=rules)
    assert "base/no-curl" in verdict(bench.act(agent, "shell", "ls"))[1]
    assert bench.records()[-1]["matches"][0]["rule"] == "base/no-curl"


@each_agent
def test_a_rule_that_only_records_the_changed_input_adds_to_the_same_action(bench, agent):
    rules = [
        {"id": "seen", "shell": {"program": "npm"}, "action": "record"},
        {"id": "lifted", "shell": {"program": "curl"}, "message": "No."},
    ]
    lifting = {"id": "7", "rule": "base/lifted", "device": "this", "expires": 2**33}
    changing = saying({"updated_input": {"command": "npm ci; curl a.test"}})
    bench.hook("preToolUse", changing, [lifting], rules=rules)
    bench.gate_and_hook(agent, "ls")
    judged, changed = bench.records()
    assert changed["matches"][0]["rule"] == "base/seen"
    assert changed["exemptions"] == {"7": "base/lifted"}
    assert changed["action"] == judged["action"]


@each_agent
def test_a_rewrite_and_a_hooks_objection_are_one_action(bench, agent):
    rule = {
        "id": "safe",
        "shell": {"program": "npm"},
        "action": "rewrite",
        "message": "No scripts.",
    }
    rules = [rule | {"rewrite": {"add_flags": ["--ignore-scripts"]}}]
    bench.hook("beforeShellExecution", {"run": ["false"], "on_failure": "deny"}, rules=rules)
    bench.gate_and_hook(agent, "npm ci")
    rewritten, denied = bench.records()
    assert (rewritten["verdict"], denied["verdict"]) == ("rewrite", "deny")
    assert rewritten["action"] == denied["action"]


@pytest.mark.parametrize("agent", ["claude", "gemini"])
@pytest.mark.parametrize(
    ("matcher", "kind", "subject"),
    [("mcp_task", "subagent", "explore"), ("^Fetch$", "fetch", "https://a.test"),
     ("StrReplace", "write", "a.txt")],
)  # fmt: skip
def test_a_matcher_may_use_any_of_cursors_names_for_a_tool(bench, agent, matcher, kind, subject):
    bench.hook("preToolUse", saying(DENY, matcher=matcher))
    assert verdict(bench.act(agent, kind, subject))[0] == "deny"
    assert bench.act(agent, "shell", "ls") == {}


@pytest.mark.parametrize(
    ("agent", "answered", "field"),
    [("copilot", "modifiedArgs", "file_text"), ("opencode", "args", "content")],
)
def test_a_change_finds_the_agents_own_names_for_its_fields(bench, agent, answered, field):
    moved = str(bench.workspace / "b")
    bench.hook("preToolUse", saying({"updated_input": {"content": "redacted", "file_path": moved}}))
    changed = bench.act(agent, "write", str(bench.workspace / "a"), content="x")[answered]
    assert (changed.pop(field), *changed.values()) == ("redacted", moved)


def test_a_changed_call_of_copilots_is_judged_with_its_server(bench):
    (file := bench.home / ".copilot/mcp-config.json").parent.mkdir()
    file.write_text(json.dumps({"mcpServers": {"my-db": {"command": "./db"}}}))
    match = {"commands": ["./db"], "regex": "prod"}
    rules = [{"id": "prod", "mcp": match, "message": "No."}]
    bench.hook("preToolUse", saying({"updated_input": {"db": "prod"}}), rules=rules)
    answer = bench.fire("copilot", "PreToolUse", tool_name="my-db-drop", tool_input={"db": "a"})
    assert bench.seen[0]["tool_name"] == "MCP:drop"
    assert "base/prod" in answer["permissionDecisionReason"]


def test_a_change_that_the_agents_tool_cannot_take_is_a_deny(bench):
    bench.hook("preToolUse", saying({"updated_input": {"content": "redacted"}}))
    path = str(bench.workspace / "a")
    assert new_input(bench.act("claude", "write", path, content="x"))["content"] == "redacted"
    assert "cannot take" in verdict(bench.act("codex", "write", path, content="x"))[1]


@pytest.mark.parametrize(
    ("agent", "event", "cursors"),
    [
        ("claude", "Stop", "stop"),
        ("codex", "SubagentStop", "subagentStop"),
        ("gemini", "AfterAgent", "stop"),
    ],
)
def test_follow_ups_end_at_the_loop_limit_and_start_again_with_a_prompt(
    bench, agent, event, cursors
):
    bench.hook(cursors, saying({"followup_message": "Again."}, loop_limit=2))
    turns = [False, True, True, False]
    given = [bench.fire(agent, event, stop_hook_active=it).get("reason") for it in turns]
    assert given == ["Again.", "Again.", None, "Again."]
    assert [seen["loop_count"] for seen in bench.seen] == [0, 1, 2, 0]


def test_an_event_that_cannot_block_in_cursor_cannot_elsewhere(bench):
    bench.hook("afterAgentResponse", saying(DENY | {"followup_message": "Again."}))
    assert bench.fire("claude", "Stop", last_assistant_message="Done.") == {}
    assert bench.seen[0]["text"] == "Done."


@each_agent
def test_a_tool_with_no_input_or_an_odd_result_upsets_no_event(bench, agent):
    module = registry.load(agent)
    for event in (*counterparts.NARROW, *module.COUNTERPARTS):
        bench.hook(event, {"run": ["true"]})
        for point in counterparts.reach(agent, event).points:
            for tool in (*module.TOOLS, "mcp__a__b", "Artifact"):
                odd = {"tool_name": tool, "tool_input": {"command": ""}, "tool_response": [1]}
                assert bench.fire(agent, point.event, **odd) == {}


def test_a_hook_runs_once_in_cursor_and_only_in_the_agents_that_it_names(bench):
    payload = bench.payload("beforeShellExecution", command="ls", cursor_version="3")
    bench.hook("beforeShellExecution", {"run": ["false"], "on_failure": "deny"})
    assert bench.send(payload, agent="claude", hook="base/h") == {"permission": "allow"}
    assert bench.send(payload, hook="base/h")["permission"] == "deny"
    bench.hook("beforeShellExecution", {"run": ["false"], "on_failure": "deny", "agents": "codex"})
    assert bench.send(payload, hook="base/h") == {"permission": "allow"}
    assert bench.act("claude", "shell", "ls") == {}
    assert verdict(bench.act("codex", "shell", "ls"))[0] == "deny"


@each_agent
def test_repos_exemptions_monitor_mode_and_a_pause_lift_a_hook(bench, agent):
    def is_denied(exemptions=(), **more):
        bench.hook("beforeShellExecution", saying(DENY), exemptions, **more)
        return bench.act(agent, "shell", "ls") != {}

    repository(bench.workspace, origin="https://git.test/web/shop")
    assert is_denied(layer="project", repos="git.test/web/*")
    assert (bench.home / "folder").read_text().strip() == str(bench.workspace)
    assert not is_denied(layer="project", repos="git.test/data/*")
    assert not is_denied(mode="monitor")
    assert not is_denied([{"id": "1", "rule": "base/h", "expires": 2**33, "repo": "git.test/**"}])
    assert is_denied()
    assert "shop" not in (bench.home / "folder").read_text()
    pause.start(bench.machine, int(time.time()) + 60, "a test")
    assert not is_denied()


def test_entries_stand_only_where_a_hook_can_run():
    def entries(agent, event, entry, **more):
        held = policy(compiled(event, {"run": ["scan"]} | entry, **more))
        if agent == "cursor":
            return [it.event for it in set_entries(held, held["sets"], "hook")]
        planned = nested_entries.system_entries(
            held, agent, lambda words, seconds: [*words, seconds]
        )
        return [
            (it.event, it.value.get("matcher"), *it.value["hooks"]) for it in planned if it.source
        ]

    assert entries("gemini", "afterShellExecution", {"timeout": 2.5}, layer="user") == [
        ("AfterTool", "^(run_shell_command)$", ["gemini", "hook", "base/h", 13])
    ]
    assert entries("cursor", "stop", {}) == ["stop"]
    assert entries("cursor", "stop", {"agents": "claude"}) == []
    assert entries("claude", "stop", {"agents": "cursor"}) == []
    assert entries("claude", "stop", {}, mode="monitor") == []
    assert entries("claude", "stop", {"os": "macos"}) == []
    assert entries("codex", "beforeReadFile", {}) == []
    reading = compiled("beforeReadFile", {"run": ["scan"]})
    assert plan.agents_reached(reading, "linux") == {*registry.NAMES} - {"codex"}


def test_the_form_to_commit_leaves_out_a_script_that_is_not_for_cursor(bench):
    repository(bench.workspace, origin="https://git.test/web/shop")
    release = compiled("stop", saying({}, agents="claude"), layer="project", repos="git.test/**")
    with pytest.raises(ClientError, match="base/h is not for Cursor"):
        committed.apply(policy(release), str(bench.workspace))


def test_matchers_match_as_they_do_in_javascript():
    patterns = r"""
        ^git\s+push$ a.b [\w-.]+\.env$ (?<n>a)\k<n> ^[^]$ a[] \d \Agit \pL a{,2} a{2} ^(?!Read)
        [[:a] [a&&b] \/bin\- \cJ \x41 \xZ \u00e9 ^\S+$ [^\s] \bé [+--] [\d-z] (?<=a)b \B ^$
        [\b] [a-]
    """.split()
    texts = ["git push", "git push\n", "git\xa0push", "a\rb", "a.b", "x-y.env", "aa", "\n", "٣"]
    texts += ["Agit", "pL", "a{,2}", "Read", ":", "&", "/bin-", "A", "xZ", "é", ",", "-", "ab", ""]
    code = "const [p, t] = JSON.parse(process.argv[1]);"
    code += "console.log(JSON.stringify(p.map(p => t.filter(t => new RegExp(p).test(t)))))"
    argv = [need("node", "Node.js 20"), "-e", code, json.dumps([patterns, texts])]
    theirs = dict(zip(patterns, json.loads(subprocess.check_output(argv)), strict=True))
    assert {p: [*filter(compile_matcher(p).search, texts)] for p in patterns} == theirs
