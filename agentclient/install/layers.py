"""Bringing every agent's files on a device in line with its policy."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator

from agentclient import files, state_files
from agentclient.agents.wiring import wirings
from agentclient.errors import ClientError
from agentclient.hook_files import managed
from agentclient.install import foreign_hooks, launcher
from agentclient.install.gate_files import Gate, gates
from agentclient.install.outcome import Memory, Outcome, fingerprint
from agentclient.install.survey import Survey, describe_obstacles
from agentclient.install.users import user_files
from agentclient.machine import Machine
from agentclient.policy import presence
from agentclient.policy.messages import AgentReport, LayerReport, Problem, Scope, Tamper
from agentclient.policy.release import Policy

_DAY = 24 * 60 * 60


def apply(
    machine: Machine,
    policy: Policy,
    workspaces: Iterable[tuple[str, str]] = (),
    *,
    scope: Scope = "system",
) -> Outcome:
    """Write the launcher and every layer. What cannot be written is reported, not raised.

    `workspaces` pairs an account's id or name with a folder that its hooks have reported since the
    last call. The helpers run with no lock held, so that no repair waits for a user's files.
    """
    outcome = wire(machine, policy, scope=scope)
    served = recall(machine)
    served.scope = scope
    if os.path.exists(machine.launcher):
        user_files.serve(machine, policy, served, workspaces, outcome)
        with _remembering(machine, outcome) as memory:
            memory.people = served.people
    in_homes = {name for person in served.people.values() for name in person.found}
    for wiring, report in zip(wirings(), outcome.agents, strict=True):
        report.found = wiring.name in in_homes or wiring.found(machine)
    for name in presence.wired(outcome.agents):
        system = Survey(machine, name)
        outcome.foreign_hooks += system.foreign_hooks()
        outcome.obstacles += system.obstacles()
    outcome.foreign_hooks, omitted = foreign_hooks.shortlist(outcome.foreign_hooks)
    outcome.foreign_hooks_omitted += omitted
    problems, warnings = describe_obstacles(outcome.obstacles)
    outcome.problems += problems
    outcome.warnings += warnings
    return outcome


def wire(machine: Machine, policy: Policy, *, scope: Scope = "system") -> Outcome:
    """Write the launcher, and the files that call the gate."""
    outcome = Outcome()
    with _remembering(machine, outcome) as memory:
        if machine.home and memory.written and memory.scope != scope:
            _leave_scope(machine, policy, memory, outcome)
        left, memory.scope, memory.stamps = memory.stamps, scope, {}
        _install_launcher(machine, memory, outcome)
        _wire_agents(machine, policy, memory, left, outcome)
    return outcome


def disturbed(machine: Machine) -> bool:
    """Whether a file that calls the gate, or the launcher, has changed since the last `apply`."""
    return any(managed.stamp(path) != was for path, was in recall(machine).stamps.items())


def lock(machine: Machine) -> files.Lock:
    files.make_dirs(machine.private_dir, 0o700)
    return files.Lock(os.path.join(machine.private_dir, "layers.lock"), wait=180)


def recall(machine: Machine) -> Memory:
    return state_files.load(_memory_file(machine), Memory) or Memory()


def _memory_file(machine: Machine) -> str:
    return os.path.join(machine.private_dir, "layers.json")


@contextlib.contextmanager
def _remembering(machine: Machine, outcome: Outcome) -> Iterator[Memory]:
    with lock(machine):
        memory = recall(machine)
        yield memory
        try:
            state_files.save(_memory_file(machine), memory)
        except OSError as error:
            detail = f"The installer's state could not be saved: {error.strerror}"
            problem = Problem(code="state-unwritable", detail=detail, failing=True)
            if problem not in outcome.problems:
                outcome.problems.append(problem)


def _wire_agents(
    machine: Machine, policy: Policy, memory: Memory, left: dict[str, str], outcome: Outcome
) -> None:
    """Wire every agent, installed or not, so that its very first session is guarded."""
    usable = {gate.name: gate for gate in gates(machine, memory.scope, policy["settings"])}
    for wiring in wirings():
        gate, report = usable.get(wiring.name), AgentReport(name=wiring.name)
        outcome.agents.append(report)
        if gate is None:
            report.layers.append(LayerReport(layer="user", state="skipped", detail="needs root"))
        elif gate.name in policy["settings"].get("except_agents", ()):
            detail = "named in the except_agents setting"
            report.layers.append(LayerReport(layer=gate.layer, state="skipped", detail=detail))
            if gate.file.held:
                _unwire(gate, memory, outcome)
        elif os.path.exists(machine.launcher):
            _wire(gate, policy, memory, left.get(gate.file.path), report, outcome)
        else:  # Entries must never name a launcher that is not there.
            report.layers.append(LayerReport(layer=gate.layer, state="failed"))


def _install_launcher(machine: Machine, memory: Memory, outcome: Outcome) -> None:
    try:
        # A stamp vouches for a file only if the check comes after it, so a write is checked again.
        for _ in range(2):
            memory.stamps |= {path: managed.stamp(path) for path in launcher.parts(machine)}
            if not launcher.install(machine):
                break
            outcome.changed = True
    except (ClientError, OSError) as error:
        outcome.fail(machine, "launcher-unwritable", f"The launcher could not be written: {error}")


def _wire(
    gate: Gate, policy: Policy, memory: Memory, left: str | None, report: AgentReport, out: Outcome
) -> None:
    """`left` is the stamp with which we last left the file."""
    path = gate.file.path
    is_touched = managed.stamp(path) != left
    existed, before = os.path.exists(path), fingerprint(gate.file.entries())
    try:
        written = gate.write(policy, memory.tag)
    except (ClientError, OSError) as error:
        cause = f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error)
        out.fail(gate.machine, "system-file-unwritable", f"Could not write {cause}", gate.name)
        report.layers.append(LayerReport(layer=gate.layer, state="failed"))
    else:
        memory.wired_since.setdefault(gate.name, time.time())
        last = memory.written.get(gate.name)
        memory.written[gate.name] = fingerprint(written.entries)
        # With the same entries, only a file that had been voided or hidden needs a write.
        spoilt = written.changed and (before == last) == (before == memory.written[gate.name])
        if last and spoilt and is_touched:
            change = "set-aside" if before == last and written.changes.aside else "changed"
            _note_repair(gate, memory, out, change if existed else "deleted")
        out.changed |= written.changed
        out.files.append(path)
        entries = gate.file.entries()
        out.commands[gate.name] = gate.installed_command(entries)
        out.problems += gate.repairs(written.changes)
        theirs = [*foreign_hooks.set_aside(written.changes), *entries]
        out.foreign_hooks += foreign_hooks.describe(gate.name, gate.layer, theirs)
        report.layers.append(LayerReport(layer=gate.layer, state="written", files=1))
    recent = [at for at in memory.repairs.get(gate.name, []) if abs(time.time() - at) < _DAY]
    memory.repairs[gate.name], report.repairs = recent[-1000:], len(recent)
    memory.stamps[path] = gate.file.stamp()


def _note_repair(gate: Gate, memory: Memory, outcome: Outcome, change: str) -> None:
    now = int(time.time())
    memory.repairs.setdefault(gate.name, []).append(now)
    outcome.tampering.append(Tamper(time=now, agent=gate.name, layer=gate.layer, change=change))


def _leave_scope(machine: Machine, policy: Policy, memory: Memory, outcome: Outcome) -> None:
    outcome.warnings += user_files.withdraw(machine, memory)
    for gate in gates(machine, memory.scope, policy["settings"]):
        _unwire(gate, memory, outcome)


def _unwire(gate: Gate, memory: Memory, outcome: Outcome) -> None:
    memory.written.pop(gate.name, None)
    memory.wired_since.pop(gate.name, None)
    try:
        gate.release()
    except (ClientError, OSError) as error:
        outcome.warnings.append(f"The hooks of {gate.name} could not be removed: {error}")
