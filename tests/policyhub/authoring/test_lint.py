import json

import jsonschema
import pytest
import yaml

from policyhub import authoring
from policyhub.authoring.format import json_schema
from tests.support.processes import BIN, run
from tests.support.programs import CHECKOUT

HEAD = "schema: 1\nname: base\nlayer: enterprise\ncontact: help\n"
TEMPLATES = sorted((CHECKOUT / "policyhub/authoring/templates").glob("*.yaml"))


def hook(event, entry):
    return f"hooks:\n  {event}: [{{{entry}}}]"


def rule(fields):
    return f"rules:\n  - {{id: a, message: m, {fields}}}"


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        (hook("afterFileEdt", "command: x"), "unknown-event", "afterFileEdit"),
        (hook("PreToolUse", "command: x"), "unknown-event", "preToolUse"),
        (hook("preToolUse", "command: x, matcher: Bash"), "matcher-never-matches", "Shell"),
        (
            hook("beforeShellExecution", "command: x, matcher: Bash"),
            "matcher-never-matches",
            "command",
        ),
        *(
            (hook("beforeShellExecution", f"command: x, matcher: '{bad}'"), "invalid-matcher", "")
            for bad in ("(?i)x", "(?P<n>x)", "a++", "*.env", "(")
        ),
        (hook("stop", "command: x, timeout: 15000"), "timeout-unit", "seconds"),
        (hook("preToolUse", "run: [x], on_failure: ask"), "ask-ignored", ""),
        (hook("afterFileEdit", "run: [x], on_failure: deny"), "cannot-block", ""),
        (hook("stop", "script: gone.sh"), "missing-script", "gone.sh"),
        (
            hook("stop", "script: a.sh, os: windows") + "\nscripts: {a.sh: '#!/bin/sh'}",
            "wrong-os",
            "windows",
        ),
        (hook("stop", "command: 'C:\\x.exe', os: macos"), "wrong-os", ""),
        (rule("shell: {program: a}, examples: {match: [b]}"), "example-failed", ""),
        (rule("shell: {program: a}, examples: {pass: [a]}"), "example-failed", ""),
        (rule("text: {regex: '(?=a)'}"), "invalid-regex", ""),
        (rule("text: {regex: '\\pL{900}'}"), "regex-too-large", ""),
        (rule("mcp: {}, unless: [{servers: docs}]"), "mcp-name-only", ""),
        (rule("shell: {programm: a}"), "unknown-key", "program"),
        ("\npacks: [gti]", "unknown-pack", ""),
        ("\npacks: [git, git]", "duplicate-id", "twice"),
        ("\npacks: [{name: git, protect: [main]}]", "unknown-key", "protected"),
        ("\npacks: [{name: git, skip: [nothing]}]", "unknown-rule", "nothing"),
        ("\ngroups: []", "empty-selector", "everywhere"),
        ("groups: [web]\nexcept_groups: [web]", "never-applies", "web"),
        ("\nrepos: ['git@example.com:a/b.git']", "never-matches", "example.com/a/b"),
        ("\nrepos: [shop]", "never-matches", "**/shop"),
        ("\nsupervise: {signals: [loops], follow_up: true}", "no-effect", "drift"),
        (
            "context: [{id: a, at: start, text: x},\n  {id: a, at: stop, text: y}]",
            "duplicate-id",
            "5",
        ),
        ('\ncontext: [{at: start, text: "a\\u202eb"}]', "invalid-value", "U+202E"),
        ("\ncontext: [{at: start, text: x, paths: [a]}]", "no-effect", "at: read"),
        pytest.param(
            f"\ncontext: [{{at: start, text: {'x' * 8193}}}]", "limit", "8 KiB", id="long"
        ),
        (rule("shell: {program: /bin/rm}"), "never-matches", "base name"),
        (rule("shell: {program: git push}"), "never-matches", "program: git"),
        (rule("shell: {program: git, args: [--force]}"), "never-matches", "flags"),
        (rule("shell: {program: a}, action: rewrite"), "missing-key", "add_flags"),
        (rule("shell: {program: a}, rewrite: {add_flags: [-b]}"), "no-effect", "action: rewrite"),
        (rule("tool: {names: a}, action: rewrite"), "invalid-value", "Only a shell rule"),
        (rule("network: {}"), "matches-everything", "network"),
        (rule('text: {regex: "\\bkey"}'), "never-matches", "backspace"),
        (rule("text: {regex: /key/i}"), "never-matches", "(?i)"),
        (rule("text: {regex: 'key|'}"), "matches-everything", "stray"),
        (hook("workspaceOpen", "command: x"), "new-event", "sessionStart"),
        (hook("stop", "command: x, paths: [a]"), "no-effect", "only goes with run"),
        (hook("stop", "prompt: x"), "invalid-value", "type: prompt"),
        (hook("stop", "run: [npm test]"), "never-runs", "[npm, test]"),
        (hook("stop", "run: [a, '|', b]"), "no-shell", "plain argument"),
        (hook("stop", "run: [a, '{file}']"), "never-runs", "has no file"),
        (hook("stop", "command: x") + "\nrepos: [a.example/b]", "not-limited-to-repos", "project"),
        (hook("stop", "command: x, os: macos") + "\nos: [linux]", "never-runs", "never written"),
        (hook("afterFileEdit", "command: x, failClosed: true"), "cannot-block", "failClosed"),
        (hook("afterFileEdit", "command: x, loop_limit: 2"), "no-effect", "loop_limit"),
        (hook("afterFileEdit", "command: x, matcher: ts$"), "matcher-never-matches", "only sees"),
        (hook("preToolUse", "command: x, matcher: src/"), "matcher-never-matches", "path"),
        (
            hook("beforeMCPExecution", "command: x, matcher: mcp__a"),
            "matcher-never-matches",
            "MCP:",
        ),
    ],
)
def test_a_silent_failure_is_named_with_its_line_and_a_fix(text, code, said):
    problems = authoring.check(HEAD + text).problems
    problem = next((one for one in problems if one.code == code), None)
    assert problem, problems
    assert problem.line == 6 and problem.fix and said in str(problem)


@pytest.mark.parametrize("file", TEMPLATES, ids=lambda file: file.stem)
def test_a_template_is_clean_and_fits_the_json_schema(file):
    assert authoring.check(file.read_bytes()).problems == []
    jsonschema.validate(yaml.safe_load(file.read_text()), json_schema())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_gives_the_same_release(encoding):
    text = TEMPLATES[0].read_text()
    assert (
        authoring.check(text.replace("\n", "\r\n").encode(encoding)).release
        == authoring.check(text).release
    )


def test_the_command_prints_grades_and_exits_1_on_errors(tmp_path):
    file = tmp_path / "set.yaml"
    file.write_text(HEAD + rule("session: {models: x}"))
    assert "best-effort" in run([BIN / "policyhub", "policy", "check", file]).stdout
    file.write_text(HEAD + "rules: [")
    done = run([BIN / "policyhub", "policy", "check", file, "--json"], check=False)
    assert (done.returncode, json.loads(done.stdout)["problems"][0]["severity"]) == (1, "error")


def test_import_embeds_the_scripts_beside_a_hooks_file(tmp_path):
    def imported(hooks, *options):
        (tmp_path / "hooks.json").write_text(
            json.dumps({"version": 1, "hooks": hooks}, indent=1), "utf-16"
        )
        argv = [BIN / "policyhub", "policy", "import", tmp_path / "hooks.json", "--name", "ours"]
        return run([*argv, *options], check=False)

    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks/audit.sh").write_text("#!/bin/sh\necho '{}'\n")
    entries = [{"command": "bash ./hooks/audit.sh -v", "timeout": 5}, {"command": "/opt/scan"}]
    release = authoring.check(imported({"stop": entries}).stdout).release
    assert release["scripts"] == {"audit.sh": "#!/bin/sh\necho '{}'\n"}
    first, second = release["hooks"]["stop"]
    assert (first["interpreter"], first["args"], second["options"]["command"]) == (
        ["bash"],
        ["-v"],
        "/opt/scan",
    )
    refused = imported({"Stop": entries})
    assert (refused.returncode, refused.stdout) == (
        1,
        "",
    ) and "line 4, hooks.Stop" in refused.stderr
    assert authoring.check(imported({"Stop": entries}, "--repair").stdout).release == release
