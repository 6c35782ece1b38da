"""Running the very command that each agent's file holds, the way the agent would."""

import os
import subprocess
import sys

from agentclient import files
from agentclient.agents.selftest import Probe
from agentclient.install import launcher
from agentclient.install.outcome import Command, InstallOutcome
from agentclient.machine import Machine

_SECONDS = 60
_NOBODY = 65534


def run(machine: Machine, outcome: InstallOutcome) -> None:
    """Set each agent's `self_test`, and add a failing problem where it did not pass."""
    for report in outcome.agents:
        if machine.native and report.name in outcome.commands:
            problem = _problem(machine, report.name, outcome.commands[report.name])
            report.self_test = "failed" if problem else "passed"
            if problem:
                detail = f"The self-test of {report.name} failed: {problem}"
                outcome.fail(machine, "self-test-failed", detail, report.name)


def _problem(machine: Machine, agent: str, command: Command) -> str | None:
    for path, original in launcher.companions(machine, agent).items():
        if not files.holds(path, original.read_bytes(), 0o644):
            return f"{os.path.basename(path)} is missing or has been changed"
    probe = Probe(agent)
    # Root can read what users cannot, so its own success would show little.
    lowered = _NOBODY if _can_lower(machine) else None
    try:
        done = subprocess.run(
            _through_shell(command) if isinstance(command, str) else command,
            input=probe.payload,
            capture_output=True,
            cwd=os.path.abspath(os.sep),
            timeout=_SECONDS,
            user=lowered,
            group=lowered,
            extra_groups=None if lowered is None else [],
        )
    except subprocess.TimeoutExpired:
        return f"the hook command gave no answer in {_SECONDS} seconds"
    except OSError as error:
        return f"the hook command could not be started: {error.strerror}"
    return probe.problem(done.returncode, done.stdout)


def _can_lower(machine: Machine) -> bool:
    """Whether the command can be run as an unprivileged user."""
    if sys.platform == "win32" or machine.root or machine.home:
        return False
    return os.geteuid() == 0


def _through_shell(command: str) -> list[str] | str:
    if sys.platform != "win32":
        return ["/bin/sh", "-c", command]
    system = os.path.join(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32")
    if not command.startswith("& "):
        return f'"{system}\\cmd.exe" /d /s /c "{command}"'
    powershell = os.path.join(system, "WindowsPowerShell", "v1.0", "powershell.exe")
    return [powershell, "-NoProfile", "-NonInteractive", "-Command", command]
