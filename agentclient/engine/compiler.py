"""Turns a policy into its compiled form. It runs at each sync, not at each hook."""

from __future__ import annotations

import marshal

from agentclient.engine import built_in, kinds, narrowed
from agentclient.engine.compiled import Compiled

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.engine.compiled import CompiledData, Origin
    from agentclient.policy.release import NarrowedExemption, Policy, Release, Rule


def compile_policy(policy: Policy) -> Compiled:
    data: CompiledData = {
        "os": policy["os"],
        "settings": policy["settings"],
        "origins": [],
        "rules": [],
        "index": {},
        "enforcing": {},
        "context": [],
        "hooks": {},
        "mcp_servers": {},
        "exemptions": {},
        "narrowed": _narrowed_by_number(policy),
    }
    index: dict[str, list[tuple[str, int]]] = {}
    for rank, release in enumerate(policy["sets"]):
        data["origins"].append(_origin(release, policy["digests"].get(release["name"], "")))
        for rule in release["rules"]:
            for topic, key in kinds.load(rule["kind"]).index_keys(rule, policy["os"]):
                index.setdefault(topic, []).append((key, len(data["rules"])))
            data["rules"].append(pack((rank, rule)))
        if release["mode"] == "enforce":
            _add_enforced(data, index, rank, release)
    _add_servers(data, index, policy)
    data["index"] = {topic: pack(keys) for topic, keys in index.items()}
    for exemption in policy["exemptions"]:
        data["exemptions"].setdefault(exemption["rule"], []).append(exemption)
    return Compiled(data)


def compile_alone(policy: Compiled, number: int, rule: Rule) -> Compiled:
    """A policy whose only rule, numbered 0, is this variant of one of the policy's rules."""
    index: dict[str, list[tuple[str, int]]] = {}
    for topic, key in kinds.load(rule["kind"]).index_keys(rule, policy.os):
        index.setdefault(topic, []).append((key, 0))
    data = policy.data.copy()
    data["origins"], data["rules"] = [policy.rule(number)[0]], [pack((0, rule))]
    data["index"], data["narrowed"] = {topic: pack(keys) for topic, keys in index.items()}, {}
    return Compiled(data)


def pack(value: Any) -> bytes:
    # Later versions of marshal share equal objects, so the bytes would vary between runs.
    return marshal.dumps(value, 2)


def _narrowed_by_number(policy: Policy) -> dict[int, bytes]:
    usable: dict[tuple[str, str], list[NarrowedExemption]] = {}
    for exemption in filter(narrowed.is_readable, policy.get("narrowed_exemptions", ())):
        usable.setdefault((exemption["rule"], exemption["kind"]), []).append(exemption)
    keys = ((rule["id"], rule["kind"]) for release in policy["sets"] for rule in release["rules"])
    return {number: pack(usable[key]) for number, key in enumerate(keys) if key in usable}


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


def _add_servers(
    data: CompiledData, index: dict[str, list[tuple[str, int]]], policy: Policy
) -> None:
    """Adds the listed MCP servers, and any limit to them: users can widen some agents' lists."""
    from agentclient.policy import agent_setup  # The gate imports this module for `compile_alone`.

    setup = agent_setup.merge(policy["sets"])
    data["mcp_servers"] = dict(setup.mcp_servers)
    if not setup.limited_by:
        return
    contact = next(it["contact"] for it in policy["sets"] if it["name"] == setup.limited_by)
    match = {"none_of": [*setup.mcp_servers.values()]}
    rule = built_in.rule(built_in.UNLISTED_SERVER_RULE, "mcp", match, "high")
    rank = len(data["origins"])
    data["origins"].append(built_in.origin(contact))
    data["enforcing"].setdefault("mcp", []).append(rank)
    index.setdefault("mcp", []).append(("", len(data["rules"])))
    data["rules"].append(pack((rank, rule)))


def _add_enforced(
    data: CompiledData, index: dict[str, list[tuple[str, int]]], rank: int, release: Release
) -> None:
    """Adds what only an enforcing set has: the power to stop an action, context and hooks."""
    stopping = (rule for rule in release["rules"] if rule["action"] != "record")
    for topic in sorted({it for rule in stopping for it in kinds.load(rule["kind"]).topics(rule)}):
        data["enforcing"].setdefault(topic, []).append(rank)
    for context in release["context"]:
        if context.get("when"):
            index.setdefault("context", []).append((context["when"], len(data["context"])))
        data["context"].append((rank, context))
    for event, hooks in release["hooks"].items():
        for hook in hooks:
            if hook["kind"] != "verbatim" and (not hook["os"] or data["os"] in hook["os"]):
                data["hooks"][hook["id"]] = rank, event, hook
