"""The emergency stop, as MDM sets it."""

from agentclient import files, saved
from agentclient.engine import pause
from agentclient.machine import Machine
from agentclient.sync import sources


def follow_settings(machine: Machine) -> None:
    """Act when the keys change, and otherwise leave `pause` and `pause --end` the last word."""
    path = machine.state("private", "managed-pause.json")
    until, reason = sources.managed_pause(machine)
    followed = saved.load(path, tuple[int, str]) or (0, "")
    if (until, reason) == followed:
        return
    if until:
        pause.start(machine, until, reason)
        saved.save(path, (until, reason))
    else:
        running = pause.current(machine)
        if running and running.until == followed[0]:
            pause.end(machine)
        files.remove(path)
