"""The user and project layers of every account, written through each one's helper."""

import collections
import os
import time
from collections.abc import Iterable, Iterator
from typing import Literal

from agentclient.errors import ClientError
from agentclient.install import desks, plan
from agentclient.install.accounts import Account, worker_in
from agentclient.install.formats import MARK
from agentclient.install.orders import Order, ProjectEntry, Receipt, Result
from agentclient.install.outcome import Memory, Outcome, Person
from agentclient.machine import Machine
from agentclient.policy.messages import LayerReport, Problem, Tamper
from agentclient.policy.release import Policy

MAX_WORKSPACES = 200  # for each account; the one unused for longest is given up


def learn(
    machine: Machine, memory: Memory, humans: list[Account], seen: Iterable[tuple[str, str]]
) -> None:
    for account in humans:
        memory.people.setdefault(account.id, Person(account)).account = account
    for owner, reported in dict.fromkeys(seen):
        folder = _local(machine, reported)
        if folder and (worker := worker_in(machine, humans, owner, folder)):
            person = memory.people.setdefault(worker.id, Person(worker))
            others = [known for known in person.workspaces if known != folder]
            person.workspaces = [*others, folder][-MAX_WORKSPACES:]


def write_layers(
    machine: Machine, policy: Policy, memory: Memory, humans: list[Account], outcome: Outcome
) -> None:
    launcher = machine.spelt(machine.launcher)
    # Without root, the user's file calls the gate too, and has been written with it.
    own_file = memory.scope != "user"
    user = plan.by_event(plan.user_entries(policy, launcher) if own_file else [])
    project = project_entries(policy, launcher)
    results: list[Result] = []
    for person in memory.people.values():
        order = Order(
            home=person.account.home if own_file and person.account in humans else "",
            user={event: list(entries) for event, entries in user.items()},
            project=project,
            workspaces=sorted(person.workspaces),
            extra_events=policy["settings"]["extra_events"],
        )
        if not person.account.home or os.path.isdir(person.account.home):
            results += _send(machine, person.account, order, outcome)
    outcome.files += [result.path for result in results if result.state == "written"]
    outcome.warnings += [result.warning for result in results if result.warning]
    if user:
        _summarise("user", results, outcome, "no account has a home yet")
    if project:
        _summarise("project", results, outcome, "no matching repository has been opened yet")


def project_entries(policy: Policy, launcher: str) -> list[ProjectEntry]:
    return [
        ProjectEntry(
            entry.event,
            entry.value,
            release["repos"],
            release["except_repos"] + plan.exempt_repos(policy, entry.value[MARK]),
        )
        for release in plan.sets_of(policy, "project")
        for entry in plan.set_entries(policy, [release], launcher)
    ]


def withdraw(machine: Machine, memory: Memory) -> Iterator[str]:
    """Take our entries out of everyone's files, and say where that could not be done."""
    for account in (person.account for person in memory.people.values()):
        if os.path.isdir(desks.desk_of(machine, account)):
            receipt, _ = _attempt(machine, account, Order())
            if receipt is None:
                yield f"The files of {account.name} could not be reached. Our entries remain there."
            else:
                yield from (result.warning for result in receipt.results if result.warning)


def _attempt(machine: Machine, account: Account, order: Order) -> tuple[Receipt | None, bool]:
    try:
        return desks.carry_out(machine, account, order)
    except (ClientError, OSError):
        return None, False


def _send(machine: Machine, account: Account, order: Order, outcome: Outcome) -> list[Result]:
    receipt, fresh = _attempt(machine, account, order)
    if receipt is None:
        cause = "waits for its user's next hook"
        waiting = [Result("user", "", "pending", cause)] if order.home else []
        return waiting + ([Result("project", "", "pending", cause)] if order.workspaces else [])
    outcome.foreign_hooks += receipt.foreign_hooks
    if fresh and any(result.repaired for result in receipt.results):
        now = int(time.time())
        outcome.tampering.append(Tamper(time=now, agent="cursor", layer="user", change="changed"))
    return receipt.results


def _summarise(
    layer: Literal["user", "project"], results: list[Result], outcome: Outcome, idle: str
) -> None:
    own = [result for result in results if result.layer == layer]
    states = {result.state for result in own}
    causes = collections.Counter(result.cause[:100] for result in own if result.cause)
    detail = "; ".join(
        f"1 {layer} file {cause}" if count == 1 else f"each of {count} {layer} files {cause}"
        for cause, count in sorted(causes.items())[:10]
    )
    report = LayerReport(layer=layer, state="pending", detail=detail if own else idle)
    report.files = sum(result.state == "written" for result in own)
    for state in ("written", "skipped", "pending", "failed"):
        report.state = state if state in states else report.state
    outcome.agents[0].layers.append(report)
    if states & {"skipped", "failed"}:
        outcome.problems.append(Problem(code=f"{layer}-file-skipped", detail=detail))


def _local(machine: Machine, folder: str) -> str | None:
    """A workspace as this process opens it. Under a root, it has to exist to have an owner."""
    if "\0" in folder:
        return None
    if not machine.root:
        return os.path.normpath(folder) if os.path.isabs(folder) else None
    candidates = (path for path in (machine.local(folder), folder) if os.path.isabs(path))
    real = (os.path.normpath(path) for path in candidates if os.path.isdir(path))
    return next((path for path in real if path != machine.root), None)
