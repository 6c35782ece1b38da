"""The policy format: every field, once. The reader, the JSON Schema and the forms all use this.

The fields of each kind of rule come from `kinds`, and those of agent setup from `setup_format`.
"""

import re
from typing import Any

from agentclient.agents import counterparts, registry
from agentclient.agents.cursor.config import EVENTS
from agentclient.policy.release import OS
from agentclient.policy.selection import LAYERS
from policyhub.authoring.document import Node
from policyhub.authoring.kinds import KINDS
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path
from policyhub.authoring.setup_format import AGENT_SETTINGS, MCP_SERVER, SET_HINTS, SKILL
from policyhub.authoring.shapes import (
    FLAGS,
    WORDS,
    Anything,
    Boolean,
    Choice,
    Many,
    PackVersion,
    Positive,
    Record,
    Schema,
    SchemaVersion,
    Shape,
    Table,
    Text,
)
from policyhub.errors import Refused

SCHEMA = 1
MAX_RULES = 5000
SYSTEMS: tuple[OS, ...] = ("linux", "macos", "windows")
ACTIONS = ("deny", "ask", "record", "rewrite")
MOMENTS = ("start", "prompt", "read", "subagent", "stop", "always")
SEVERITIES = ("low", "medium", "high", "critical")

NAME = Text(
    r"[a-z0-9][a-z0-9_-]*(\.[a-z0-9_-]+)*",
    "Use lower-case letters, digits, hyphens, underscores and single dots.",
    longest=64,
)
ID = Text(
    r"[A-Za-z0-9][A-Za-z0-9._-]*",
    "Use letters, digits, hyphens, underscores and dots.",
    longest=100,
)
_SELECTOR = Many(Text(word=True), empty=True)
_ARGUMENTS = Many(Text(blank=True), empty=True)
_MESSAGE = Text(longest=2000)

EXAMPLE = Record(
    {
        "shell": (Text(), "A command line."),
        "read": (Text(), "A path that is read."),
        "write": (Text(), "A path that is written."),
        "delete": (Text(), "A path that is deleted."),
        "prompt": (Text(), "A prompt."),
        "fetch": (Text(), "An address that is fetched."),
        "mcp": (Text(), "The name of an MCP tool."),
        "tool": (Text(), "The name of any other tool."),
        "subagent": (Text(), "A subagent's type."),
        "model": (Text(blank=True), "The session's model."),
        "email": (Text(), "The session's account."),
        "content": (Text(blank=True), "With write: what is written."),
        "server": (Text(), "With mcp: the server's name."),
        "url": (Text(), "With mcp: a remote server's address."),
        "command": (Text(), "With mcp: a local server's launch line."),
        "arguments": (Anything(), "With mcp: the tool's arguments."),
        "os": (Choice(SYSTEMS), "The device's system. Windows reads commands as PowerShell."),
        "dialect": (Choice(("bash", "powershell", "cmd")), "The shell, if not the system's own."),
        "cwd": (Text(), "The working directory. The workspace by default."),
        "branch": (Text(), "The branch that is checked out."),
        "remotes": (Table(Text()), "The repository's remotes, by name."),
        "files": (
            Table(Text(blank=True)),
            "Files that exist and are not committed: path and text.",
        ),
    },
    short="shell",
)


def _matcher(kind: str, *, private: bool) -> Record:
    """The shape of a kind's matcher. `private` admits the conditions that only packs may use."""
    return Record(KINDS[kind].described | ({"when": (Table(Anything()), "")} if private else {}))


class _Rule(Record):
    """Reads a rule, whose `unless` holds matchers of its own kind."""

    def read(self, node: Node, path: Path, log: ProblemLog) -> dict[str, Any] | None:
        kind = next((kind for kind in KINDS if node.child(kind)), None)
        fields = self.fields
        if kind:
            fields = fields | {"unless": (Many(fields[kind][0], empty=True), "")}
        return Record(fields, self.required, self.one_of).read(node, path, log)


def _rule(*, private: bool) -> Record:
    examples = Record(
        {
            "match": (Many(EXAMPLE, empty=True), "What the rule must catch."),
            "pass": (Many(EXAMPLE, empty=True), "What it must leave alone."),
        }
    )
    rewrite = Record(
        {"add_flags": (FLAGS, "Added if absent."), "remove_flags": (FLAGS, "Taken out.")}
    )
    return _Rule(
        {
            "id": (ID, "A short name, unique in the set. Denials, findings and exemptions use it."),
            **{k: (_matcher(k, private=private), f"A rule of kind {k}.") for k in KINDS},
            "unless": (Anything(), "Exceptions: matchers of the rule's own kind."),
            "action": (Choice(ACTIONS), "What happens on a match; deny by default."),
            "rewrite": (rewrite, "With `action: rewrite`: how the command is changed."),
            "message": (_MESSAGE, "Why, and what to do instead. The agent and developer read it."),
            "severity": (Choice(SEVERITIES), "For findings; medium by default."),
            "examples": (examples, "Tests, which run at every check and publish."),
        },
        required=["id"],
        one_of=list(KINDS),
    )


RULE = _rule(private=False)
PACK_RULE = _rule(private=True)


class _PackExceptions(Shape):
    """Leaves the matchers unread, since their kind depends on the version that the pack gets."""

    def read(self, node: Node, path: Path, log: ProblemLog) -> Node:
        return node

    def schema(self) -> Schema:
        return _one_or_many({"anyOf": [{"$ref": f"#/$defs/rule/properties/{it}"} for it in KINDS]})


PACK_USE = Record(
    {
        "name": (Text(), "The pack's name."),
        "version": (PackVersion(), "Pins it. Without one, a live set keeps the version it has."),
        "action": (Choice(ACTIONS[:3]), "Replaces the action of each of its rules."),
        "skip": (_SELECTOR, "Ids of its rules to leave out."),
        "unless": (
            Table(_PackExceptions()),
            "Exceptions, by the id of one of its rules: matchers of that rule's kind.",
        ),
    },
    required=["name"],
    short="name",
    others=_SELECTOR,
)

CONTEXT = Record(
    {
        "id": (ID, "A short name."),
        "at": (Choice(MOMENTS), "When it is given. `always` goes into the agent's instructions."),
        "text": (Text(), "The advice: at most 8 KiB."),
        "when": (Text(), "At prompt: RE2 that the prompt must match."),
        "paths": (WORDS, "At read: globs for the file."),
        "types": (WORDS, "At subagent: globs for its type."),
    },
    required=["at", "text"],
)

HOOK = Record(
    {
        "id": (ID, "A short name, for findings and exemptions."),
        "command": (Text(), "A command line, written to hooks.json as given."),
        "type": (Choice(("command", "prompt")), "`prompt` for a hook that a model judges."),
        "prompt": (Text(), "With `type: prompt`: what the model is asked."),
        "model": (Text(), "With `type: prompt`: which model."),
        "script": (Text(), "The name of one of the set's scripts."),
        "args": (_ARGUMENTS, "With script: its arguments."),
        "interpreter": (WORDS, "With script: the program that runs it, and its options."),
        "run": (Many(Text(blank=True)), "A program and its arguments. {file} is the file."),
        "paths": (WORDS, "With run: only for files that match these globs."),
        "on_failure": (Choice(("record", "deny", "ask")), "With run: after a non-zero exit."),
        "if_missing": (
            Choice(("ignore", "record", "deny", "ask")),
            "With run: when the program is not installed.",
        ),
        "message": (_MESSAGE, "With run: shown when it denies or asks."),
        "matcher": (Text(blank=True), "A JavaScript regex. What it sees depends on the event."),
        "timeout": (Positive("a number of seconds above 0"), "Seconds; 60 by default."),
        "failClosed": (Boolean(), "Block when the hook itself fails."),
        "loop_limit": (
            Positive("a whole number above 0, or null", whole=True, nullable=True),
            "At stop and subagentStop: the most follow-ups; 5 by default, null for no limit.",
        ),
        "os": (Many(Choice(SYSTEMS), empty=True), "Only on these systems."),
        "agents": (
            Many(Choice((counterparts.ALL, *registry.NAMES))),
            "With script or run: the agents that get it. Only Cursor by default.",
        ),
    },
    one_of=["command", "prompt", "script", "run"],
    hints={
        "hooks": "This is Claude Code's nesting. Put command and matcher side by side.",
        "timeoutSec": "Did you mean timeout?",
        "description": "Write a YAML comment instead.",
        "name": "Did you mean id?",
        "agent": "Did you mean agents?",
    },
)

SUPERVISE = Record(
    {
        "signals": (Many(Choice(("loops", "drift")), empty=True), "What to watch for."),
        "areas": (Table(WORDS), "For drift: each area's name, and the globs of its files."),
        "follow_up": (Boolean(), "For drift: tell the agent once that it has strayed."),
    },
    required=["signals"],
    short="signals",
)

SET = Record(
    {
        "schema": (SchemaVersion(SCHEMA), f"The format's version: {SCHEMA}."),
        "name": (NAME, "The set's name, such as baseline."),
        "layer": (Choice(LAYERS), f"Its rank, and its hooks' file: {', '.join(LAYERS)}."),
        "description": (Text(longest=2000, blank=True), "What the set is for."),
        "contact": (Text(longest=200, blank=True), "Where to get help. Shown in every denial."),
        "mode": (Choice(("enforce", "monitor")), "monitor gives findings, and nothing else."),
        "groups": (_SELECTOR, "Only devices in one of these groups."),
        "except_groups": (_SELECTOR, "No device in any of these groups."),
        "os": (Many(Choice(SYSTEMS), empty=True), "Only devices with one of these systems."),
        "repos": (_SELECTOR, "Only repositories with a remote like host/path; globs work."),
        "except_repos": (_SELECTOR, "No repository with a remote like these."),
        "packs": (Many(PACK_USE, empty=True), "Ready-made rules."),
        "rules": (Many(RULE, empty=True), "The set's own rules."),
        "context": (Many(CONTEXT, empty=True), "Advice for the model."),
        "agent_settings": (AGENT_SETTINGS, "What the agents' own settings are held to."),
        "mcp_servers": (Table(MCP_SERVER), "MCP servers that every agent gets, by name."),
        "skills": (Table(SKILL), "Skills that every agent gets: by name, each file's text."),
        "hooks": (Table(Many(HOOK, empty=True), known=EVENTS), "Hooks, by Cursor's event."),
        "scripts": (Table(Text()), "Signed files for `script` hooks, by name."),
        "supervise": (SUPERVISE, "Notice an agent that is stuck or straying."),
    },
    required=["schema", "name", "layer"],
    hints={
        "version": "For a hooks.json, use `policyhub policy import`. A set has `schema: 1`.",
        "settings": "Settings are fleet-wide: change them in the console or the API.",
        "exemptions": "Exemptions are fleet-wide: grant them in the console or the API.",
        "areas": "Write `supervise: {signals: [drift], areas: {...}}`.",
        **SET_HINTS,
    },
)


def check_name(name: str) -> None:
    if len(name) > NAME.longest or not re.fullmatch(NAME.pattern, name):
        raise Refused(f"A set's name is up to {NAME.longest} characters. {NAME.rule}", field="name")


def json_schema() -> Schema:
    schema = SET.schema()
    rule = RULE.schema()
    for option, kind in zip(rule["oneOf"], KINDS, strict=True):
        matcher = {"$ref": f"#/$defs/rule/properties/{kind}"}
        option["properties"] = {"unless": _one_or_many(matcher)}
    for examples in rule["properties"]["examples"]["properties"].values():
        examples |= _one_or_many({"$ref": "#/$defs/example"})
    properties = schema["properties"]
    properties["rules"] |= _one_or_many({"$ref": "#/$defs/rule"}) | {"maxItems": MAX_RULES}
    properties["hooks"]["additionalProperties"] = _one_or_many({"$ref": "#/$defs/hook"})
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "policyhub policy set",
        **schema,
        "if": {"properties": {"layer": {"const": "project"}}},
        "then": {"required": ["repos"]},
        "$defs": {"rule": rule, "example": EXAMPLE.schema(), "hook": HOOK.schema()},
    }


def _one_or_many(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": ["array", "null"], "items": item}]}
