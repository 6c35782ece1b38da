"""What the service and a user's helper tell each other.

They meet at the user's *desk*, a folder in the state that belongs to that user. It holds the
records of their files and the helper's last receipt, which the service reads as untrusted input.
"""

import hashlib
import json
from typing import Any, Literal, TypeAlias

import msgspec

from agentclient.policy.messages import ForeignHook

RECEIPT = "receipt.json"

State: TypeAlias = Literal["written", "pending", "skipped", "failed"]


class ProjectEntry(msgspec.Struct):
    event: str
    value: dict[str, Any]
    repos: list[str]
    except_repos: list[str]


class Order(msgspec.Struct, kw_only=True):
    """With no entries, it takes ours out of every file."""

    format: int = 1
    home: str = ""  # empty if the user layer is not this helper's to write
    user: dict[str, list[dict[str, Any]]] = {}
    project: list[ProjectEntry] = []
    workspaces: list[str] = []
    extra_events: list[str] = []

    def encode(self) -> bytes:
        return json.dumps(msgspec.to_builtins(self)).encode()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.encode()).hexdigest()


class Result(msgspec.Struct):
    layer: Literal["user", "project"]
    path: str
    state: State
    cause: str = ""  # names no user and no repository
    warning: str = ""  # for this device's eyes only
    repaired: bool = False


class Receipt(msgspec.Struct, kw_only=True):
    order: str
    results: list[Result] = []
    foreign_hooks: list[ForeignHook] = []
    # While these paths keep their stamps, the same order would come to the same result.
    stamps: dict[str, str] = {}
