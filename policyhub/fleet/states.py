"""A device's coverage states, and the causes behind them. Needs no Django."""

from typing import NamedTuple

from agentclient.agents import registry
from agentclient.agents.wiring import wirings

# Worst first. A device shows the first that holds.
STATES = {
    "missing": "In the MDM inventory, not enrolled",
    "stale": "No check-in for 7 days",
    "failing": "Refused or could not write its policy, or an agent does not call the gate",
    "drifted": "Someone else keeps changing our entries",
    "behind": "Not on its releases after two check-in periods",
    "unprotected": "Nothing enforcing applies, or it is paused",
    "installed": "Files right and self-test passed",
    "proven": "An agent called the gate within 14 days",
}
COVERED = ("proven", "installed")


class Cause(NamedTuple):
    state: str
    title: str
    advice: str


_NEED_ROOT = " or ".join(registry.load(it.name).TITLE for it in wirings() if not it.user_file)
_DOCTOR = "Run `policyhub-agent doctor` on the device."

CAUSES = {
    "not-enrolled": Cause(
        "missing", "Not enrolled", "Deploy the client and its configuration through your MDM."
    ),
    "silent": Cause(
        "stale",
        "No check-in for 7 days",
        f"If the device is gone, retire it. If not, its service or its network is down. {_DOCTOR}",
    ),
    "problem": Cause(
        "failing", "The client reports a problem", f"Its report gives the cause. {_DOCTOR}"
    ),
    "write-failed": Cause(
        "failing",
        "Could not write the agent's file",
        f"Check the file's permissions and the free space on the disk. {_DOCTOR}",
    ),
    "self-test-failed": Cause(
        "failing",
        "The self-test failed",
        f"The installed hook did not answer as it should. Reinstall the package. {_DOCTOR}",
    ),
    "tampering": Cause(
        "drifted",
        "Our entries keep being changed",
        "The client repairs them each time. Look for another tool or MDM script that writes the "
        "same file.",
    ),
    "old-release": Cause(
        "behind",
        "Not on its releases",
        "A device that is offline catches up at its next check-in. If this one is online, run "
        "`policyhub-agent sync` on it.",
    ),
    "no-report": Cause(
        "unprotected",
        "Enrolled, and not yet synced",
        "Wait a minute, or run `policyhub-agent sync` on the device.",
    ),
    "uninstalled": Cause(
        "unprotected", "The client was uninstalled", "Install it again, or retire the device."
    ),
    "revoked": Cause(
        "unprotected",
        "Revoked",
        "It keeps its last policy and gets no new one. Enroll it again, or retire it.",
    ),
    "paused": Cause(
        "unprotected", "Paused", "Wait for the pause to end, or have its administrator lift it."
    ),
    "no-policy": Cause(
        "unprotected",
        "No enforcing policy applies",
        "Publish a set in enforce mode that selects this device, or change its groups. A hook "
        "reaches other agents than Cursor only if its `agents` names them. Of the agent setup, "
        "only `only_listed_mcp_servers` counts.",
    ),
    "left-out": Cause(
        "unprotected",
        "An agent is installed and not wired",
        "Take it out of the `except_agents` setting, or remove it from the device. Without root, "
        f"the client cannot wire {_NEED_ROOT}.",
    ),
    "not-wired": Cause(
        "unprotected", "The gate is not wired in", f"The agent's file is not written. {_DOCTOR}"
    ),
    "not-called": Cause(
        "installed",
        "No agent has called the gate within 14 days",
        "Use the agent once. If it is in use, restart it: it may read its hooks only at start-up.",
    ),
    "partly-called": Cause(
        "installed",
        "One agent has called the gate, and another has not within 14 days",
        "Nothing, if that one is idle. Use it once to prove it too.",
    ),
    "untested": Cause(
        "installed",
        "Files written, self-test not run",
        "The client manages this system's files from another one, so it cannot run the hook.",
    ),
    "called": Cause("proven", "An agent called the gate", "Nothing."),
}
