"""What the service and a user's helper tell each other.

The service sends a request and gets a reply, which it reads as untrusted input. The helper keeps
its records in `Machine.helper_dir`, a folder in the state that belongs to that user.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias, TypeVar

import msgspec

from agentclient.agents.obstacles import Obstacle
from agentclient.install import foreign_hooks
from agentclient.install.agent_setup.writing import SetupResult
from agentclient.install.users import reply_limits
from agentclient.machine import HOST_OS, Machine
from agentclient.policy.messages import ForeignHook, ToolList
from agentclient.policy.release import OS

REPLY_FILE = "receipt.json"

T = TypeVar("T")
Layer: TypeAlias = Literal["user", "project"]
State: TypeAlias = Literal["written", "pending", "skipped", "failed"]


class ProjectEntry(msgspec.Struct):
    event: str
    value: dict[str, Any]
    repos: list[str]
    except_repos: list[str]


class WiredAgent(msgspec.Struct):
    """An agent that is to call the gate."""

    since: float | None  # when its file was first written
    # The entries for its `Wiring.fallback`, if it has one.
    fallback: dict[str, list[dict[str, Any]]] = msgspec.field(name="standby")


class HelperRequest(msgspec.Struct, kw_only=True):
    """What a user's files are to hold. With no entries, it takes ours out of every file."""

    format: int = 1
    os: OS = HOST_OS
    root: str = ""  # these two as in `Machine`
    install_home: str = ""
    home: str = ""  # empty if the account is no person's
    writes_home: bool = True  # False if the user's file calls the gate, and is written with it
    # By agent, the paths below a home that show it is installed.
    install_paths: dict[str, list[str]] = msgspec.field(default_factory=dict, name="signs")
    agents: dict[str, WiredAgent] = {}
    user: dict[str, list[dict[str, Any]]] = {}
    project: list[ProjectEntry] = []
    workspaces: list[str] = []
    extra_events: list[str] = []
    setup: str = ""  # the digest of the agent setup's work for a home, if there is any
    collect_tools: bool = False

    @property
    def machine(self) -> Machine:
        return Machine(self.os, self.root, self.install_home)

    def encode(self) -> bytes:
        return json.dumps(msgspec.to_builtins(self)).encode()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.encode()).hexdigest()


class FileResult(msgspec.Struct):
    layer: Layer
    path: str
    state: State
    cause: str = ""  # names no user and no repository
    warning: str = ""  # for this device's eyes only
    repaired: bool = False


class MissedFolder(msgspec.Struct):
    """A home or a workspace that the helper could not see."""

    layer: Layer
    path: str
    reason: Literal["hangs", "late", "private", "unreadable", "error"]
    warning: str = ""


class HelperReply(msgspec.Struct, kw_only=True):
    """What a helper found and did."""

    request_digest: str = msgspec.field(default="", name="order")
    results: list[FileResult] = []
    missed: list[MissedFolder] = []
    found: list[str] = []  # the agents that are installed in the home
    foreign_hooks: list[ForeignHook] = []
    foreign_hooks_omitted: int = 0
    obstacles: list[Obstacle] = []
    setup: SetupResult | None = None  # None if the home was not reached
    tools: ToolList = msgspec.field(default_factory=ToolList)


def merge_replies(request: HelperRequest, parts: Sequence[HelperReply]) -> HelperReply:
    """One reply, within the limits, that holds what each of these does, and nothing twice."""
    hooks, omitted = foreign_hooks.shortlist(hook for part in parts for hook in part.foreign_hooks)
    whole = HelperReply(
        request_digest=request.digest,
        results=_distinct(part.results for part in parts),
        missed=_distinct(part.missed for part in parts),
        found=_distinct(part.found for part in parts),
        obstacles=_distinct(part.obstacles for part in parts),
        setup=next((part.setup for part in parts if part.setup), None),
        foreign_hooks=hooks,
        foreign_hooks_omitted=omitted + sum(part.foreign_hooks_omitted for part in parts),
    )
    return reply_limits.cut(whole)


def _distinct(lists: Iterable[list[T]]) -> list[T]:
    return [*{repr(item): item for items in lists for item in items}.values()]
