"""Whose files the device sees to, and the orders that their helpers get."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from agentclient.agents.cursor.wiring import exempt_repos, set_entries, user_entries
from agentclient.agents.entries import by_event, sets_of
from agentclient.agents.wiring import Launcher, Wiring, wirings
from agentclient.hook_files.formats import MARK, Entries
from agentclient.install.accounts import Account, accounts, worker_in
from agentclient.install.outcome import Memory, Outcome, Person
from agentclient.install.users import helper_client, reporting
from agentclient.install.users.messages import Layer, Order, ProjectEntry, Receipt, Wired
from agentclient.install.users.reporting import Errand
from agentclient.machine import Machine
from agentclient.policy import presence
from agentclient.policy.release import Policy

MAX_WORKSPACES = 200  # for each account; the one unused for longest is given up
_HELPERS_AT_ONCE = 8


def serve(
    machine: Machine,
    policy: Policy,
    memory: Memory,
    seen: Iterable[tuple[str, str]],
    outcome: Outcome,
) -> None:
    """Run everyone's helper. `memory.people` learns the workspaces `seen`, and the agents found."""
    seen = dict.fromkeys(seen)
    humans = accounts(machine, {*memory.people, *(owner for owner, _ in seen)})
    _learn(machine, memory, humans, seen)
    launcher = machine.spelt(machine.launcher)
    # Without root, the user's file calls the gate too, and has been written with it.
    own_file = memory.scope != "user"
    wired = presence.wired(outcome.agents)
    agents = {it.name: _wired(it, policy, memory, launcher) for it in wirings() if it.name in wired}
    has_cursor = "cursor" in wired
    user = by_event(user_entries(policy, launcher) if own_file and has_cursor else [])
    project = project_entries(policy, launcher) if has_cursor else []
    signs = {
        wiring.name: [sign[2:] for sign in wiring.signs[machine.os] if sign[0] == "~"]
        for wiring in wirings()
    }
    orders = {
        person.account: Order(
            os=machine.os,
            root=machine.root,
            install_home=machine.home,
            home=person.account.home if person.account in humans else "",
            writes_home=own_file,
            signs=signs,
            agents=agents,
            user=_listed(user),
            project=project,
            workspaces=sorted(person.workspaces),
            extra_events=policy["settings"]["extra_events"],
        )
        for person in memory.people.values()
        if person.account in humans or person.workspaces
    }
    errands = _send(machine, orders)
    for account, _, answer in errands:
        if isinstance(answer, Receipt):
            memory.people[account.id].found = sorted(signs.keys() & answer.found)
    wanted: dict[Layer, object] = {"user": user, "project": project}
    reporting.report(errands, [layer for layer, entries in wanted.items() if entries], outcome)


def _wired(wiring: Wiring, policy: Policy, memory: Memory, launcher: str) -> Wired:
    entries = []
    # Without root, the user's own file may be the one that calls the gate in any case.
    if wiring.standby and (memory.scope == "system" or wiring.standby.file != wiring.user_file):
        entries = wiring.entries(policy, Launcher(launcher, memory.tag, in_home=True))
    return Wired(memory.wired_since.get(wiring.name), _listed(by_event(entries)))


def _listed(entries: Entries) -> dict[str, list[dict[str, Any]]]:
    return {event: list(listed) for event, listed in entries.items()}


def project_entries(policy: Policy, launcher: str) -> list[ProjectEntry]:
    return [
        ProjectEntry(
            entry.event,
            entry.value,
            release["repos"],
            release["except_repos"] + exempt_repos(policy, entry.value[MARK]),
        )
        for release in sets_of(policy, "project")
        for entry in set_entries(policy, [release], launcher)
    ]


def withdraw(machine: Machine, memory: Memory) -> Iterator[str]:
    """Take our entries out of everyone's files, and say where that could not be done."""
    known = (person.account for person in memory.people.values())
    orders = {each: Order(os=machine.os) for each in known}
    for account, _, answer in _send(machine, orders):
        if isinstance(answer, Receipt):
            yield from reporting.warnings(account, answer)
        else:
            yield f"The files of {account.name} could not be reached. Our entries remain there."


def _learn(
    machine: Machine, memory: Memory, humans: list[Account], seen: Iterable[tuple[str, str]]
) -> None:
    for account in humans:
        memory.people.setdefault(account.id, Person(account)).account = account
    for owner, reported in seen:
        for folder in _local(machine, reported):
            if worker := worker_in(machine, humans, owner, folder):
                person = memory.people.setdefault(worker.id, Person(worker))
                others = [known for known in person.workspaces if known != folder]
                person.workspaces = [*others, folder][-MAX_WORKSPACES:]


def _send(machine: Machine, orders: dict[Account, Order]) -> list[Errand]:
    def send(account: Account) -> Errand:
        return Errand(
            account, orders[account], helper_client.carry_out(machine, account, orders[account])
        )

    with ThreadPoolExecutor(_HELPERS_AT_ONCE) as pool:
        return list(pool.map(send, orders))


def _local(machine: Machine, folder: str) -> list[str]:
    """A workspace as a helper opens it. Under a root it may be spelt as either system does."""
    inside = folder.startswith(machine.root + os.sep)
    paths = dict.fromkeys([folder] if inside else [machine.local(folder), folder])
    usable = (os.path.normpath(path) for path in paths if os.path.isabs(path) and "\0" not in path)
    return [path for path in usable if path != machine.root]
