"""What the service and a user's helper tell each other.

The service gives an order and gets a receipt, which it reads as untrusted input. The helper keeps
its records at the user's *desk*, a folder in the state that belongs to that user.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec

from agentclient.agents.obstacles import Obstacle
from agentclient.install import foreign_hooks
from agentclient.install.users import reply_limits
from agentclient.machine import HOST_OS, Machine
from agentclient.policy.messages import ForeignHook
from agentclient.policy.release import OS

RECEIPT = "receipt.json"

T = TypeVar("T")
Layer: TypeAlias = Literal["user", "project"]
State: TypeAlias = Literal["written", "pending", "skipped", "failed"]


class ProjectEntry(msgspec.Struct):
    event: str
    value: dict[str, Any]
    repos: list[str]
    except_repos: list[str]


class Wired(msgspec.Struct):
    """An agent that is to call the gate."""

    since: float | None  # when its file was first written
    standby: dict[str, list[dict[str, Any]]]  # the entries for its `Wiring.standby`, if it has one


class Order(msgspec.Struct, kw_only=True):
    """With no entries, it takes ours out of every file."""

    format: int = 1
    os: OS = HOST_OS
    root: str = ""  # these two as in `Machine`
    install_home: str = ""
    home: str = ""  # empty if the account is no person's
    writes_home: bool = True  # False if the user's file calls the gate, and is written with it
    signs: dict[str, list[str]] = {}  # by agent, the paths below a home that show it is installed
    agents: dict[str, Wired] = {}
    user: dict[str, list[dict[str, Any]]] = {}
    project: list[ProjectEntry] = []
    workspaces: list[str] = []
    extra_events: list[str] = []

    @property
    def machine(self) -> Machine:
        return Machine(self.os, self.root, self.install_home)

    def encode(self) -> bytes:
        return json.dumps(msgspec.to_builtins(self)).encode()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.encode()).hexdigest()


class Result(msgspec.Struct):
    layer: Layer
    path: str
    state: State
    cause: str = ""  # names no user and no repository
    warning: str = ""  # for this device's eyes only
    repaired: bool = False


class Missed(msgspec.Struct):
    """A home or a workspace that the helper could not see."""

    layer: Layer
    path: str
    reason: Literal["hangs", "late", "private", "unreadable", "error"]
    warning: str = ""


class Receipt(msgspec.Struct, kw_only=True):
    """What a helper found and did."""

    order: str = ""
    results: list[Result] = []
    missed: list[Missed] = []
    found: list[str] = []  # the agents that are installed in the home
    foreign_hooks: list[ForeignHook] = []
    foreign_hooks_omitted: int = 0
    obstacles: list[Obstacle] = []


def joined(order: Order, parts: Sequence[Receipt]) -> Receipt:
    """One receipt, within the bounds, that holds what each of these does, and nothing twice."""
    hooks, omitted = foreign_hooks.shortlist(hook for part in parts for hook in part.foreign_hooks)
    whole = Receipt(
        order=order.digest,
        results=_distinct(part.results for part in parts),
        missed=_distinct(part.missed for part in parts),
        found=_distinct(part.found for part in parts),
        obstacles=_distinct(part.obstacles for part in parts),
        foreign_hooks=hooks,
        foreign_hooks_omitted=omitted + sum(part.foreign_hooks_omitted for part in parts),
    )
    return reply_limits.cut(whole)


def _distinct(lists: Iterable[list[T]]) -> list[T]:
    return [*{repr(item): item for items in lists for item in items}.values()]
