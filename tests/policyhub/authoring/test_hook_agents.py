"""`agents` on a hook: what it compiles to, and what the lint says of who does not get it."""

import pytest
from click.testing import CliRunner

from agentclient import features
from agentclient.agents import registry
from policyhub import authoring
from policyhub.cli.policy_check import check as check_command

HEAD = "schema: 1\nname: base\nlayer: enterprise\n"

ONLY_CURSOR = [f"not-reached {title.split()[0]}" for title in registry.titles().values()][1:]


def source(entry, event="beforeShellExecution"):
    return f"{HEAD}hooks: {{{event}: [{{{entry}}}]}}\n"


def check(*hook):
    return authoring.check(source(*hook))


def test_a_hook_without_agents_compiles_as_it_always_did():
    release = check("run: [scan]").release
    assert release["requires"] == ["hook:run"]
    assert release["hooks"]["beforeShellExecution"] == [
        {
            "id": "base/beforeShellExecution.scan",
            "kind": "run",
            "os": [],
            "options": {},
            "run": ["scan"],
            "on_failure": "record",
            "if_missing": "record",
        }
    ]
    assert check("run: [scan], agents: cursor").release == release


@pytest.mark.parametrize("name", ["all", *registry.NAMES[1:]])
def test_a_client_that_would_ignore_agents_is_made_to_refuse_the_release(name):
    requires = check(f"run: [scan], agents: [{name}, cursor]").release["requires"]
    assert f"hook:agents:{name}" in requires and features.missing(requires) == []


@pytest.mark.parametrize("entry", ["run: [scan]", "command: scan"])
def test_the_lint_names_who_is_left_out_by_default_and_strict_still_passes(tmp_path, entry):
    (file := tmp_path / "base.yaml").write_text(source(entry))
    result = CliRunner().invoke(check_command, ["--strict", str(file)])
    assert result.exit_code == 0
    *others, last = [*registry.titles().values()][1:]
    assert f"It is off in {', '.join(others)} and {last}." in result.output
    assert [note["code"] for note in check(entry).as_json()["notes"]] == ["cursor-only"]
    assert check(f"{entry}, agents: cursor").messages == []


@pytest.mark.parametrize(
    ("event", "more", "said"),
    [
        ("beforeShellExecution", "", []),
        ("afterFileEdit", "", []),
        ("afterTabFileEdit", "", ONLY_CURSOR),
        ("beforeReadFile", "", ["not-reached Codex"]),
        ("postToolUseFailure", "", ["not-reached Codex"]),
        ("preCompact", "", ["not-reached Gemini"]),
        ("subagentStop", "", ["not-reached Gemini", "not-reached OpenCode"]),
        (
            "preToolUse",
            "matcher: '^(Delete)$'",
            ["not-reached Claude", "not-reached Gemini", "not-reached Copilot"],
        ),
        ("preToolUse", "matcher: 'Shell|Fetch'", ["partly-reached Codex"]),
        ("preToolUse", "matcher: '^Read.*$|WebSearch'", ["not-reached Codex"]),
        (
            "stop",
            "matcher: '(?<!a+)Stop'",
            ONLY_CURSOR,
        ),
        ("beforeShellExecution", "on_failure: ask", ["ask-denies Codex"]),
    ],
)
def test_the_lint_names_each_agent_that_lacks_a_counterpart(event, more, said):
    report = check(f"run: [scan], agents: all, {more}", event)
    assert report.ok
    first_words = [it.message.removeprefix("In ").split()[0] for it in report.messages]
    assert [
        f"{it.code} {word}" for it, word in zip(report.messages, first_words, strict=True)
    ] == said


@pytest.mark.parametrize("name", ["run_shell_command", "apply_patch", "Bash"])
def test_another_agents_name_for_a_tool_is_said_to_match_nothing(name):
    [warning] = check(f"run: [scan], agents: all, matcher: {name}", "preToolUse").warnings
    assert warning.code == "matcher-never-matches"


def test_publishing_gives_the_notes_too(api, db):
    files = [{"text": source("run: [scan]")}]
    [outcome] = api("author").post("/api/v1/publish/", {"files": files}, format="json").json()
    assert "Only Cursor gets this hook" in outcome["notes"][0]


def test_an_event_newer_than_the_client_reaches_only_cursor():
    report = authoring.check(source("run: [scan], agents: all", "newer"), extra_events=["newer"])
    assert [it.code for it in report.problems] == ["not-reached"] * len(ONLY_CURSOR)


@pytest.mark.parametrize(
    "entry", ["command: scan, agents: all", "run: [scan], agents: [claud]", "run: [a], agents: []"]
)
def test_agents_that_cannot_be_meant_are_an_error(entry):
    [error] = check(entry).errors
    assert ".agents" in error.field
