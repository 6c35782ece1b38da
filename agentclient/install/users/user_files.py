"""Updates every user's files, by sending each one's helper a request."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from agentclient import files
from agentclient.agents.cursor.wiring import exempt_repos, set_entries, user_entries
from agentclient.agents.entries import by_event, sets_of
from agentclient.agents.wiring import Launcher, Wiring, wirings
from agentclient.hook_files.formats import MARK, Entries
from agentclient.install.accounts import Account, account_for_workspace, with_callers
from agentclient.install.agent_setup import reporting as setup_reporting
from agentclient.install.agent_setup import service
from agentclient.install.agent_setup.planning import Work
from agentclient.install.agent_setup.writing import SetupResult
from agentclient.install.outcome import InstallOutcome, InstallState, UserState
from agentclient.install.users import helper_client, reporting
from agentclient.install.users.messages import (
    HelperReply,
    HelperRequest,
    Layer,
    ProjectEntry,
    WiredAgent,
)
from agentclient.install.users.reporting import HelperRun
from agentclient.machine import Machine
from agentclient.policy import presence
from agentclient.policy.messages import Tamper
from agentclient.policy.release import Policy, collects_tools

MAX_WORKSPACES = 200  # for each account; the one unused for longest is given up
_HELPERS_AT_ONCE = 8


def update(
    machine: Machine,
    policy: Policy,
    state: InstallState,
    listed: list[Account],
    seen: Iterable[tuple[str, str]],
    outcome: InstallOutcome,
    setup: Work,
) -> None:
    """Run everyone's helper. `state.people` learns the workspaces `seen`, and what was found."""
    seen = dict.fromkeys(seen)
    humans = with_callers(machine, listed, {*state.people, *(owner for owner, _ in seen)})
    _remember_workspaces(machine, state, humans, seen)
    launcher = machine.command_path(machine.launcher)
    # Without root, the user's file calls the gate too, and has been written with it.
    own_file = state.scope != "user"
    wired = presence.wired(outcome.agents)
    agents = {it.name: _wired(it, policy, state, launcher) for it in wirings() if it.name in wired}
    has_cursor = "cursor" in wired
    user = by_event(user_entries(policy, launcher) if own_file and has_cursor else [])
    project = project_entries(policy, launcher) if has_cursor else []
    install_paths = {
        wiring.name: [path[2:] for path in wiring.install_paths[machine.os] if path[0] == "~"]
        for wiring in wirings()
    }
    requests = {
        person.account: HelperRequest(
            os=machine.os,
            root=machine.root,
            install_home=machine.home,
            home=person.account.home if person.account in humans else "",
            writes_home=own_file,
            install_paths=install_paths,
            agents=agents,
            user=_listed(user),
            project=project,
            workspaces=sorted(person.workspaces),
            extra_events=policy["settings"]["extra_events"],
            setup=setup.digest,
            collect_tools=collects_tools(policy),
        )
        for person in state.people.values()
        if person.account in humans or person.workspaces
    }
    with contextlib.suppress(OSError):  # The helpers then report that it is missing.
        service.publish(machine, setup)
    runs = _send(machine, requests)
    _note_setup(machine, setup, runs, state, outcome)
    for account, _, answer in runs:
        outcome.tools[account.id] = answer.tools if isinstance(answer, HelperReply) else None
        if isinstance(answer, HelperReply):
            state.people[account.id].found = sorted(install_paths.keys() & answer.found)
    wanted: dict[Layer, object] = {"user": user, "project": project}
    reporting.report(runs, [layer for layer, entries in wanted.items() if entries], outcome)


def _note_setup(
    machine: Machine,
    work: Work,
    runs: list[HelperRun],
    state: InstallState,
    outcome: InstallOutcome,
) -> None:
    results = {
        account.id: answer.setup if isinstance(answer, HelperReply) else None
        for account, request, answer in runs
        if request.home
    }
    for account_id, person in state.people.items():
        result = results.get(account_id, SetupResult())
        if result and not result.warning:
            person.occupied = sorted(work.probes.keys() & result.occupied)
    for result in filter(None, results.values()):
        agents = {it.agents[0] for it in work.destinations if it.path in result.repaired}
        outcome.tampering += [
            Tamper(time=int(time.time()), agent=agent, layer="user", change="changed")
            for agent in sorted(agents)
        ]
        if result.warning:  # The work's file may be damaged, so the next round writes it again.
            with contextlib.suppress(OSError):
                files.remove(service.work_file(machine, work.digest))
    setup_reporting.report_writes(work.destinations, [*results.values()], outcome)


def _wired(wiring: Wiring, policy: Policy, state: InstallState, launcher: str) -> WiredAgent:
    entries = []
    # Without root, the user's own file may be the one that calls the gate in any case.
    if wiring.fallback and (state.scope == "system" or wiring.fallback.file != wiring.user_file):
        entries = wiring.entries(policy, Launcher(launcher, state.tag, in_home=True))
    return WiredAgent(state.wired_since.get(wiring.name), _listed(by_event(entries)))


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


def withdraw(machine: Machine, state: InstallState) -> Iterator[str]:
    """Take our entries out of everyone's files, and say where that could not be done."""
    known = (person.account for person in state.people.values())
    requests = {each: HelperRequest(os=machine.os, root=machine.root) for each in known}
    for account, _, answer in _send(machine, requests):
        if isinstance(answer, HelperReply):
            yield from reporting.warnings(account, answer)
            yield from setup_reporting.leftovers(answer.setup or SetupResult())
        else:
            yield f"The files of {account.name} could not be reached. Our entries remain there."


def _remember_workspaces(
    machine: Machine, state: InstallState, humans: list[Account], seen: Iterable[tuple[str, str]]
) -> None:
    for account in humans:
        state.people.setdefault(account.id, UserState(account)).account = account
    for owner, reported in seen:
        for folder in _local(machine, reported):
            if user := account_for_workspace(machine, humans, owner, folder):
                person = state.people.setdefault(user.id, UserState(user))
                others = [known for known in person.workspaces if known != folder]
                person.workspaces = [*others, folder][-MAX_WORKSPACES:]


def _send(machine: Machine, requests: dict[Account, HelperRequest]) -> list[HelperRun]:
    def send(account: Account) -> HelperRun:
        return HelperRun(
            account, requests[account], helper_client.send(machine, account, requests[account])
        )

    with ThreadPoolExecutor(_HELPERS_AT_ONCE) as pool:
        return list(pool.map(send, requests))


def _local(machine: Machine, folder: str) -> list[str]:
    """A workspace as a helper opens it. Under a root it may be spelt as either system does."""
    inside = folder.startswith(machine.root + os.sep)
    paths = dict.fromkeys([folder] if inside else [machine.local(folder), folder])
    usable = (os.path.normpath(path) for path in paths if os.path.isabs(path) and "\0" not in path)
    return [path for path in usable if path != machine.root]
