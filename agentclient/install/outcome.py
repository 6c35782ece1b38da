"""What writing the agents' files reports, and the state that it keeps for the next time."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterable
from typing import Literal, TypeAlias

import msgspec

from agentclient.agents.obstacles import Obstacle
from agentclient.hook_files.formats import FileEntry
from agentclient.install.accounts import Account
from agentclient.machine import Machine
from agentclient.policy.messages import AgentReport, ForeignHook, Problem, Scope, Tamper, ToolList

Command: TypeAlias = str | list[str]  # a line for a shell, or a program and its arguments


class SetupStatus(msgspec.Struct):
    """A file or folder of the agent setup. Its fields are public, in `status --json`."""

    path: str  # one that starts with ~/ stands for that of every home
    agents: list[str]
    fields: list[str]
    state: Literal["written", "pending", "clash", "failed"]


class InstallOutcome(msgspec.Struct):
    # For the server: these name no user and no repository.
    agents: list[AgentReport] = []
    problems: list[Problem] = []
    foreign_hooks: list[ForeignHook] = []
    foreign_hooks_omitted: int = 0
    tampering: list[Tamper] = []
    # For this device alone.
    warnings: list[str] = []
    obstacles: list[Obstacle] = []
    files: list[str] = []  # that hold our entries
    setup_files: list[SetupStatus] = []
    commands: dict[str, Command] = {}  # each agent's call to the gate, as read from its file
    tools: dict[str, ToolList | None] = {}  # by account id; None where its helper gave no reply
    changed: bool = False  # the launcher, or a file that calls the gate

    def fail(self, machine: Machine, code: str, detail: str, agent: str = "") -> None:
        detail = without_home(machine, detail)
        self.problems.append(Problem(code=code, detail=detail, failing=True, agent=agent))


class UserState(msgspec.Struct):
    account: Account
    workspaces: list[str] = []  # the latest last
    found: list[str] = []  # the agents in their home, when it was last seen
    occupied: list[str] = []  # likewise, the agent setup's probes that found something of theirs


class InstallState(msgspec.Struct):
    format: int = 1
    scope: Scope = "system"
    stamps: dict[str, str] = {}
    written: dict[str, str] = {}  # by agent, the fingerprint of our entries
    wired_since: dict[str, float] = {}  # by agent
    tag: str = msgspec.field(default_factory=lambda: secrets.token_hex(4))  # for `Launcher.tag`
    repairs: dict[str, list[int]] = {}  # by agent, their times
    people: dict[str, UserState] = {}  # by account id

    @property
    def occupied(self) -> set[str]:
        return {name for person in self.people.values() for name in person.occupied}


def fingerprint(entries: Iterable[FileEntry]) -> str:
    """A digest of our entries among these."""
    ours = sorted(
        json.dumps(found[:2], default=str, sort_keys=True) for found in entries if found.ours
    )
    return hashlib.sha256("\n".join(ours).encode()).hexdigest()


def records_dir(machine: Machine) -> str:
    """The folder of the records that restore the service's files."""
    return os.path.join(machine.private_dir, "files")


def without_home(machine: Machine, text: str) -> str:
    """The text with ~ for the home's path, which names its user."""
    return text.replace(machine.home, "~") if machine.home else text
