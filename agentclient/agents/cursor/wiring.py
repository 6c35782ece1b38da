"""Wires Cursor: the entries of its system, user and project files."""

import time
from collections.abc import Iterable, Iterator
from typing import Any

from agentclient.agents.cursor.config import GATE_EVENTS, SYSTEM_FILES
from agentclient.agents.cursor.hooks_file import CursorHooks
from agentclient.agents.entries import GATE, GATE_TIMEOUT, HookEntry, hooks_of, reach, sets_of
from agentclient.agents.wiring import Wiring
from agentclient.hook_files import quoting
from agentclient.hook_files.formats import MARK
from agentclient.machine import Machine
from agentclient.policy.release import Hook, Policy, Release, Settings

# ~/.cursor itself shows nothing, since the user layer makes it.
_EVERYWHERE = ("~/.cursor/extensions", "~/.cursor/cli-config.json", "~/.cursor-server")
_UNIX = (*_EVERYWHERE, "~/.local/share/cursor-agent")


def system_entries(policy: Policy, launcher: str) -> list[HookEntry]:
    """The gate at each of its events, and the hooks of the enterprise and team layers."""
    gate: dict[str, Any] = {
        "command": quoting.command(policy["os"], launcher, "cursor", GATE),
        "timeout": GATE_TIMEOUT,
        **({"failClosed": True} if policy["settings"]["fail_closed"] else {}),
        MARK: GATE,
    }
    own = set_entries(policy, sets_of(policy, "enterprise", "team"), launcher)
    return [*(HookEntry(event, gate) for event in GATE_EVENTS), *own]


def user_entries(policy: Policy, launcher: str) -> list[HookEntry]:
    return set_entries(policy, sets_of(policy, "user"), launcher)


def set_entries(policy: Policy, releases: Iterable[Release], launcher: str) -> list[HookEntry]:
    """An entry for each hook of these sets that Cursor gets."""
    # The client looks at exemptions itself when it runs a hook, so those entries can stay.
    exempt = {each["rule"] for each in _in_force(policy) if "repo" not in each}
    return [
        HookEntry(event, _entry(policy, hook, launcher), release["name"])
        for release in releases
        for event, hook in hooks_of(release, policy["os"])
        if "cursor" in reach(event, hook)
        and (hook["kind"] != "verbatim" or hook["id"] not in exempt)
    ]


def exempt_repos(policy: Policy, hook_id: str) -> list[str]:
    """The repositories whose file leaves this hook out. One that the client runs stays."""
    repos = [it["repo"] for it in _in_force(policy) if it["rule"] == hook_id and "repo" in it]
    hooks = (hook for release in policy["sets"] for _, hook in hooks_of(release, policy["os"]))
    is_verbatim = repos and any(it["id"] == hook_id and it["kind"] == "verbatim" for it in hooks)
    return repos if is_verbatim else []


def _entry(policy: Policy, hook: Hook, launcher: str) -> dict[str, Any]:
    options = dict(hook["options"])
    if hook["kind"] == "verbatim":
        return {**options, MARK: hook["id"]}
    if not policy["settings"]["fail_closed"]:
        # The client applies it to the script. Cursor would apply it to the client as well.
        options.pop("failClosed", None)
    line = quoting.command(policy["os"], launcher, "cursor", "hook", hook["id"])
    return {"command": line, **options, MARK: hook["id"]}


def _in_force(policy: Policy) -> Iterator[Any]:
    return (each for each in policy["exemptions"] if each["expires"] > time.time())


def _format(machine: Machine, settings: Settings, repair: bool) -> CursorHooks:
    return CursorHooks(repair=repair, extra_events=settings["extra_events"])


WIRING = Wiring(
    name="cursor",
    system_files={
        "linux": SYSTEM_FILES["linux"],
        "macos": SYSTEM_FILES["macos"],
        "windows": SYSTEM_FILES["windows"],
    },
    user_file=".cursor/hooks.json",
    install_paths={
        "linux": (*_UNIX, "~/.config/Cursor", "/usr/share/cursor", "/usr/bin/cursor"),
        "macos": (*_UNIX, "~/Library/Application Support/Cursor", "/Applications/Cursor.app"),
        "windows": (*_EVERYWHERE, "~/AppData/Roaming/Cursor", r"C:\Program Files\cursor"),
    },
    format=_format,
    entries=lambda policy, launcher: system_entries(policy, launcher.path),
)
