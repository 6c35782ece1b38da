"""Reading, linting and grading a set's agent settings, MCP servers, skills and instructions."""

import json

import jsonschema
import pytest
import yaml

from agentclient.agents import registry
from policyhub import authoring
from policyhub.authoring.format import json_schema

HEAD = "schema: 1\nname: base\nlayer: enterprise\ncontact: help\n"
SKILL = "---\nname: notes\ndescription: Writes release notes.\n---\nBe brief.\n"
EVERYTHING = f"""\
agent_settings:
  bypass_permissions: false
  only_listed_mcp_servers: true
  claude_organization: 3F2B8C1E-5D4A-4B6F-9C7E-1A2B3C4D5E6F
  codex_workspaces: [ID]
mcp_servers:
  tickets: {{url: https://mcp.example.com/tickets}}
  docs: {{command: docs-mcp}}
skills:
  notes: {{SKILL.md: {json.dumps(SKILL)}, scripts/__init__.py: ""}}
context:
  - {{at: always, text: Use the company's package registry.}}
"""
TOKEN = "ghp_" + "a1B2" * 9
RANDOM = "q7Zr" * 6


def server(name="a", **fields):
    return {"mcp_servers": {name: fields}}


def launch(*words):
    return server(command=words[0], args=list(words[1:]))


def skill(*names, name="notes", text=SKILL):
    return {"skills": {name: {"SKILL.md": text, **dict.fromkeys(names, "x")}}}


def always(text="Be brief.", **more):
    return {"context": [{"at": "always", "text": text, **more}]}


def check(fields):
    return authoring.check(json.dumps(yaml.safe_load(HEAD) | fields))


def test_every_field_compiles_and_fits_the_schema():
    report = authoring.check(HEAD + EVERYTHING)
    assert report.messages == []
    release = report.release
    assert release["agent_settings"]["claude_organization"].startswith("3f2b8c1e-")
    assert release["mcp_servers"]["docs"] == {"command": "docs-mcp", "args": []}
    assert release["skills"] == {"notes": {"SKILL.md": SKILL, "scripts/__init__.py": ""}}
    assert {"context:always", "mcp_servers", "skills"} < set(release["requires"])
    validator = jsonschema.Draft202012Validator(json_schema())
    assert validator.is_valid(yaml.safe_load(HEAD + EVERYTHING))
    assert not validator.is_valid(yaml.safe_load(HEAD) | server(url="https://a", command="b"))


@pytest.mark.parametrize(
    "text",
    [
        "agent_settings:\nmcp_servers:\nskills: {}",
        "agent_settings: {bypass_permissions: true, only_listed_mcp_servers: no}",
        "agent_settings: {codex_workspaces: []}",
    ],
)
def test_fields_with_no_effect_leave_the_bytes_as_they_were(text):
    with_them, without = (authoring.check(HEAD + it).release for it in (text, ""))
    assert authoring.canonical(with_them) == authoring.canonical(without)


UNSAFE_PATHS = [
    *("../x", "a/../../x", "/etc/x", "~/x", "a\\b", "C:x", "a:b", "a//b", "./a", "a/", "", "a?"),
    *("NUL", "a/com1.txt", "aux .md", "a.", "a /b", "a\nb", "a\u202eb", "a\u3164", "x" * 151),
    *(".git/config", "SCRIPT~1/a"),
]
BAD_URLS = [
    *("ftp://a/b", "mcp.example.com", "file:///x", "https://", "https://a:x/", "https://[a/"),
    *("https://me@a/", "https://*.example.com/", "https://a/b c", "https://\u0430pple.com/"),
]
PARTS = [{"agent_settings": {"bypass_permissions": False}}, launch("a"), skill(), always()]
ERRORS = [
    *(
        (part | {key: ["a.example/b"]}, "no-effect", key)
        for part in PARTS
        for key in ("repos", "except_repos")
    ),
    *((skill(path), "invalid-value", "within the skill's folder") for path in UNSAFE_PATHS),
    *(
        (skill(*two), "duplicate-id", "one name")
        for two in (("a", "A"), ("a", "a/b"), ("a/b", "a"), ("a/b", "A/c"), ("\u00e9", "e\u0301"))
    ),
    *((skill(name=name), "invalid-value", "safe name") for name in ("..", "a/b", "con", "-a", "")),
    ({"skills": skill()["skills"] | skill(name="Notes")["skills"]}, "duplicate-id", "in case"),
    ({"skills": {"a": {"skill.md": SKILL}}}, "missing-key", "Rename skill.md"),
    ({"skills": {"a": None}}, "missing-key", "SKILL.md"),
    ({"skills": {"a": "Be brief."}}, "invalid-value", "a map"),
    (skill(text=SKILL + "x" * 256 * 1024), "limit", "256 KiB"),
    (skill(*map(str, range(100))), "limit", "100 files"),
    ({"skills": {f"a{n}": {"SKILL.md": "x" * 250_000} for n in range(5)}}, "limit", "1 MB"),
    *(
        (server(name, command="a"), "invalid-value", "tool's name")
        for name in ("a b", "a.b", "a__b", "__proto__", 'a"', "a" * 41)
    ),
    ({"mcp_servers": {"a-b": {"command": "a"}, "A_b": {"command": "a"}}}, "duplicate-id", ""),
    (server(url="https://a/", command="b"), "invalid-value", "Exactly one"),
    (server(), "invalid-value", "Exactly one"),
    (server(url="https://a/", args=["b"]), "no-effect", "args"),
    *((server(url=url), "invalid-value", "address") for url in BAD_URLS),
    (server(command="npx -y a"), "never-runs", "under args"),
    (server(command="https://a/"), "never-runs", "as url"),
    (launch("a", "\x1b[2K"), "invalid-value", "U+001B"),
    (launch("a", *["b"] * 101), "limit", "100 arguments"),
    (server(url="https://a/?x={file:~/notes}"), "placeholder", "OpenCode"),
    (server(command="a", env={"A": "b"}), "unknown-key", "no variables"),
    (server(url="https://a/", headers={}), "unknown-key", "no headers"),
    (server(url="https://a/", type="http"), "unknown-key", "Remove it"),
    ({"mcpServers": {}}, "unknown-key", "mcp_servers"),
    ({"bypass_permissions": False}, "unknown-key", "under agent_settings"),
    ({"agent_settings": {"claude_organization": "acme"}}, "invalid-value", "UUID"),
    *((always(**{key: "a"}), "no-effect", "at always") for key in ("when", "paths", "types")),
]
UNPINNED = [
    *("npx -y a", "npx a@latest", "npx @b/a@^1.2.3", "npx a@1", "bunx a", "pnpm dlx a", "uvx a"),
    *("uvx --from a>=1 a", "pipx run a", "cmd /c npx a", "C:\\node\\npx.cmd a", "npx github:a/b"),
    *("uvx --with b a==1.0", "go run a.example/b@latest"),
]
WARNINGS = [
    *((launch(*line.split()), "unpinned", "not pinned") for line in UNPINNED),
    *((launch("a", word), "placeholder", word) for word in ("${HOME}", "$HOME", "{env:HOME}")),
    (launch("./serve"), "relative-path", "open project"),
    (launch("~/serve"), "never-runs", "not expanded"),
    (server(url="http://mcp.example.com/"), "unencrypted", "https"),
    (server(url="https://a/sse"), "never-runs", "SSE"),
    (skill(text="…"), "skill-skipped", "no front matter"),
    (skill(text="---\nname: notes\n---\n"), "skill-skipped", "no description"),
    (skill(text="---\ndescription: a: b\n---\n"), "skill-skipped", "not valid YAML"),
    (skill(name="other"), "skill-skipped", "not its folder's"),
    (skill(name="a_b", text=SKILL.replace("notes\n", "a_b\n")), "skill-skipped", "Agent Skills"),
    (skill(text=SKILL.replace("name:", "allowed-tools: Bash\nname:")), "skill-powers", "asking"),
    (skill(text=SKILL + "\u202e"), "hidden-text", "U+202E"),
    (skill("inner/SKILL.md"), "nested-skill", ""),
    (always("See @~/notes.md"), "placeholder", "include"),
    ({"context": [{"at": at, "text": at * 1000} for at in ("always", "start")]}, "limit", "Cursor"),
    *((part | {"mode": "monitor"}, "no-effect", "monitor mode") for part in PARTS),
    ({"agent_settings": {"bypass_permissions": True}}, "no-effect", "only tighten"),
    ({"agent_settings": {"only_listed_mcp_servers": True}}, "blocks-all", "mcp_servers: {}"),
]


@pytest.mark.parametrize(("fields", "code", "said"), ERRORS)
def test_errors(fields, code, said):
    (error,) = check(fields).errors
    assert error.code == code and said in str(error)


@pytest.mark.parametrize(("fields", "code", "said"), WARNINGS)
def test_warnings(fields, code, said):
    (warning,) = check(fields).problems
    assert (warning.severity, warning.code) == ("warning", code) and said in str(warning)


@pytest.mark.parametrize(
    "fields",
    [
        *(
            launch(*line.split())
            for line in ("npx -y @b/a@1.2.3", "uvx a==1.0", "npx --no-install a")
        ),
        launch("uvx", "--from", "git+https://git.example.com/a@" + "0a" * 20, "a"),
        launch(
            "C:\\Program Files\\a.exe", "--token-file", "/etc/a/token", "--project-key", "PLATFORM"
        ),
        launch("a", "--token", "TICKETS_TOKEN", "--no-token", "verbose", "--auth=oauth-device", ""),
        server("Company_tools-2", url="http://127.0.0.1:8000/mcp?team=platform"),
        skill("scripts/a b.py", "\u00e9.md", ".config", text=SKILL.replace("\n", "\r\n")),
        skill(text=SKILL + "Send `Authorization: Bearer <token>`. Ask @platform."),
        {"agent_settings": {"only_listed_mcp_servers": True}, "mcp_servers": {}},
    ],
)
def test_what_is_sound_passes(fields):
    assert check(fields).problems == []


@pytest.mark.parametrize(
    "fields",
    [
        always(f"Use {TOKEN}."),
        skill(text=f"{SKILL}{TOKEN}"),
        skill(name="examples", text=TOKEN),
        skill(TOKEN),
        skill(f"../{TOKEN}"),
        server(TOKEN, command="a b"),
        server(url=f"https://a/?api_key={RANDOM}"),
        server(url=f"https://a/?x=1&key={RANDOM}"),
        server(url=f"https://a/?x={TOKEN.replace('_', '%5F')}"),
        server(url=f"https://me:{RANDOM}@a/"),
        server(command="a", env={"GITHUB": TOKEN}),
        {"mcp_servers": {"a": f"https://a/?token={RANDOM}"}},
        {"mcp_servers": [f"https://a/?token={RANDOM}"]},
        launch("a", "--password", RANDOM[:8]),
        launch("a", f"--api-key={RANDOM}"),
        launch("a", "--header", f"Authorization: Basic {RANDOM}"),
        launch("a", f"eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}"),
        launch("npx", f"git+https://me:{RANDOM}@a.example/b"),
        {"agent_settings": {"claude_organization": TOKEN}},
        {"agent_settings": {"codex_workspaces": [TOKEN]}},
    ],
)
def test_a_secret_is_an_error_that_does_not_repeat_it(fields):
    report = check(fields)
    assert "secret" in [error.code for error in report.errors]
    assert "a1B2" not in json.dumps(report.as_json()) and "q7Zr" not in str(report.messages)


def test_each_part_is_graded_for_each_agent():
    grades = {(it.rule, it.agent): it for it in authoring.check(HEAD + EVERYTHING).grades}
    assert len(grades) == 8 * len(registry.NAMES)
    cursor = grades["base/agent_settings:bypass_permissions", "cursor"]
    assert cursor.grade == "none" and "dashboard" in cursor.why
    assert grades["base/skills:notes", "claude"].grade == "enforced"
    assert grades["base/context.1", "claude"].grade == "enforced"
    assert "enforced" not in {it.grade for it in check(skill(text="Be brief.")).grades}
    assert {it.grade for it in authoring.check(f"{HEAD}mode: monitor\n{EVERYTHING}").grades} == {
        "none"
    }
