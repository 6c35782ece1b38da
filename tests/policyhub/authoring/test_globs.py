import json

import pytest

from policyhub import authoring
from policyhub.authoring import braces
from tests.support.policy import ScratchDevice

HEAD = "schema: 1\nname: base\nlayer: enterprise\n"


def rule(fields):
    return f"rules:\n  - {{id: a, {fields}}}\n"


def codes(text, **options):
    return [(it.severity, it.code) for it in authoring.check(HEAD + text, **options).problems]


@pytest.mark.parametrize(
    ("glob", "expanded"),
    [
        ("*.{ts,tsx}", ["*.ts", "*.tsx"]),
        ("{a,b}/{c,d}", ["a/c", "a/d", "b/c", "b/d"]),
        ("{a,b{1,2}}x", ["ax", "b1x", "b2x"]),
        (".env{,.local}", [".env", ".env.local"]),
        ("!{a,b}", ["!a", "!b"]),
        ("{a,}", ["a"]),
        ("{,}", ["{,}"]),
        ("{{name}}/{a,b}", ["{{name}}/a", "{{name}}/b"]),
        ("[{]a,b}", ["[{]a,b}"]),
        ("{a,[,}]}", ["a", "[,}]"]),
        ("{a,b", ["{a,b"]),
        ("C:\\{a,b}", ["C:\\a", "C:\\b"]),
    ],
)
def test_braces_stand_for_their_alternatives(glob, expanded):
    assert braces.expand(glob) == expanded


def test_a_list_of_globs_is_split_only_outside_braces():
    typed = "*.{ts,tsx}, docs/**,, {a,{b,c}}/[,;]x , {open, last"
    globs = ["*.{ts,tsx}", "docs/**", "{a,{b,c}}/[,;]x", "{open", "last"]
    assert authoring.split_globs(typed) == globs


def test_braces_compile_to_the_globs_written_out_in_every_place():
    text = HEAD + (
        "rules: [{id: a, file: {paths: GLOBS}, unless: {paths: GLOBS, access: read}}]\n"
        "context: [{at: read, paths: GLOBS, text: '{a,b}'}]\n"
        "hooks: {afterFileEdit: [{run: [fmt, '{file}'], paths: GLOBS}]}\n"
        "supervise: {signals: drift, areas: {web: GLOBS}}\n"
        "packs: [{name: filesystem, scratch: GLOBS}, {name: git, protected: GLOBS}]\n"
    )
    short, long = (
        authoring.check(text.replace("GLOBS", globs)) for globs in ("'x/{a,b}'", "[x/a, x/b]")
    )
    assert short.problems == []
    assert authoring.canonical(short.release) == authoring.canonical(long.release)


def test_the_gate_and_the_examples_hold_a_rule_with_braces(tmp_path):
    fields = "file: {paths: '*.{pem,key}'}, examples: {match: {read: a.key}, pass: {read: a.txt}}"
    device = ScratchDevice(tmp_path).enforce(authoring.check(HEAD + rule(fields)).release)
    answers = [device.tool("Read", file_path=name)["permission"] for name in ("a.key", "a.txt")]
    assert answers == ["deny", "allow"]


@pytest.mark.parametrize(
    "globs",
    [["{a,b}" * 9], ["{a," * 5000 + "}" * 5000], ["{a,b}" * 8 + "x" * 500] * 20],
    ids=["wide", "deep", "many"],
)
def test_braces_past_a_limit_are_refused(globs):
    text = rule(f"file: {{paths: {json.dumps(globs)}}}, examples: {{pass: ls}}")
    assert set(codes(text)) == {("error", "limit")}


@pytest.mark.parametrize(
    "text",
    [
        *(
            rule(f"file: {{paths: '{glob}'}}")
            for glob in (
                "$HOME/.ssh",
                "%APPDATA%/x",
                "${workspaceFolder}/a",
                "^a.pem",
                "*.ts, *.js",
                "*.{ts, tsx}",
                "*.{ts}",
                "*.{ts,tsx",
                "log{1..3}",
                "*.(ts|js)",
                "secrets\\*.pem",
                "../other/**",
                "!*.md",
                "[[:digit:]].log",
            )
        ),
        rule('file: {paths: "C:\\temp"}'),
        rule("shell: {program: 'rm|del'}"),
        rule("shell: {program: '{rm,del}'}"),
        rule("shell: {program: git, args: '{push,pull}'}"),
        rule("shell: {program: git, args: 'push|pull'}"),
        rule("shell: {program: aws, args: s3 rm}"),
        rule("shell: {program: git, flags: '--force*'}"),
        rule("shell: {program: kubectl, flags: -n prod}"),
        rule("shell: {program: chmod, flags: +x}"),
        rule("shell: {env: $TOKEN}"),
        rule("shell: {program: git, args: push}, unless: {program: [git, hg]}"),
        rule("file: {paths: a, access: write}, unless: {paths: b, access: read}"),
        rule("network: {hosts: .example.com}"),
        rule("network: {hosts: '*.{a,b}.com'}"),
        rule("mcp: {tools: 'delete_.*'}"),
        rule("mcp: {tools: mcp__db__drop}"),
        rule("mcp: {urls: 'https://a.example.com', commands: 'npx *'}"),
        rule("tool: {names: '!Read'}"),
        rule("text: {regex: /secret/i}"),
        "rules:\n- id: a\n  text:\n    regex: |\n      secret\n",
        "repos: '*shop*'",
        "repos: 'git.example.com/{a,b}/*'",
        "context: {at: subagent, types: 'a, b', text: x}",
        "packs: {name: filesystem, scratch: $TMPDIR}",
    ],
)
def test_what_can_never_match_is_a_warning(text):
    assert codes(text) == [("warning", "never-matches")]


@pytest.mark.parametrize(
    "text",
    [
        rule("file: {paths: ['{{name}}/**', 'routes/$id.tsx', '$RECYCLE.BIN', 'C:\\x', '!a']}"),
        rule("file: {paths: ['Smith, John/**', 'app/(shop)/**']}"),
        "os: windows\n" + rule("file: {paths: '~\\AppData\\**'}"),
        rule("shell: {program: [psql, '[!a]x'], args: ['*DROP TABLE*', [a, b]], env: 'A=b,c'}"),
        rule("shell: {program: git, flags: ['--to=a b*']}, unless: {program: git, args: log}"),
        rule("file: {paths: '*.pem'}, unless: {paths: ['*.pem', '!site.pem']}"),
        rule("session: {models: 'gpt-4.*', email_domains: '@example.com'}"),
        rule("text: {regex: /etc/passwd}"),
        "repos: ['**', '**/shop']",
    ],
)
def test_odd_globs_that_do_match_pass(text):
    assert codes(text) == []


def test_a_group_is_held_against_the_servers_where_there_is_one():
    text = HEAD + "groups: [Web, data]\nexcept_groups: [nobody]\n"
    report = authoring.check(text, groups=["web", "data"])
    assert [(it.code, it.field, it.fix) for it in report.warnings] == [
        ("unknown-group", "groups[0]", 'Did you mean "web"?'),
        ("unknown-group", "except_groups[0]", "Create it, or correct the name."),
    ]
    assert authoring.check(text).problems == []
    assert report.release == authoring.check(text).release
