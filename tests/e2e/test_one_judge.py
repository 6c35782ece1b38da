"""The gate, `explain` and Try it give each agent the same answer. Commands are never run.

The gate is a real process. Its payloads are written here, in the shape that the real agents send,
so that they share no code with those that `explain` and Try it make.
"""

import json
import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import pytest

from agentclient.agents import registry
from tests.support.policy import ScratchDevice
from tests.support.quick_hub import QuickHub
from tests.support.quick_laptop import QuickLaptop

AGENTS = (*registry.NAMES, registry.GENERIC)
REMOTE = "git@git.example.com:acme/shop.git"
SETS = [
    """
schema: 1
name: base
layer: enterprise
rules:
  - {id: deploy, shell: {program: deploy}, message: No.}
  - {id: migrate, shell: {program: migrate}, action: ask, message: Sure?}
  - {id: noted, shell: {program: noted}, action: record}
  - {id: lifted, shell: {program: lifted}, message: No.}
  - id: safe
    shell: {program: [tidy, migrate], args: [all]}
    action: rewrite
    rewrite: {add_flags: [--safe]}
    message: Safer.
  - {id: keys, file: {paths: ["**/*.pem"]}, message: No.}
  - {id: payroll, file: {paths: [payroll.csv]}, action: ask, message: Sure?}
  - {id: config, file: {paths: [config/prod/app.yaml], access: delete}, message: No.}
  - {id: vault, file: {paths: ["~/vault/**"]}, message: No.}
  - {id: marker, text: {regex: "MARK-[0-9]+"}, message: No.}
  - {id: paste, network: {via: fetch, hosts: [paste.example.net]}, message: No.}
  - {id: prod, mcp: {regex: '^prod$'}, message: No.}
  - {id: amount, mcp: {regex: '"amount":3\\.14159'}, message: No.}
  - {id: billing, mcp: {servers: [billing-db]}, action: ask, message: Sure?}
  - {id: remote, mcp: {urls: ["https://mcp.example.net/**"]}, message: No.}
  - {id: launched, mcp: {commands: ["npx odd-*"]}, message: No.}
  - {id: drop, mcp: {tools: [drop-table]}, message: No.}
  - {id: search, tool: {names: [Browser]}, message: No.}
  - {id: helper, subagent: {types: [reviewer]}, action: ask, message: Sure?}
  - {id: model, session: {models: [tiny-*]}, message: No.}
  - {id: account, session: {email_domains: [example.net]}, message: No.}
context:
  - {at: prompt, when: migration, text: Keep it reversible.}
  - {at: read, paths: ["db/**"], text: Mind the schema.}
  - {at: subagent, types: [explore], text: Only look.}
""",
    """
{schema: 1, name: watch, layer: team, mode: monitor,
 rules: [{id: watched, shell: {program: watched}, message: No.}]}
""",
    """
{schema: 1, name: shop, layer: project, repos: [git.example.com/acme/shop],
 rules: [{id: here, shell: {program: here}, message: No.}]}
""",
    """
{schema: 1, name: other, layer: project, repos: [git.example.com/acme/other],
 rules: [{id: there, shell: {program: there}, message: No.}]}
""",
]


class Told(NamedTuple):
    verdict: str
    rule: str | None = None  # that a deny or an ask names
    command: str | None = None
    advice: str = ""


def deny(rule):
    return Told("deny", rule)


def ask(rule, command=None):
    return Told("ask", rule, command)


def case(action, usual, **departing):
    """What every agent is told about the action, but for those that are named."""
    return pytest.param(action, dict.fromkeys(AGENTS, usual) | departing, id=str(action)[:70])


def mcp(tool="query", server="docs", **more):
    where = {} if "url" in more else {"command": "npx docs"}
    return {"mcp": tool, "server": server, **where, **more}


ALLOW = Told("allow")
CASES = [
    case({"shell": "ls"}, ALLOW),
    case({"shell": "cd src && deploy"}, deny("base/deploy")),
    case({"shell": "noted"}, ALLOW),
    case({"shell": "watched"}, ALLOW),
    case({"shell": "lifted"}, ALLOW),
    case({"shell": "here"}, deny("shop/here")),
    case({"shell": "there"}, ALLOW),
    case({"shell": "rm app.yaml", "cwd": "config/prod"}, deny("base/config")),
    case(
        {"shell": "migrate"},
        ask("base/migrate"),
        **dict.fromkeys(("codex", "gemini", "opencode"), deny("base/migrate")),
    ),
    case({"shell": "tidy all"}, Told("rewrite", command="tidy all --safe")),
    case(
        {"shell": "migrate all"},
        ask("base/migrate", "migrate all --safe"),
        **dict.fromkeys(("codex", "gemini", "opencode"), deny("base/migrate")),
    ),
    case({"shell": "echo " + "$(echo " * 100 + ")" * 100}, Told("deny")),  # by on_error
    case({"read": "site.pem"}, deny("base/keys")),
    case({"read": "~/vault/it's.txt"}, deny("base/vault")),
    case(
        {"read": "payroll.csv"},
        deny("base/payroll"),
        **dict.fromkeys(("claude", "copilot", "generic"), ask("base/payroll")),
    ),
    case({"read": "db/schema.sql"}, Told("allow", advice="Mind the schema.")),
    case({"shell": "cat db/schema.sql"}, Told("allow", advice="Mind the schema.")),
    case({"read": "db/site.pem"}, deny("base/keys")),
    case({"write": "a.txt", "content": "one\nMARK-1"}, deny("base/marker")),
    case({"write": "a.txt", "content": "one"}, ALLOW),
    case({"delete": "config"}, deny("base/config")),
    case({"delete": "build"}, ALLOW),
    case({"fetch": "https://paste.example.net/a"}, deny("base/paste"), codex=ALLOW),
    case(mcp(arguments={"db": "prod"}), deny("base/prod")),
    case(mcp(arguments={"db": "preprod"}), ALLOW),
    case(mcp(arguments={"amount": 3.14159}), deny("base/amount")),
    case(
        mcp(server="billing-db"),
        ask("base/billing"),
        **dict.fromkeys(("codex", "gemini", "opencode"), deny("base/billing")),
    ),
    case(mcp(url="https://mcp.example.net/sse"), deny("base/remote")),
    case(mcp(command="npx odd-server"), deny("base/launched")),
    case(mcp("drop-table"), deny("base/drop"), codex=ALLOW),  # Codex says drop_table.
    case({"tool": "Browser"}, deny("base/search")),
    case(
        {"subagent": "reviewer"},
        deny("base/helper"),
        **dict.fromkeys(("claude", "copilot", "generic"), ask("base/helper")),
    ),
    case({"subagent": "explore"}, Told("allow", advice="Only look."), gemini=ALLOW),
    case({"prompt": "use MARK-2"}, deny("base/marker")),
    case({"prompt": "write a migration"}, Told("allow", advice="Keep it reversible.")),
    case({"model": "tiny-1"}, deny("base/model"), claude=ALLOW, gemini=ALLOW, copilot=ALLOW),
    case(
        {"email": "a@example.net"},
        ALLOW,
        **dict.fromkeys(("cursor", "generic"), deny("base/account")),
    ),
]
WINDOWS_CASES = [
    case({"shell": "Get-Content SITE.PEM"}, deny("base/keys")),
    case({"shell": "& DEPLOY.exe"}, deny("base/deploy")),
    case({"read": "C:\\Users\\dev\\Vault\\a.txt"}, deny("base/vault")),
    case({"delete": "Config\\Prod"}, deny("base/config")),
    case({"write": "a.txt", "content": "one"}, ALLOW),
    case({"shell": "here"}, deny("shop/here")),
]


class Device:
    """An enrolled laptop, and the three ways to learn what an agent on it is told."""

    def __init__(self, hub, folder, os):
        self.hub, self.os, self.laptop = hub, os, QuickLaptop(folder, os)
        self.scratch = ScratchDevice(folder, os)
        self.laptop.enroll(hub.api("POST", "enrollment-tokens/", {})["config"])
        self.id = int(self.laptop.status()["device"])
        tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
        terms = {"rule": "base/lifted", "device": self.id, "reason": "x", "expires": tomorrow}
        hub.api("POST", "exemptions/", terms)
        self.laptop.sync()
        self.home = self.laptop.machine.command_path(str(self.laptop.home))
        self.root = self.laptop.machine.command_path(str(self.laptop.repository("project", REMOTE)))

    def try_it(self, agent, action):
        asked = {"device": self.id, "remote": REMOTE, "agent": agent, "action": action}
        given = self.hub.api("POST", "try/", asked)
        return _told(given, given["rewritten"])

    def explain(self, agent, action):
        action = action | {"cwd": f"{self.root}/{action.get('cwd', '')}"}
        if "arguments" in action:
            action["arguments"] = json.dumps(action["arguments"])
        words = [f"--{key}={value}" for key, value in action.items()]
        said = self.laptop.agent(
            "explain", "--json", "--agent", agent, "--workspace", self.root, *words
        )
        given = json.loads(said.stdout)
        return _told(given, given["command"] if given["verdict"] != "deny" else None)

    def gate(self, agent, action):
        told, action = ALLOW, dict(action)
        for position in range(len(PAYLOADS[agent](self, action))):
            payload = json.dumps(PAYLOADS[agent](self, action)[position]).encode()
            answer = self.scratch.launch(
                payload, agent, "gate", env={"HOME": str(self.laptop.home)}
            )
            told = _with_answer(told, answer)
            if told.verdict == "deny":
                return Told("deny", told.rule)
            if told.command:
                action["shell"] = told.command
        return told

    def path(self, given):
        if given[1:2] == ":":
            return given
        return given.replace("~", self.home) if given[:1] == "~" else f"{self.root}/{given}"

    def by_shell(self, action):
        """The command with which an agent does what it has no tool for."""
        bash = {"read": 'cat "{}"', "delete": 'rm -r "{}"', "fetch": "curl {}"}
        windows = {"read": 'type "{}"', "delete": 'Remove-Item -Recurse "{}"', "fetch": "iwr {}"}
        kind, subject = _first(action)
        subject = subject if kind == "fetch" else self.path(subject)
        return {"shell": (windows if self.os == "windows" else bash)[kind].format(subject)}


def _told(given, command):
    verdict = given["verdict"].replace("record", "allow")
    rule = given["rule"] if verdict in ("ask", "deny") else None
    return Told(verdict, rule, command, "\n\n".join(given["advice"]))


def _with_answer(told, answer):
    fields = answer | answer.get("hookSpecificOutput", {})
    words = {fields.get(key) for key in ("permission", "permissionDecision", "decision")}
    inputs = ("updated_input", "updatedInput", "tool_input", "modifiedArgs", "args")
    changed = [fields[key] for key in inputs if key in fields]
    if command := changed[0]["command"] if changed else fields.get("shell"):
        told = told._replace(verdict="rewrite", command=command)
    denied = words & {"deny", "block"} or fields.get("continue") is False or "deny" in fields
    if denied or "ask" in words:
        named = re.search(r"[Pp]olicy (\w+/\w+)", json.dumps(answer))
        told = told._replace(verdict="deny" if denied else "ask", rule=named and named[1])
    keys = ("additional_context", "additionalContext", "context")
    return told._replace(advice=told.advice + "".join(fields.get(key, "") for key in keys))


def _first(action):
    kind, subject = next(iter(action.items()))
    return ("prompt", "go") if kind in ("model", "email") else (kind, subject)


def cursor(device, action):
    kind, subject = _first(action)
    line = {"command": subject, "cwd": device.path(action["cwd"]) if "cwd" in action else ""}
    file, arguments = {"file_path": device.path(subject)}, action.get("arguments", {})
    server = {key: action[key] for key in ("url", "command") if key in action}
    server |= {"mcp_server_name": action.get("server"), "tool_input": json.dumps(arguments)}
    task = {"subagent_type": subject}
    tool, given, later, own = {
        "shell": ("Shell", line, "beforeShellExecution", line),
        "read": ("Read", file, "beforeReadFile", file | {"content": "", "attachments": []}),
        "write": ("Write", file | {"content": action.get("content")}, None, {}),
        "delete": ("Delete", file, None, {}),
        "fetch": ("WebFetch", {"url": subject}, None, {}),
        "mcp": (f"MCP:{subject}", arguments, "beforeMCPExecution", server | {"tool_name": subject}),
        "tool": (subject, {}, None, {}),
        "subagent": ("Task", task | {"prompt": "go"}, "subagentStart", task | {"task": "go"}),
        "prompt": (None, {}, "beforeSubmitPrompt", {"prompt": subject, "attachments": []}),
    }[kind]
    common = {
        "cursor_version": "3.30.14",
        "conversation_id": "talk",
        "model": action.get("model", "default"),
        "user_email": action.get("email", "dev@example.com"),
        "workspace_roots": [("/" + device.root.replace("\\", "/")).replace("//", "/")],
    }
    first = {"hook_event_name": "preToolUse", "tool_name": tool, "tool_input": given}
    events = [first] * bool(tool) + [{"hook_event_name": later} | own] * bool(later)
    return [common | event for event in events]


def _nested(device, action, transcript, prompt, events, tools):
    """`tools` has the agent's name and input for each kind of action that it has a tool for."""
    kind, subject = _first(action)
    common = {"session_id": "talk", "transcript_path": str(device.laptop.home / transcript)}
    common["cwd"] = device.path(action["cwd"]) if "cwd" in action else device.root
    if kind == "prompt":
        return [common | {"hook_event_name": prompt, "prompt": subject}]
    name, given = (tools | {"tool": (subject, {})})[kind]
    sent = [common | {"hook_event_name": e, "tool_name": name, "tool_input": given} for e in events]
    if kind == "subagent" and events == ["PreToolUse"]:
        sent.append(common | {"hook_event_name": "SubagentStart", "agent_type": subject})
    return sent


def _server(action):
    program, *args = action.get("command", "").split() or [None]
    return {"command": program, "args": args} if program else {"url": action.get("url")}


def claude(device, action):
    action = device.by_shell(action) if "delete" in action else action
    subject, server = _first(action)[1], action.get("server")
    settings = {"mcpServers": {server: _server(action)} if server else {}}
    (device.laptop.home / ".claude.json").write_text(json.dumps(settings))
    file = {"file_path": device.path(subject)}
    tools = {
        "shell": ("PowerShell" if device.os == "windows" else "Bash", {"command": subject}),
        "read": ("Read", file),
        "write": ("Write", file | {"content": action.get("content")}),
        "fetch": ("WebFetch", {"url": subject, "prompt": "go"}),
        "mcp": (f"mcp__{server}__{subject}", action.get("arguments", {})),
        "subagent": ("Agent", {"subagent_type": subject, "prompt": "go"}),
    }
    transcript = f".claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', device.root)}/1.jsonl"
    sent = _nested(device, action, transcript, "UserPromptSubmit", ["PreToolUse"], tools)
    return [payload | {"mcp_server": {"name": server, "source": "user"}} for payload in sent]


def codex(device, action):
    action = device.by_shell(action) if action.keys() & {"read", "delete", "fetch"} else action
    subject, server = _first(action)[1], action.get("server")
    folder = device.laptop.home / ".codex"
    (folder / "sessions").mkdir(parents=True, exist_ok=True)
    (folder / "sessions/1.jsonl").write_text(json.dumps({"payload": {"cwd": device.root}}))
    entry = "".join(f"{key} = {json.dumps(value)}\n" for key, value in _server(action).items())
    (folder / "config.toml").write_text(f"[mcp_servers.{server}]\n{entry}" if server else "")
    added = "".join(f"+{line}\n" for line in action.get("content", "").split("\n"))
    patch = f"*** Begin Patch\n*** Add File: {subject}\n{added}*** End Patch\n"
    tools = {
        "shell": ("Bash", {"command": subject}),
        "write": ("apply_patch", {"command": patch}),
        "mcp": (f"mcp__{server}__{subject}".replace("-", "_"), action.get("arguments", {})),
        "subagent": ("spawn_agent", {"agent_type": subject, "message": "go"}),
    }
    transcript = ".codex/sessions/1.jsonl"
    sent = _nested(device, action, transcript, "UserPromptSubmit", ["PreToolUse"], tools)
    return [payload | {"model": action.get("model", "gpt-5.5")} for payload in sent]


def gemini(device, action):
    action = device.by_shell(action) if "delete" in action else action
    subject, server = _first(action)[1], action.get("server")
    file = {"file_path": device.path(subject)}
    tools = {
        "shell": ("run_shell_command", {"command": subject, "dir_path": action.get("cwd")}),
        "read": ("read_file", file),
        "write": ("write_file", file | {"content": action.get("content")}),
        "fetch": ("web_fetch", {"prompt": f"Read {subject}."}),
        "mcp": (f"mcp_{server}_{subject}", action.get("arguments", {})),
        "subagent": ("invoke_agent", {"agent_name": subject, "prompt": "go"}),
    }
    events = ["BeforeTool", "AfterTool"]
    sent = _nested(device, action, ".gemini/tmp/1.jsonl", "BeforeAgent", events, tools)
    context = {"server_name": server, "tool_name": subject} | _server(action) if server else None
    return [payload | {"cwd": device.root, "mcp_context": context} for payload in sent]


def copilot(device, action):
    if "cwd" in action:  # Each of its commands starts where the session did.
        action = {"shell": f"cd {action['cwd']} && {action['shell']}"}
    action = device.by_shell(action) if "delete" in action else action
    subject, server = _first(action)[1], action.get("server")
    (folder := device.laptop.home / ".copilot").mkdir(exist_ok=True)
    settings = {"mcpServers": {server: _server(action)} if server else {}}
    (folder / "mcp-config.json").write_text(json.dumps(settings))
    file = {"path": device.path(subject)}
    tools = {
        "shell": ("Bash", {"command": subject}),
        "read": ("Read", file),
        "write": ("Write", file | {"file_text": action.get("content")}),
        "fetch": ("WebFetch", {"url": subject}),
        "mcp": (f"{server}-{subject}", action.get("arguments", {})),
        "subagent": ("Agent", {"agent_type": subject, "prompt": "go"}),
    }
    return _nested(device, action, "", "UserPromptSubmit", ["PreToolUse"], tools)


def opencode(device, action):
    action = device.by_shell(action) if "delete" in action else action
    (kind, subject), server = _first(action), action.get("server")
    file = {"filePath": device.path(subject)}
    tools = {
        "shell": ("bash", {"command": subject}),
        "read": ("read", file),
        "write": ("write", file | {"content": action.get("content")}),
        "fetch": ("webfetch", {"url": subject}),
        "mcp": (f"{server}_{subject}", action.get("arguments", {})),
        "subagent": ("task", {"subagent_type": subject, "prompt": "go"}),
    }
    events = ["tool.execute.before", "tool.execute.after"]
    sent = _nested(device, action, "", "chat.message", events, tools)
    if kind == "subagent":
        sent[1] |= {"hook_event_name": "subagent.created", "agent_type": subject}
    where = {"url": action.get("url"), "command": action.get("command", "").split()}
    more = {"worktree": device.root, "model": action.get("model", "default")}
    more |= {"mcp_server": {"name": server} | where} if server else {}
    return [payload | more for payload in sent]


def generic(device, action):
    kind, subject = _first(action)
    own = {"event": "prompt" if kind == "prompt" else "before", **action, kind: subject}
    if kind == "mcp":
        own["mcp"] = {"tool": subject} | action
    where = {"cwd": device.path(action.get("cwd", "")), "roots": [device.root]}
    return [own | where | {"agent": "my-agent", "can": ["ask", "rewrite"]}]


PAYLOADS = {
    each.__name__: each for each in (cursor, claude, codex, gemini, copilot, opencode, generic)
}


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with QuickHub(tmp_path_factory.mktemp("hub")) as running:
        running.api("POST", "publish/", {"files": [{"text": text} for text in SETS]})
        yield running


@pytest.fixture(scope="module")
def linux(hub, tmp_path_factory):
    return Device(hub, tmp_path_factory.mktemp("linux"), "linux")


@pytest.fixture(scope="module")
def windows(hub, tmp_path_factory):
    return Device(hub, tmp_path_factory.mktemp("windows"), "windows")


def assert_all_agree(device, action, expected):
    for way in (device.gate, device.explain, device.try_it):
        assert {agent: way(agent, action) for agent in AGENTS} == expected, way.__name__


@pytest.mark.parametrize(("action", "expected"), CASES)
def test_the_gate_explain_and_try_it_agree(linux, action, expected):
    assert_all_agree(linux, action, expected)


@pytest.mark.parametrize(("action", "expected"), WINDOWS_CASES)
def test_they_agree_on_windows(windows, action, expected):
    assert_all_agree(windows, action, expected)


def test_the_table_covers_every_agent(linux):
    offered = re.search(r"--agent \[(.*?)\]", linux.laptop.agent("explain", "--help").stdout)
    assert tuple(offered[1].split("|")) == AGENTS
