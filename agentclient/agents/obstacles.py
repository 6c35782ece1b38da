"""Describes what keeps an agent from calling the gate."""

from typing import NamedTuple

import msgspec


class Obstacle(msgspec.Struct, frozen=True):
    """One thing that keeps an agent from calling the gate.

    A helper reports only its kind, and the service picks the text, so that no user can write to
    the console.
    """

    kind: str
    layer: str
    path: str  # for this device's eyes only
    agent: str = ""


class ObstacleKind(NamedTuple):
    """The problem that an obstacle is reported as, with its cause and its cure."""

    code: str
    detail: str  # {agent} is its title, and {where} the settings at fault
    failing: bool = True


# Those that any agent can meet. Its own are in its `LAYOUT`.
COMMON_KINDS = {
    "silent": ObstacleKind(
        "agent-silent",
        "{agent} is in use, and the gate did not hear its latest session. Restart it, since it may "
        "read its hooks only at start-up. If that does not help, update it, and look for a flag, "
        "variable or container that hides its settings. This clears when the gate hears a newer "
        "session.",
    ),
    "standby-unwritable": ObstacleKind(
        "standby-unwritable",
        "The file in a user's home through which {agent} also calls the gate could not be written. "
        "`policyhub-agent status` on the device says why.",
        failing=False,
    ),
}
