"""Bringing every agent's files on a device in line with its policy."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator, Mapping

from agentclient import files, state_files
from agentclient.agents.setup import support_of
from agentclient.agents.wiring import wirings
from agentclient.errors import ClientError
from agentclient.hook_files import managed
from agentclient.install import foreign_hooks, launcher
from agentclient.install.accounts import Account, accounts
from agentclient.install.agent_setup import reporting, service
from agentclient.install.agent_setup.planning import Plan, Work
from agentclient.install.gate_files import GateFile, gate_files
from agentclient.install.outcome import InstallOutcome, InstallState, fingerprint
from agentclient.install.survey import Survey, describe_obstacles
from agentclient.install.users import user_files
from agentclient.machine import Machine
from agentclient.policy import presence
from agentclient.policy.agent_setup import AgentSetup, merge
from agentclient.policy.messages import AgentReport, LayerReport, Problem, Scope, Tamper
from agentclient.policy.release import Policy

_DAY = 24 * 60 * 60


def apply(
    machine: Machine,
    policy: Policy,
    workspaces: Iterable[tuple[str, str]] = (),
    *,
    scope: Scope = "system",
    listed: list[Account] | None = None,
) -> InstallOutcome:
    """Write the launcher and every layer. What cannot be written is reported, not raised.

    `workspaces` pairs an account's id or name with a folder that its hooks have reported since the
    last call. `listed` has the device's accounts, if the caller has listed them already. The
    helpers run with no lock held, so that no repair waits for a user's files.
    """
    occupied = load_state(machine).occupied
    outcome, updated = _write_all(machine, policy, workspaces, scope, listed)
    if updated.occupied != occupied:  # Some of the setup has to move into the homes, or back.
        first = outcome
        outcome, updated = _write_all(machine, policy, (), scope, listed)
        outcome.tampering += first.tampering
        outcome.changed |= first.changed
    in_homes = {name for person in updated.people.values() for name in person.found}
    for wiring, report in zip(wirings(), outcome.agents, strict=True):
        report.found = wiring.name in in_homes or wiring.found(machine)
    setup = merge(policy["sets"])
    for name in presence.wired(outcome.agents):
        system = Survey(machine, name)
        outcome.foreign_hooks += system.foreign_hooks()
        outcome.obstacles += system.obstacles()
        if setup != AgentSetup():
            outcome.obstacles += support_of(name).obstacles(setup, system.sources)
    outcome.foreign_hooks, omitted = foreign_hooks.shortlist(outcome.foreign_hooks)
    outcome.foreign_hooks_omitted += omitted
    problems, warnings = describe_obstacles(outcome.obstacles)
    outcome.problems += problems
    outcome.warnings += warnings
    return outcome


def wire(machine: Machine, policy: Policy, *, scope: Scope = "system") -> InstallOutcome:
    """Write the launcher, the files that call the gate, and the machine's agent setup."""
    return _write_own_files(machine, policy, scope)[0]


def _write_all(
    machine: Machine,
    policy: Policy,
    workspaces: Iterable[tuple[str, str]],
    scope: Scope,
    listed: list[Account] | None,
) -> tuple[InstallOutcome, InstallState]:
    outcome, for_homes = _write_own_files(machine, policy, scope)
    updated = load_state(machine)
    updated.scope = scope
    if os.path.exists(machine.launcher):
        listed = accounts(machine) if listed is None else listed
        user_files.update(machine, policy, updated, listed, workspaces, outcome, for_homes)
        with _editing_state(machine, outcome) as state:
            state.people = updated.people
    return outcome, updated


def _write_own_files(machine: Machine, policy: Policy, scope: Scope) -> tuple[InstallOutcome, Work]:
    """Write what no helper does. Also returns the agent setup that is left to the helpers."""
    outcome = InstallOutcome()
    with _editing_state(machine, outcome) as state:
        if machine.home and state.written and state.scope != scope:
            _leave_scope(machine, policy, state, outcome)
        last_stamps, state.scope, state.stamps = state.stamps, scope, {}
        _install_launcher(machine, state, outcome)
        usable = {each.name: each for each in gate_files(machine, scope, policy["settings"])}
        _wire_agents(machine, usable, policy, state, last_stamps, outcome)
        plan = Plan(policy, has_root=scope == "system", hidden=state.occupied)
        own, for_homes = service.share_out(machine, plan, (it.file for it in usable.values()))
        reporting.report_plan(plan, outcome)
        _write_setup(machine, own, usable, state, outcome)
        for report in outcome.agents:
            _count_repairs(state, report)
    return outcome, for_homes


def files_changed(machine: Machine) -> bool:
    """Whether a file that `wire` writes has changed since it last ran."""
    return any(managed.stamp(path) != was for path, was in load_state(machine).stamps.items())


def lock(machine: Machine) -> files.Lock:
    files.make_dirs(machine.private_dir, 0o700)
    return files.Lock(os.path.join(machine.private_dir, "layers.lock"), wait=180)


def load_state(machine: Machine) -> InstallState:
    return state_files.load(_state_file(machine), InstallState) or InstallState()


def _state_file(machine: Machine) -> str:
    return os.path.join(machine.private_dir, "layers.json")


@contextlib.contextmanager
def _editing_state(machine: Machine, outcome: InstallOutcome) -> Iterator[InstallState]:
    with lock(machine):
        state = load_state(machine)
        yield state
        try:
            state_files.save(_state_file(machine), state)
        except OSError as error:
            detail = f"The installer's state could not be saved: {error.strerror}"
            problem = Problem(code="state-unwritable", detail=detail, failing=True)
            if problem not in outcome.problems:
                outcome.problems.append(problem)


def _wire_agents(
    machine: Machine,
    usable: Mapping[str, GateFile],
    policy: Policy,
    state: InstallState,
    last_stamps: dict[str, str],
    outcome: InstallOutcome,
) -> None:
    """Wire every agent, installed or not, so that its very first session is guarded."""
    for wiring in wirings():
        gate_file, report = usable.get(wiring.name), AgentReport(name=wiring.name)
        outcome.agents.append(report)
        if gate_file is None:
            report.layers.append(LayerReport(layer="user", state="skipped", detail="needs root"))
        elif gate_file.name in policy["settings"].get("except_agents", ()):
            detail = "named in the except_agents setting"
            report.layers.append(LayerReport(layer=gate_file.layer, state="skipped", detail=detail))
            if gate_file.file.is_managed:
                _unwire(gate_file, state, outcome)
        elif os.path.exists(machine.launcher):
            _wire(gate_file, policy, state, last_stamps.get(gate_file.file.path), report, outcome)
        else:  # Entries must never name a launcher that is not there.
            report.layers.append(LayerReport(layer=gate_file.layer, state="failed"))


def _install_launcher(machine: Machine, state: InstallState, outcome: InstallOutcome) -> None:
    try:
        # A stamp vouches for a file only if the check comes after it, so a write is checked again.
        for _ in range(2):
            state.stamps |= {path: managed.stamp(path) for path in launcher.parts(machine)}
            if not launcher.install(machine):
                break
            outcome.changed = True
    except (ClientError, OSError) as error:
        outcome.fail(machine, "launcher-unwritable", f"The launcher could not be written: {error}")


def _wire(
    gate_file: GateFile,
    policy: Policy,
    state: InstallState,
    last_stamp: str | None,
    report: AgentReport,
    outcome: InstallOutcome,
) -> None:
    """Write one agent's file, and report on it. `last_stamp` is how we last left the file."""
    path = gate_file.file.path
    is_touched = managed.stamp(path) != last_stamp
    existed, before = os.path.exists(path), fingerprint(gate_file.file.entries())
    try:
        written = gate_file.write(policy, state.tag)
    except (ClientError, OSError) as error:
        cause = f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error)
        outcome.fail(
            gate_file.machine, "system-file-unwritable", f"Could not write {cause}", gate_file.name
        )
        report.layers.append(LayerReport(layer=gate_file.layer, state="failed"))
    else:
        state.wired_since.setdefault(gate_file.name, time.time())
        last = state.written.get(gate_file.name)
        state.written[gate_file.name] = fingerprint(written.entries)
        # With the same entries, only a file that had been voided or hidden needs a write.
        was_altered = written.changed and (before == last) == (
            before == state.written[gate_file.name]
        )
        if last and was_altered and is_touched:
            change = "set-aside" if before == last and written.changes.aside else "changed"
            _note_repair(gate_file, state, outcome, change if existed else "deleted")
        outcome.changed |= written.changed
        outcome.files.append(path)
        entries = gate_file.file.entries()
        outcome.commands[gate_file.name] = gate_file.installed_command(entries)
        outcome.problems += gate_file.repairs(written.changes)
        theirs = [*foreign_hooks.set_aside(written.changes), *entries]
        outcome.foreign_hooks += foreign_hooks.describe(gate_file.name, gate_file.layer, theirs)
        report.layers.append(LayerReport(layer=gate_file.layer, state="written", files=1))
    state.stamps[path] = gate_file.file.stamp()


def _write_setup(
    machine: Machine,
    work: Work,
    usable: Mapping[str, GateFile],
    state: InstallState,
    outcome: InstallOutcome,
) -> None:
    writer = service.writer(machine, (it.file for it in usable.values()))
    result = writer.update(work.digest, lambda: work)
    reporting.report_writes(work.destinations, [result], outcome)
    state.stamps = writer.stamps | state.stamps
    for gate_file in usable.values():
        if gate_file.file.path in writer.changed:
            state.stamps[gate_file.file.path] = gate_file.file.stamp()
    repaired = {it.agents[0] for it in work.destinations if it.path in result.repaired}
    for agent in sorted(repaired & usable.keys() - {each.agent for each in outcome.tampering}):
        _note_repair(usable[agent], state, outcome, "changed")


def _count_repairs(state: InstallState, report: AgentReport) -> None:
    recent = [at for at in state.repairs.get(report.name, []) if abs(time.time() - at) < _DAY]
    state.repairs[report.name], report.repairs = recent[-1000:], len(recent)


def _note_repair(
    gate_file: GateFile, state: InstallState, outcome: InstallOutcome, change: str
) -> None:
    now = int(time.time())
    state.repairs.setdefault(gate_file.name, []).append(now)
    outcome.tampering.append(
        Tamper(time=now, agent=gate_file.name, layer=gate_file.layer, change=change)
    )


def _leave_scope(
    machine: Machine, policy: Policy, state: InstallState, outcome: InstallOutcome
) -> None:
    outcome.warnings += user_files.withdraw(machine, state)
    for gate_file in gate_files(machine, state.scope, policy["settings"]):
        _unwire(gate_file, state, outcome)


def _unwire(gate_file: GateFile, state: InstallState, outcome: InstallOutcome) -> None:
    state.written.pop(gate_file.name, None)
    state.wired_since.pop(gate_file.name, None)
    try:
        gate_file.restore()
    except (ClientError, OSError) as error:
        outcome.warnings.append(f"The hooks of {gate_file.name} could not be removed: {error}")
