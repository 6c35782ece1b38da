"""Checking the files on which enforcement depends."""

import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from agentclient import files
from agentclient.agents.cursor import hooks_file
from agentclient.engine import pause, store
from agentclient.errors import ClientError
from agentclient.hook_files import managed
from agentclient.install import selftest
from agentclient.install.accounts import accounts
from agentclient.install.gate_files import gate_files
from agentclient.install.outcome import InstallOutcome
from agentclient.machine import Machine
from agentclient.policy import presence
from agentclient.policy.messages import AgentReport
from agentclient.policy.release import Settings
from agentclient.sync import disk, permissions, spool_folder, state, status
from agentclient.sync.doctor.checks import Check

_LOW_DISK = 20 * 1024 * 1024
_SYNC = "Run `policyhub-agent sync` as root."


def run_checks(machine: Machine, device_state: state.State) -> Iterator[Check]:
    yield from _policy(machine, device_state)
    policy = store.source(machine)
    if policy is not None:
        yield from _permissions(machine, device_state) or [
            Check("permissions", "ok", "Users can run hooks.")
        ]
        yield from _hook_files(machine, device_state, policy["settings"])
        if unwritable := disk.problems(machine):
            yield from (Check("disk", "failed", problem.detail) for problem in unwritable)
        elif shutil.disk_usage(machine.state_dir).free < _LOW_DISK:
            yield Check("disk", "warning", f"The disk of {machine.state_dir} is nearly full.")
        if time.time() - device_state.last_round > status.QUIET_AFTER:
            since = status.iso(device_state.last_round)
            yield Check(
                "service", "warning", f"No sync was tried since {since}. Start the service."
            )


def _policy(machine: Machine, device_state: state.State) -> Iterator[Check]:
    problems = state.policy_damage(machine, device_state)
    for stage in ("report", "policy", "releases", "trust", "layers", "ledger", "state", "round"):
        problems += device_state.problems.get(stage, [])
    for problem in problems:
        name = {"clock": "clock", "system-file-unwritable": "permissions"}.get(
            problem.code, "policy"
        )
        yield Check(name, "failed" if problem.failing else "warning", problem.detail)
    if paused := pause.current(machine):
        detail = f"Paused until {status.iso(paused.until)}: {paused.reason}."
        yield Check("policy", "warning", f"{detail} `policyhub-agent pause --end` ends it.")
    elif not device_state.index:
        yield Check("policy", "failed", "There is none yet. Run `policyhub-agent enroll`.")
    elif not problems:
        yield Check("policy", "ok", f"Verified at {status.iso(device_state.last_sync)}.")


def _permissions(machine: Machine, device_state: state.State) -> list[Check]:
    faults = [
        it.detail
        for it in (*permissions.problems(machine, device_state), *spool_folder.problems(machine))
    ]
    if not (faults or os.access(machine.spool_dir, os.W_OK)):
        faults = [f"Cannot write {machine.spool_dir}."]
    return [Check("permissions", "failed", fault) for fault in faults]


def _hook_files(machine: Machine, device_state: state.State, settings: Settings) -> Iterator[Check]:
    wired = set(presence.wired(device_state.agents))
    outcome = InstallOutcome()
    for gate in (
        gate for gate in gate_files(machine, device_state.scope, settings) if gate.name in wired
    ):
        path = gate.file.path
        if gate.name == "cursor" and (fault := _why_cursor_ignores(path, settings)):
            yield Check("hook file", "failed", f"{fault} {_SYNC}")
        elif command := gate.installed_command(gate.file.entries()):
            outcome.agents.append(AgentReport(name=gate.name))
            outcome.commands[gate.name] = command
            yield Check("hook file", "ok", f"{path} calls the gate.")
        else:
            yield Check("hook file", "failed", f"{path} is missing, or lacks the gate. {_SYNC}")
    for path in _developers_files(machine, device_state):
        if fault := _why_cursor_ignores(path, settings):
            yield Check(
                "hook file", "failed", f"{fault} It is the developer's own: mend it by hand."
            )
    selftest.run(machine, outcome)
    yield from (Check("self-test", "failed", f"{p.detail}. {_SYNC}") for p in outcome.problems)
    if passed := [agent.name for agent in outcome.agents if agent.self_test == "passed"]:
        yield Check("self-test", "ok", f"The gate answers for {', '.join(passed)}.")


def _developers_files(machine: Machine, device_state: state.State) -> list[str]:
    name = os.path.join(".cursor", "hooks.json")
    folders = [*(account.home for account in accounts(machine)), Path.cwd(), *Path.cwd().parents]
    paths = {os.path.join(folder, name) for folder in map(str, folders)}
    paths |= {path for path in device_state.files if path.endswith(name)}
    return sorted(path for path in paths if path.startswith(machine.root))


def _why_cursor_ignores(path: str, settings: Settings) -> str:
    try:
        data = files.read(path, managed.MAX_BYTES)
    except (OSError, ClientError):
        return ""
    if data is None:
        return ""
    document = hooks_file.as_cursor_reads(data.decode(errors="replace"))
    fault: object = next(hooks_file.file_faults(document, settings["extra_events"]), None)
    if document is None:
        fault = "it is not JSON in plain UTF-8, or has a trailing comma or // in a string"
    return f"{path} is void, so Cursor silently runs none of its hooks: {fault}." if fault else ""
