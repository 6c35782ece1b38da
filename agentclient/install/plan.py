"""Previews the files that a policy gives a device, for the server and for `status`."""

from typing import Literal, NamedTuple

from agentclient.agents.cursor.config import SYSTEM_FILES
from agentclient.agents.cursor.hooks_file import CursorHooks
from agentclient.agents.cursor.wiring import set_entries, system_entries, user_entries
from agentclient.agents.entries import HookEntry, by_event, hooks_of, reach, sets_of
from agentclient.hook_files.formats import FileChanges
from agentclient.machine import Machine
from agentclient.policy.release import OS, Policy, Release


class PlannedFile(NamedTuple):
    layer: Literal["system", "user", "project"]
    path: str
    entries: list[HookEntry]
    repos: list[str]  # for a project file, the repositories that get these entries
    except_repos: list[str]

    @property
    def text(self) -> str:
        """The file as it is written where there was none."""
        file_format = CursorHooks(repair=True, extra_events=[entry.event for entry in self.entries])
        return file_format.merge(file_format.empty, by_event(self.entries), FileChanges())


def preview(policy: Policy) -> list[PlannedFile]:
    """A packaged client's files: the system's, the user's, and one for each project set."""
    launcher = packaged_launcher(policy["os"])
    files = [
        PlannedFile("system", SYSTEM_FILES[policy["os"]], system_entries(policy, launcher), [], [])
    ]
    if entries := user_entries(policy, launcher):
        files.append(PlannedFile("user", "~/.cursor/hooks.json", entries, [], []))
    for release in sets_of(policy, "project"):
        if entries := set_entries(policy, [release], launcher):
            path = "<repository>/.cursor/hooks.json"
            files.append(
                PlannedFile("project", path, entries, release["repos"], release["except_repos"])
            )
    return files


def packaged_launcher(os: OS) -> str:
    if os == "windows":
        return Machine(os).install_dir + r"\bin\policyhub-hook.exe"
    return Machine(os).install_dir + "/bin/policyhub-hook"


def agents_reached(release: Release, os: OS) -> set[str]:
    """The agents that get at least one of the release's hooks on this system."""
    hooks = hooks_of(release, os) if release["mode"] == "enforce" else ()
    return {name for event, hook in hooks for name in reach(event, hook)}
