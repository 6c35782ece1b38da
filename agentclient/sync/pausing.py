"""The emergency stop, as an administrator or MDM sets it."""

from agentclient import files, state_files
from agentclient.engine import pause
from agentclient.errors import ClientError
from agentclient.machine import Machine
from agentclient.sync import config_sources, disk


def start(machine: Machine, until: int, reason: str) -> None:
    """Pause, even on a full disk."""
    try:
        with disk.reserve_freed(machine, "pause"):
            pause.start(machine, until, reason)
    except OSError as error:
        for problem in disk.problems(machine):
            raise ClientError(f"Cannot pause: {error.strerror}. {problem.detail}") from error
        raise


def follow_settings(machine: Machine) -> None:
    """Start or end a pause as the settings ask.

    Act when the keys change, and otherwise leave `pause` and `pause --end` the last word.
    """
    path = machine.state("private", "managed-pause.json")
    until, reason = config_sources.managed_pause(machine)
    followed = state_files.load(path, tuple[int, str]) or (0, "")
    if (until, reason) == followed:
        return
    if until:
        start(machine, until, reason)
        with disk.reserve_freed(machine, "pause"):
            state_files.save(path, (until, reason))
    else:
        running = pause.current(machine)
        if running and running.until == followed[0]:
            pause.end(machine)
        files.remove(path)
