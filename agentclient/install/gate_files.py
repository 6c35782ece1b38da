"""The one file through which an agent calls the gate, in each scope of install."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator
from typing import Literal

from agentclient import __version__, files
from agentclient.agents.cursor.wiring import user_entries
from agentclient.agents.entries import GATE, by_event
from agentclient.agents.wiring import Launcher, Wiring, wirings
from agentclient.hook_files.formats import FileChanges, FileEntry, actions_of, value_at
from agentclient.hook_files.managed import ManagedFile, WriteResult
from agentclient.install import system_folders
from agentclient.install.outcome import Command, records_dir, without_home
from agentclient.machine import Machine
from agentclient.policy.messages import Problem, Scope
from agentclient.policy.release import Policy, Settings

PLUGIN = ".cursor/plugins/local/policyhub"
_MANIFEST = {
    "name": "policyhub",
    "version": __version__,
    "description": "Checks the agent's actions against the company's policy.",
}
_MAX_REASONS = 5


class GateFile:
    def __init__(self, machine: Machine, wiring: Wiring, scope: Scope, settings: Settings) -> None:
        self.machine = machine
        self.wiring = wiring
        self.name = wiring.name
        self.layer: Literal["system", "user", "plugin"] = (
            "user" if scope == "plugin" and wiring.name != "cursor" else scope
        )
        if self.layer == "system":
            path = machine.local(wiring.system_files[machine.os])
        else:
            path = self._in_home(
                wiring.user_file if self.layer == "user" else f"{PLUGIN}/hooks/hooks.json"
            )
        file_format = wiring.format(machine, settings, self.layer != "user")
        self.file = ManagedFile(
            path, file_format, records_dir(machine), public=self.layer == "system"
        )
        self._manifest = self._in_home(f"{PLUGIN}/.cursor-plugin/plugin.json")

    def write(self, policy: Policy, tag: str) -> WriteResult:
        launcher = self.machine.command_path(self.machine.launcher)
        entries = self.wiring.entries(policy, Launcher(launcher, tag, self.layer != "system"))
        if (self.name, self.layer) == ("cursor", "user"):
            entries = entries + user_entries(policy, launcher)
        if self.layer == "system":
            system_folders.secure_agent_folder(self.machine, self.file.path)
        written = self.file.write(by_event(entries))
        if self.layer == "plugin":
            files.write_atomic(self._manifest, json.dumps(_MANIFEST, indent=2).encode())
        return written

    def restore(self, *, keep_folders: bool = False) -> None:
        if self.layer == "plugin":
            files.remove(self._manifest)
            with contextlib.suppress(OSError):
                os.rmdir(os.path.dirname(self._manifest))
        self.file.restore(keep_folders=keep_folders)

    def installed_command(self, entries: Iterable[FileEntry]) -> Command:
        """The command by which these entries call the gate. Empty if none does."""
        for found in entries:
            action = actions_of(found.entry)[0]
            lines = (value_at(action, [key]) for key in ("command", "bash", "powershell"))
            line, arguments = next(filter(None, lines), None), value_at(action, ["args"])
            if found.ours and isinstance(line, str):
                if arguments == [self.name, GATE]:
                    return [line, *arguments]
                if line.removesuffix("; exit 0").endswith(f" {self.name} {GATE}"):
                    return line
        return ""

    def repairs(self, changes: FileChanges) -> Iterator[Problem]:
        """A warning for each thing that had to be done to other people's parts of the file."""
        path = without_home(self.machine, self.file.path)
        if changes.aside:
            reasons = "; ".join(item.reason[:200] for item in changes.aside[:_MAX_REASONS])
            more = len(changes.aside) - _MAX_REASONS
            detail = f"Set aside until uninstall, since it would void {path}: {reasons}"
            detail += f"; and {more} more" if more > 0 else ""
            yield Problem(code="set-aside", detail=detail.encode(errors="replace").decode())
        if changes.escaped:
            detail = f"Escaped slashes in {path} that Cursor would have read as a comment"
            yield Problem(code="slashes-escaped", detail=detail)
        if os.path.lexists(self.file.path + (suffix := system_folders.PLANTED_SUFFIX)):
            detail = f"A standard user had planted {path}. It is now {path}{suffix}"
            yield Problem(code="planted-file", detail=detail)

    def _in_home(self, path: str) -> str:
        return os.path.join(self.machine.home, *path.split("/"))


def gate_files(machine: Machine, scope: Scope, settings: Settings) -> list[GateFile]:
    usable = (wiring for wiring in wirings() if scope == "system" or wiring.user_file)
    return [GateFile(machine, wiring, scope, settings) for wiring in usable]
