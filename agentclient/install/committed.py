"""A project's hooks in a form to commit, for cloud agents and teammates who have no client."""

import os
import shutil
from typing import NamedTuple

from agentclient import files
from agentclient.agents.cursor.hooks_file import CursorHooks
from agentclient.agents.entries import HookEntry, by_event, reach, sets_of
from agentclient.engine.git import remote_name
from agentclient.errors import ClientError
from agentclient.hook_files import quoting
from agentclient.hook_files.formats import MARK
from agentclient.hook_files.managed import edited, entries_in
from agentclient.install.users import projects
from agentclient.policy.release import OS, Hook, Policy

SCRIPTS = ".cursor/hooks/policyhub"


class Applied(NamedTuple):
    written: list[str]  # relative to the repository
    left_out: list[str]  # why, for each hook that this form cannot hold
    excluded: bool  # whether git would pass over the hooks file


class _CommittedFiles(NamedTuple):
    entries: list[HookEntry]
    scripts: dict[str, str]
    left_out: list[str]


def apply(policy: Policy, folder: str) -> Applied:
    """Write the hooks file and scripts of the repository that holds this folder."""
    project = next(iter(projects.find(folder)), None)
    if project is None:
        raise ClientError(f"{folder} is not in a git repository. Run this inside one.")
    planned = _plan(policy, project)
    hooks = CursorHooks(repair=False, extra_events=policy["settings"]["extra_events"])
    scripts = os.path.join(project.folder, *SCRIPTS.split("/"))
    if not (planned.entries or projects.is_committed_form(entries_in(project.file, hooks))):
        remotes = ", ".join(map(remote_name, project.remotes)) or "no remote"
        reasons = " ".join(planned.left_out) or f"No project set with hooks matches ({remotes})."
        raise ClientError(f"There is nothing to commit for this repository. {reasons}")
    for path in (project.file, scripts):
        if os.path.realpath(path) != path:
            raise ClientError(f"{path} is reached through a link, which Cursor refuses.")
    data = edited(project.file, hooks, by_event(planned.entries))
    _write_scripts(project.folder, scripts, planned.scripts)
    files.write_atomic(project.file, data)
    project.git_ignore.show()
    return Applied(
        [".cursor/hooks.json", *planned.scripts], planned.left_out, project.git_ignore.is_excluded
    )


def _plan(policy: Policy, project: projects.Project) -> _CommittedFiles:
    planned = _CommittedFiles([], {}, [])
    for release in sets_of(policy, "project"):
        if not project.matches(release["repos"], release["except_repos"]):
            continue
        for event, hook in ((e, hook) for e, hooks in release["hooks"].items() for hook in hooks):
            value = dict(hook["options"])
            if "cursor" not in reach(event, hook):
                planned.left_out.append(f"{hook['id']} is not for Cursor, whose file this is.")
            elif hook["os"] and policy["os"] not in hook["os"]:
                planned.left_out.append(
                    f"{hook['id']} is for another system, and a file serves all."
                )
            elif hook["kind"] == "run":
                planned.left_out.append(f"{hook['id']} is a `run` hook, which needs the client.")
            else:
                if hook["kind"] == "script":
                    value = {"command": _command(policy["os"], release["name"], hook), **value}
                    # All of them, since one script may call another.
                    for name, body in release["scripts"].items():
                        planned.scripts[f"{SCRIPTS}/{release['name']}/{name}"] = body
                value[MARK] = projects.COMMITTED + hook["id"]
                planned.entries.append(HookEntry(event, value, release["name"]))
    return planned


def _command(os_name: OS, set_name: str, hook: Hook) -> str:
    script = f"{SCRIPTS}/{set_name}/{hook['script']}"
    words = [*hook.get("interpreter", []), script, *hook.get("args", [])]
    quoted = [quoting.word(os_name, word) for word in words]
    return " ".join(["&", *quoted] if os_name == "windows" and quoted[0] != words[0] else quoted)


def _write_scripts(root: str, folder: str, scripts: dict[str, str]) -> None:
    # Afresh, so that no withdrawn script stays, and no committed link is written through.
    shutil.rmtree(folder, ignore_errors=True)
    for relative, body in scripts.items():
        files.write_atomic(os.path.join(root, *relative.split("/")), body.encode(), mode=0o755)
