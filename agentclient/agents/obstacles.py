"""What keeps an agent from calling the gate, each with its cause and its cure."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from agentclient.agents import registry
from agentclient.policy.messages import Problem


class Obstacle(msgspec.Struct, frozen=True):
    """As a helper reports it. It picks from the texts here, so no user writes to the console."""

    kind: str
    layer: str
    path: str  # for this device's eyes only
    agent: str = ""


class _Kind(NamedTuple):
    code: str
    detail: str  # {agent} is its title, and {where} the settings at fault
    failing: bool = True


_MAX_PATHS = 20
_WHERE = {
    "server": "the server-managed settings",
    "mdm": "the MDM's policy",
    "system": "the system's settings",
    "user": "a user's settings",
    "project": "a repository's settings",
}
_EXTENSION_OFF = (
    "Its policyhub extension is missing, disabled or not allowed in a user's home. Run `gemini "
    "extensions enable policyhub` as that user, or add `policyhub$` to "
    "`security.allowedExtensions`."
)
_KINDS = {
    "silent": _Kind(
        "agent-silent",
        "{agent} is in use, and the gate did not hear its latest session. Restart it, since it may "
        "read its hooks only at start-up. If that does not help, update it, and look for a flag, "
        "variable or container that hides its settings. This clears when the gate hears a newer "
        "session.",
    ),
    "replaced": _Kind(
        "managed-settings-replaced",
        '{agent} ignores our managed file because of {where}. Add `"managedSourcesBehavior": '
        '"merge"` there. Until then only each user\'s own settings call the gate, and a repository '
        "can switch those off.",
    ),
    "policy-helper": _Kind(
        "managed-settings-replaced",
        "{agent} has a `policyHelper` in {where}, whose output replaces our managed file. Have it "
        "include the hooks of `managed-settings.d/policyhub.json`.",
        failing=False,
    ),
    "user-policy-displaced": _Kind(
        "user-policy-displaced",
        "{agent} ignores a policy under HKCU while any managed file exists, ours included. Move it "
        "to `managed-settings.json`.",
        failing=False,
    ),
    "all-hooks-disabled": _Kind(
        "hooks-switched-off",
        "{agent} does not call the gate because of `disableAllHooks` in {where}. Remove it.",
    ),
    "managed-hooks-only": _Kind(
        "hooks-switched-off",
        "{agent} does not call the gate from a user's settings because of `allowManagedHooksOnly` "
        "in {where}. Let it load our managed file, which takes an install with root.",
    ),
    "hooks-not-enabled": _Kind(
        "hooks-switched-off",
        "{agent} runs no hook because `hooksConfig.enabled` is false in {where}. Remove that.",
    ),
    "disabled-by-name": _Kind(
        "hooks-switched-off",
        "{agent} skips our hooks because `hooksConfig.disabled` names them in {where}. Take the "
        "policyhub names out of that list.",
    ),
    "file-skipped": _Kind(
        "system-file-skipped",
        "{agent} skips its system file, because others than root own or can write to it or a "
        "folder above it. Correct that with `chown root` and `chmod go-w`.",
        failing=False,
    ),
    "standby-unwritable": _Kind(
        "standby-unwritable",
        "The file in a user's home through which {agent} also calls the gate could not be written. "
        "`policyhub-agent status` on the device says why.",
        failing=False,
    ),
    "unreached": _Kind(
        "extension-off", "{agent} skips its system file, and needs ours. " + _EXTENSION_OFF
    ),
    "untrusted-folder": _Kind(
        "extension-off",
        "{agent} does not call the gate in a folder that its user has not trusted. "
        + _EXTENSION_OFF,
    ),
    "extension-off": _Kind(
        "extension-off",
        "{agent} would not call the gate in a folder that is not trusted. " + _EXTENSION_OFF,
        failing=False,
    ),
}


def describe(obstacles: Iterable[Obstacle]) -> tuple[list[Problem], list[str]]:
    """The problems, and for this device's eyes only, where each one's cause lies."""
    problems: dict[str, Problem] = {}
    places: dict[str, None] = {}
    for obstacle in obstacles:
        if (kind := _KINDS.get(obstacle.kind)) and obstacle.agent in registry.NAMES:
            title = registry.load(obstacle.agent).TITLE
            where = _WHERE.get(obstacle.layer, "its settings")
            detail = kind.detail.format(agent=title, where=where)
            problems[detail] = Problem(
                code=kind.code, detail=detail, failing=kind.failing, agent=obstacle.agent
            )
            places[f"For {title}'s problem `{kind.code}`, see {obstacle.path}"] = None
    return [*problems.values()], [*places][:_MAX_PATHS]
