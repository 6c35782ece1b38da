"""The emergency stop. While it lasts the gate has no objection and runs no hooks."""

from __future__ import annotations

import time

from agentclient import files, lightjson
from agentclient.errors import LimitError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.machine import Machine

_MAX_BYTES = 64 * 1024


class Pause:
    __slots__ = ("reason", "until")

    def __init__(self, until: int, reason: str) -> None:
        self.until = until  # Unix seconds
        self.reason = reason


def start(machine: Machine, until: int, reason: str) -> None:
    document = {"format": 1, "until": until, "reason": reason[:1000]}
    files.write_atomic(machine.state("pause.json"), lightjson.dumps(document).encode())


def end(machine: Machine) -> bool:
    """Ends the pause. Returns whether there was one, running or over."""
    return files.remove(machine.state("pause.json"))


def current(machine: Machine, now: float | None = None) -> Pause | None:
    try:
        data = files.read(machine.state("pause.json"), _MAX_BYTES)
        if data is None:
            return None
        document = lightjson.loads(data.decode())
        pause = Pause(int(document["until"]), str(document["reason"]))
    except (OSError, LimitError, ValueError, LookupError, TypeError, OverflowError):
        return None
    return pause if pause.until > (time.time() if now is None else now) else None
