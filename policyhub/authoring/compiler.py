"""A set as its author wrote it, turned into the release that devices enforce."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import cast

from agentclient.agents.counterparts import ALL
from agentclient.agents.cursor.config import ENTRY_KEYS
from agentclient.policy.release import (
    AgentSettings,
    Context,
    Devices,
    Hook,
    McpServer,
    Release,
    Rule,
)
from agentclient.policy.selection import FORMAT
from policyhub.authoring import braces, packs
from policyhub.authoring.kinds import KINDS
from policyhub.authoring.shapes import Written

_HOOK_FIELDS = ("script", "args", "interpreter", "run", "paths", "message")


def canonical(release: Release) -> bytes:
    """The bytes that are hashed and signed."""
    return json.dumps(release, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


def compile_set(written: Written) -> Release:
    """The release of a set that has no errors. Publishing gives it its number."""
    name = written["name"]
    release: Release = {
        "format": FORMAT,
        "name": name,
        "number": 0,
        "layer": written["layer"],
        "mode": written.get("mode", "enforce"),
        "description": written.get("description", "").strip(),
        "contact": written.get("contact", "").strip(),
        "requires": [],
        "devices": devices_of(written),
        "repos": [repo.lower() for repo in written.get("repos", [])],
        "except_repos": [repo.lower() for repo in written.get("except_repos", [])],
        "rules": [
            *(rule for use in written.get("packs", []) for rule in pack_rules(name, use)),
            *(compile_rule(f"{name}/", rule) for rule in written.get("rules", [])),
        ],
        "context": [_context(name, *item) for item in enumerate(written.get("context", []), 1)],
        "hooks": _hooks(name, written.get("hooks", {})),
        "scripts": written.get("scripts", {}),
    }
    used = (packs.load(use["name"], use.get("version")) for use in written.get("packs", []))
    # Version 1 goes unsaid, so that a release from before packs had versions keeps its bytes.
    if later := {pack.name: pack.version for pack in used if pack.version > 1}:
        release["packs"] = later
    if (supervise := written.get("supervise")) and supervise["signals"]:
        release["supervision"] = {
            "signals": list(dict.fromkeys(supervise["signals"])),
            "areas": {
                area: braces.expand_all(globs) for area, globs in supervise.get("areas", {}).items()
            },
            "follow_up": supervise.get("follow_up", False),
        }
    _add_agent_setup(release, written)
    return release


def devices_of(written: Written) -> Devices:
    return {
        "groups": written.get("groups", []),
        "except_groups": written.get("except_groups", []),
        "os": written.get("os", []),
    }


def kind_of(rule: Written) -> str:
    return next(kind for kind in KINDS if kind in rule)


def compile_rule(prefix: str, written: Written) -> Rule:
    kind = kind_of(written)
    rule: Rule = {
        "id": prefix + written["id"],
        "kind": kind,
        "match": _expanded(written[kind]),
        "unless": [_expanded(matcher) for matcher in written.get("unless", [])],
        "action": written.get("action", "deny"),
        "message": written.get("message", "").strip(),
        "severity": written.get("severity", "medium"),
    }
    if rule["action"] == "rewrite":
        rule["rewrite"] = {
            "add_flags": written["rewrite"].get("add_flags", []),
            "remove_flags": written["rewrite"].get("remove_flags", []),
        }
    return rule


def pack_rules(set_name: str, use: Written) -> Iterator[Rule]:
    pack = packs.load(use["name"], use.get("version"))
    skipped = pack.ids_among(use.get("skip", []))
    added: defaultdict[str, list[Written]] = defaultdict(list)
    for rule_id, matchers in use.get("unless", {}).items():
        added[pack.short_id(rule_id)] += matchers
    action = {"action": use["action"]} if "action" in use else {}
    options = {name: braces.expand_all(use[name]) for name in pack.options if name in use}
    for rule in pack.rules(options):
        if rule["id"] not in skipped:
            unless = {"unless": rule["unless"] + added[rule["id"]]}
            yield compile_rule(f"{set_name}/{pack.name}.", rule | action | unless)


def _add_agent_setup(release: Release, written: Written) -> None:
    """Adds what has an effect. The rest goes unsaid, so that older clients still take the set."""
    if settings := _agent_settings(written.get("agent_settings", {})):
        release["agent_settings"] = settings
    if servers := written.get("mcp_servers"):
        release["mcp_servers"] = {name: _server(it) for name, it in servers.items()}
    if skills := written.get("skills"):
        release["skills"] = skills


def _agent_settings(written: Written) -> AgentSettings:
    settings: AgentSettings = {}
    if written.get("bypass_permissions") is False:
        settings["bypass_permissions"] = False
    if written.get("only_listed_mcp_servers"):
        settings["only_listed_mcp_servers"] = True
    if organization := written.get("claude_organization"):
        settings["claude_organization"] = organization.lower()
    if workspaces := written.get("codex_workspaces"):
        settings["codex_workspaces"] = sorted(set(workspaces))
    return settings


def _server(written: Written) -> McpServer:
    if "url" in written:
        return {"url": written["url"]}
    return {"command": written["command"], "args": written.get("args", [])}


def _expanded(holder: Written) -> Written:
    """A matcher or an entry, with the braces of its paths expanded."""
    return holder | {"paths": braces.expand_all(holder["paths"])} if "paths" in holder else holder


def context_id(name: str, number: int, written: Written) -> str:
    """The full id of a set's context entry. `number` counts from 1."""
    return f"{name}/{written.get('id', f'context.{number}')}"


def _context(name: str, number: int, written: Written) -> Context:
    own = {"id": context_id(name, number, written)}
    return cast(Context, _expanded(written) | own | {"text": written["text"].strip()})


def _hooks(name: str, written: dict[str, list[Written]]) -> dict[str, list[Hook]]:
    taken = {entry["id"] for entries in written.values() for entry in entries if "id" in entry}
    uses: Counter[str] = Counter()
    hooks: dict[str, list[Hook]] = {}
    for event, entries in written.items():
        for entry in entries:
            hook_id = entry.get("id") or _free_id(f"{event}.{_stem(entry)}", taken, uses)
            hooks.setdefault(event, []).append(_hook(f"{name}/{hook_id}", _expanded(entry)))
    return hooks


def _stem(entry: Written) -> str:
    """The program's name, as a hook's default id: exemptions then survive moving the entry."""
    program = entry.get("script") or entry.get("run", [""])[0] or entry.get("command", "prompt")
    base = re.split(r"[/\\]", program.split()[0])[-1]
    return re.sub(r"[^A-Za-z0-9._-]", "", base)[:40] or "command"


def _free_id(stem: str, taken: set[str], uses: Counter[str]) -> str:
    candidate = stem
    while candidate in taken:
        uses[stem] += 1
        candidate = f"{stem}-{uses[stem] + 1}"
    taken.add(candidate)
    return candidate


def _hook(hook_id: str, entry: Written) -> Hook:
    hook = {
        "id": hook_id,
        "kind": "script" if "script" in entry else "run" if "run" in entry else "verbatim",
        "os": entry.get("os", []),
        "options": {key: value for key, value in entry.items() if key in ENTRY_KEYS},
    } | {key: entry[key] for key in _HOOK_FIELDS if key in entry}
    # `all` stays a word, so that a later client's new agents do not change the release.
    agents = sorted(set(entry.get("agents", ["cursor"])))
    if agents != ["cursor"]:
        hook["agents"] = [ALL] if ALL in agents else agents
    if "run" in entry:
        hook["on_failure"] = entry.get("on_failure", "record")
        hook["if_missing"] = entry.get("if_missing", "record")
    return cast(Hook, hook)
