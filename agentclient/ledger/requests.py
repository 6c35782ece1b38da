"""Exemption requests on their way to the server, which only root can speak to."""

import msgspec

from agentclient import saved
from agentclient.machine import Machine
from agentclient.policy.messages import ExemptionRequest

MAX_REASON = 1_000
MAX_QUEUED = 100


class Queue(msgspec.Struct):
    requests: dict[str, ExemptionRequest] = {}  # by reference


def queued(machine: Machine) -> list[ExemptionRequest]:
    return list(_load(machine).requests.values())


def queue(machine: Machine, request: ExemptionRequest) -> None:
    waiting = _load(machine).requests | {request.reference: request}
    saved.save(_path(machine), Queue(dict(list(waiting.items())[-MAX_QUEUED:])))


def remove(machine: Machine, reference: str) -> None:
    waiting = _load(machine)
    del waiting.requests[reference]
    saved.save(_path(machine), waiting)


def _load(machine: Machine) -> Queue:
    return saved.load(_path(machine), Queue) or Queue()


def _path(machine: Machine) -> str:
    return machine.state("private", "requests.json")
