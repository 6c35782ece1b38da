"""Turns a policy into its compiled form. It runs at each sync, not at each hook."""

from __future__ import annotations

import marshal

from agentclient.engine import globs, path_globs
from agentclient.engine.action import type_key
from agentclient.engine.compiled import Compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from agentclient.engine.compiled import Data, Origin
    from agentclient.policy.release import Matcher, Policy, Release, Rule

_TEXT_PLACES = ("prompt", "write")


def compile_policy(policy: Policy) -> Compiled:
    data: Data = {
        "os": policy["os"],
        "settings": policy["settings"],
        "origins": [],
        "rules": [],
        "index": {},
        "enforcing": {},
        "context": [],
        "hooks": {},
        "exemptions": {},
    }
    index: dict[str, list[tuple[str, int]]] = {}
    for rank, release in enumerate(policy["sets"]):
        data["origins"].append(_origin(release, policy["digests"].get(release["name"], "")))
        for rule in release["rules"]:
            for topic, clue in _clues(rule, policy["os"]):
                index.setdefault(topic, []).append((clue, len(data["rules"])))
            data["rules"].append(pack((rank, rule)))
        if release["mode"] == "enforce":
            _add_enforced(data, index, rank, release)
    data["index"] = {topic: pack(clues) for topic, clues in index.items()}
    for exemption in policy["exemptions"]:
        data["exemptions"].setdefault(exemption["rule"], []).append(exemption)
    return Compiled(data)


def pack(value: Any) -> bytes:
    # Later versions of marshal share equal objects, so the bytes would vary between runs.
    return marshal.dumps(value, 2)


def _origin(release: Release, digest: str) -> Origin:
    origin: Origin = {
        "name": release["name"],
        "number": release["number"],
        "digest": digest,
        "layer": release["layer"],
        "mode": release["mode"],
        "contact": release["contact"],
        "repos": release["repos"],
        "except_repos": release["except_repos"],
    }
    if "supervision" in release:
        origin["supervision"] = release["supervision"]
    return origin


def _add_enforced(
    data: Data, index: dict[str, list[tuple[str, int]]], rank: int, release: Release
) -> None:
    """What a set in monitor mode goes without."""
    stopping = (rule for rule in release["rules"] if rule["action"] != "record")
    for kind in sorted({kind for rule in stopping for kind in kinds_of(rule)}):
        data["enforcing"].setdefault(kind, []).append(rank)
    for context in release["context"]:
        if context.get("when"):
            index.setdefault("context", []).append((context["when"], len(data["context"])))
        data["context"].append((rank, context))
    for event, hooks in release["hooks"].items():
        for hook in hooks:
            if hook["kind"] != "verbatim" and (not hook["os"] or data["os"] in hook["os"]):
                data["hooks"][hook["id"]] = rank, event, hook


def kinds_of(rule: Rule) -> list[str]:
    if rule["kind"] == "text":
        return [f"text:{place}" for place in rule["match"].get("in") or _TEXT_PLACES]
    return [rule["kind"]]


def _clues(rule: Rule, os: str) -> Iterator[tuple[str, str]]:
    kind, matcher = rule["kind"], rule["match"]
    if kind == "shell":
        yield from _shell_clues(matcher)
    elif kind == "file":
        for pattern in matcher.get("paths") or ["**"]:
            if not pattern.startswith("!"):
                pattern = path_globs.fold(pattern, os).lower()
                yield "file", globs.needle(pattern.removeprefix("/private"))
                if not pattern.startswith("**"):
                    yield "folder", pattern
    elif kind == "text":
        for topic in kinds_of(rule):
            yield from ((topic, regex) for regex in matcher.get("regex") or [""])
    elif kind == "mcp" and matcher.get("regex"):
        yield from (("mcp:regex", regex) for regex in matcher["regex"])
    elif kind == "subagent":
        yield from ((kind, globs.needle(type_key(name))) for name in matcher.get("types") or [""])
    else:
        field = {"network": "hosts", "mcp": "tools", "tool": "names", "session": "models"}[kind]
        yield from ((kind, globs.needle(p.rstrip("."))) for p in matcher.get(field) or [""])


def _shell_clues(matcher: Matcher) -> Iterator[tuple[str, str]]:
    choices = [[globs.needle(glob) for glob in word] for word in matcher.get("args", ())]
    telling = max(choices, key=lambda needles: min(map(len, needles), default=0), default=[""])
    for program in matcher.get("program") or ["*"]:
        yield "shell", program.lower()
        topic = "shell:" if globs.is_glob(program) else f"shell:{program.lower()}"
        yield from ((topic, needle) for needle in telling or [""])
