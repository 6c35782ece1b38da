"""Telling the server that this device is failing, when a round cannot say so in its report."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from agentclient.machine import Machine
from agentclient.policy.messages import CheckIn, CheckInAnswer, Problem
from agentclient.sync import config_sources, device, state
from agentclient.sync.failures import LocalFailure
from agentclient.sync.transport import Server

STUCK_AFTER = 15 * 60
_TIMEOUT = 10
_STUCK = Problem(
    code="round-stuck",
    detail="A sync has not ended after 15 minutes, so no new policy arrives. Restart the service. "
    "If that does not help, run `policyhub-agent doctor`.",
    failing=True,
)


def send(machine: Machine, problem: Problem) -> None:
    """Record the problem for `status` and tell the server, as far as possible. Never raises."""
    device_state = state.State(scope=state.default_scope(machine))
    with suppress(Exception):
        device_state = state.load(machine)
        if problem not in device_state.all_problems():
            device_state.problems["round"] = [problem]
            state.save(machine, device_state)
    with suppress(Exception):
        if record := device.load(machine):
            config = config_sources.load(machine)
            device_state.configured_groups = config.groups
            # With no counter, since the round that is in trouble may be using the next.
            message = CheckIn(
                versions={}, report=state.short_report(machine, device_state, problem)
            )
            with closing(Server(machine, config, timeout=_TIMEOUT)) as server:
                server.credential = record.enrolled.credential
                server.post("check-in", message, CheckInAnswer)


@contextmanager
def watchdog(machine: Machine) -> Iterator[None]:
    """Report a stuck round if the block hangs."""
    timer = threading.Timer(STUCK_AFTER, send, [machine, _STUCK])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


@contextmanager
def on_disk_error(machine: Machine) -> Iterator[None]:
    """Report an OSError from the block, which keeps a round from even starting, and re-raise it."""
    try:
        yield
    except OSError as error:
        send(machine, LocalFailure("round", error).problem())
        raise
