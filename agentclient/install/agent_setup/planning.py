"""Turns the edits that the agents declare into one destination for each file or folder."""

import hashlib
import json
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import msgspec

from agentclient.agents import registry
from agentclient.agents.setup import Edit, File, Folder, Target, Value, skill_fault, support_of
from agentclient.hook_files import owned, syntaxes
from agentclient.hook_files.values import Wanted
from agentclient.policy.agent_setup import AgentSetup, Field, merge
from agentclient.policy.release import Policy

Cause: TypeAlias = Literal["needs-root", "unsafe-name", "error"]


class Destination(msgspec.Struct):
    """A file that gets values beside other people's, or else a file or folder that is ours."""

    path: str  # as the device spells it, or starting with ~/
    agents: list[str] = []
    fields: list[Field] = []
    values: list[Wanted] = []
    value_fields: list[Field] = []  # the field of each value
    files: dict[str, str] = {}  # each one's name as in `owned`, and the digest of its text

    @property
    def in_home(self) -> bool:
        return self.path.startswith("~/")


class Work(msgspec.Struct, dict=True):
    """All that one writer is to keep in place."""

    destinations: list[Destination] = []
    # By `probe_name`, where to look for a developer's own, which one of the machine's would hide.
    probes: dict[str, Destination] = {}
    texts: dict[str, str] = {}  # by digest

    @cached_property
    def digest(self) -> str:
        """Empty if there is nothing to do."""
        return (
            digest_of([self.destinations, self.probes]) if self.destinations or self.probes else ""
        )


class Omission(NamedTuple):
    """Something that is not even tried."""

    cause: Cause
    field: Field | None
    agent: str = ""
    detail: str = ""


class Plan:
    """Where a policy's agent setup goes on one kind of install.

    `hidden` names the probes at which some developer has a server or skill of their own.
    """

    def __init__(self, policy: Policy, *, has_root: bool, hidden: Collection[str] = ()) -> None:
        self.setup = merge(policy["sets"])
        self.destinations: dict[str, Destination] = {}
        self.probes: dict[str, Destination] = {}
        self.texts: dict[str, str] = {}
        self.omissions: list[Omission] = []
        self._digests: dict[str, str] = {}
        setup = self._without_unsafe_skills(self.setup)
        excepted = policy["settings"].get("except_agents", ())
        for agent in registry.NAMES if setup != AgentSetup() else ():
            try:
                if agent not in excepted:
                    self._add_agent(agent, setup, Target(policy["os"], has_root), hidden)
            except Exception as error:  # The other agents, and all hooks, are still written.
                self.omissions.append(Omission("error", None, agent, repr(error)))

    def work(self, destinations: Iterable[Destination], *, probing: bool = False) -> Work:
        chosen = list(destinations)
        texts = {digest: self.texts[digest] for it in chosen for digest in it.files.values()}
        return Work(chosen, self.probes if probing else {}, texts)

    def _without_unsafe_skills(self, setup: AgentSetup) -> AgentSetup:
        skills = {}
        for name, files in setup.skills.items():
            if fault := skill_fault(name, files):
                self.omissions.append(Omission("unsafe-name", "skills", "", f"{name}: {fault}"))
            elif files:
                skills[name] = files
        return setup._replace(skills=skills)

    def _add_agent(
        self, agent: str, setup: AgentSetup, target: Target, hidden: Collection[str]
    ) -> None:
        support = support_of(agent)
        edits = list(support.edits(setup, target))
        if not target.has_root:
            edits = [edit for edit in edits if edit.path.startswith("~/")]
            with_root = {edit.field for edit in support.edits(setup, Target(target.os))}
            lost = sorted(with_root - {edit.field for edit in edits})
            self.omissions += [Omission("needs-root", field, agent) for field in lost]
        for edit in edits:
            if not edit.path.startswith("~/") and (at_home := support.in_home(setup, edit)):
                name = probe_name(edit)
                self._add(self.probes.setdefault(name, Destination(at_home.path)), agent, at_home)
                edit = at_home if name in hidden else edit
            self._add(self.destinations.setdefault(edit.path, Destination(edit.path)), agent, edit)

    def _add(self, destination: Destination, agent: str, edit: Edit) -> None:
        destination.agents = [*dict.fromkeys([*destination.agents, agent])]
        destination.fields = [*dict.fromkeys([*destination.fields, edit.field])]
        if isinstance(edit, Folder | File):
            texts = edit.files if isinstance(edit, Folder) else {"": edit.text}
            destination.files = {name: self._stored(text) for name, text in texts.items()}
            return
        if isinstance(edit, Value):  # As it reads once it is stored, with lists for tuples.
            wanted = Wanted(edit.keys, json.loads(json.dumps(edit.value)), edit.joining)
        else:
            wanted = Wanted(syntaxes.PASSAGE, syntaxes.as_passage(edit.text), "force")
        if wanted not in destination.values:
            destination.values.append(wanted)
            destination.value_fields.append(edit.field)

    def _stored(self, text: str) -> str:
        """Keep a text, and return its digest. Every agent gets the same ones."""
        if text not in self._digests:
            self._digests[text] = owned.digest(text)
            self.texts[self._digests[text]] = text
        return self._digests[text]


def probe_name(edit: Edit) -> str:
    return digest_of([edit.path, edit.keys if isinstance(edit, Value) else ()])[:16]


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(msgspec.to_builtins(value)).encode()).hexdigest()
