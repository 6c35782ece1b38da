"""Previews the files that a policy gives a device, for the server and for `status`."""

from typing import Literal, NamedTuple

from agentclient.agents import registry
from agentclient.agents.cursor.config import SYSTEM_FILES
from agentclient.agents.cursor.hooks_file import CursorHooks
from agentclient.agents.cursor.wiring import set_entries, system_entries, user_entries
from agentclient.agents.entries import HookEntry, by_event, hooks_of, reach, sets_of
from agentclient.agents.setup import below
from agentclient.hook_files import values
from agentclient.hook_files.formats import FileChanges
from agentclient.hook_files.syntaxes import syntax_of
from agentclient.install.agent_setup.planning import Plan
from agentclient.machine import Machine
from agentclient.policy.agent_setup import Field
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


class SetupFile(NamedTuple):
    agent: str
    path: str  # as the device spells it; one that starts with ~/ is written in every home
    fields: tuple[Field, ...]
    text: str  # as it is written where there was no file, without any hook entries
    shared: bool  # other people's settings may be in it too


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


def setup_files(policy: Policy) -> list[SetupFile]:
    """Each agent's files for the policy's agent setup, on an install with root."""
    plan, files = Plan(policy, has_root=True), []
    for it in plan.destinations.values():
        texts = {
            below(it.path, name) if name else it.path: plan.texts[digest]
            for name, digest in it.files.items()
        }
        if it.values:
            syntax = syntax_of(it.path)
            texts[it.path] = values.place(syntax, syntax.empty, it.values)[0]
        files += [
            SetupFile(agent, path, tuple(it.fields), text, bool(it.values))
            for agent in it.agents
            for path, text in texts.items()
        ]
    return sorted(files, key=lambda file: registry.NAMES.index(file.agent))


def packaged_launcher(os: OS) -> str:
    if os == "windows":
        return Machine(os).install_dir + r"\bin\policyhub-hook.exe"
    return Machine(os).install_dir + "/bin/policyhub-hook"


def agents_reached(release: Release, os: OS) -> set[str]:
    """The agents that get at least one of the release's hooks on this system."""
    hooks = hooks_of(release, os) if release["mode"] == "enforce" else ()
    return {name for event, hook in hooks for name in reach(event, hook)}
