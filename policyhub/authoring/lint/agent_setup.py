"""Lints a set's agent setup as a whole: where it has no effect, and what other sets make of it."""

import re
from collections.abc import Iterator, Sequence

from agentclient.engine import context
from agentclient.policy.agent_setup import Overruled
from agentclient.policy.release import Release
from policyhub.authoring import setups
from policyhub.authoring.lint.linted_set import LintedSet
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path, quote

_NO_EFFECT = {"bypass_permissions": True, "only_listed_mcp_servers": False}
_IMPORT = re.compile(r"(?<!\S)@(?:~|\.{1,2})?/\S+")


def check(linted: LintedSet) -> None:
    log, written = linted.log, linted.written
    used = list(_used(linted))
    if scoped := next((key for key in ("repos", "except_repos") if written.get(key)), None):
        message = (
            f"This goes into the agents' settings for all repositories, whatever {scoped} says."
        )
        for path in used:
            log.error(path, "no-effect", message, f"Move it to a set without {scoped}.")
    elif used and written.get("mode") == "monitor":
        message = (
            "In monitor mode no agent settings, MCP servers, skills or instructions are written."
        )
        log.warn(used[0], "no-effect", message, "To try them on a few devices, use a rollout.")
    for key, value in _NO_EFFECT.items():
        if (written.get("agent_settings") or {}).get(key) is value:
            message = f"{str(value).lower()} does nothing: a set can only tighten the agents."
            fix = f"Remove it, or write {str(not value).lower()}."
            log.warn(("agent_settings", key), "no-effect", message, fix)
    _check_instructions(linted)


def _used(linted: LintedSet) -> Iterator[Path]:
    """Where the set has agent setup."""
    yield from ((key,) for key in setups.KEYS if linted.written.get(key))
    entries = linted.valid_entries("context")
    yield from ((*path, "at") for path, entry in entries if entry["at"] == "always")


def _check_instructions(linted: LintedSet) -> None:
    entries = list(linted.valid_entries("context"))
    always = [((*path, "text"), it["text"]) for path, it in entries if it["at"] == "always"]
    for path, text in always:
        if found := _IMPORT.search(text):
            message = f"Claude Code reads {quote(found[0])} as a file to include."
            linted.log.warn(path, "placeholder", message, "Put it in backticks, or drop the @.")
    texts = {it["text"].strip() for _, it in entries if it["at"] in ("always", "start")}
    if always and len(context.fitting(texts)) < len(texts):
        message = (
            "Cursor gets the context for always and for start in one answer of 8 KiB, and this "
            "set has more, so Cursor would miss some."
        )
        linted.log.warn(always[-1][0], "limit", message, "Shorten it, or move some into a skill.")


def check_among(linted: LintedSet, release: Release, others: Sequence[Release]) -> None:
    """Lints a compiled set beside the other live sets that a device may have with it."""
    log = linted.log
    for overruled in setups.overruled(release, others):
        _warn_of(overruled, release["name"], log)
    limits = release.get("agent_settings", {}).get("only_listed_mcp_servers")
    if limits and "mcp_servers" not in linted.written:
        setup = setups.merged([release, *others])
        if setup.limited_by and not setup.mcp_servers:
            message = (
                "The set lists no MCP server. Unless another at its layer or above does, all of "
                "them are blocked."
            )
            fix = "List them under mcp_servers, or write `mcp_servers: {}` if that is meant."
            log.warn(("agent_settings", "only_listed_mcp_servers"), "blocks-all", message, fix)


def _warn_of(overruled: Overruled, own: str, log: ProblemLog) -> None:
    loser, field, name, winner, unlisted = overruled
    what = setups.named(overruled)
    path: Path = (field, name) if name else ("agent_settings", field)
    if loser == own and unlisted:
        message = (
            f"The live set {winner} allows only servers that are listed at its layer or above."
        )
        message += " A device with both does not get this one."
        log.warn(path, "overruled", message, f"List it in {winner}.")
    elif loser == own:
        message = (
            f"The live set {winner} comes first and has {what} too. A device with both gets that."
        )
        log.warn(path, "overruled", message, "Make the two the same, or keep only one.")
    elif unlisted:
        message = f"This takes {what} of the live set {loser} off the devices that have both."
        path = ("agent_settings", "only_listed_mcp_servers")
        log.warn(path, "overrules", message, "List it here to keep it.")
    else:
        message = f"This replaces {what} of the live set {loser} on the devices that have both."
        log.warn(path, "overrules", message, "Make the two the same, or keep only one.")
