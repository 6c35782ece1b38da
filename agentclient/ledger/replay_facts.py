"""The part of a call's record from which other rules can judge its action later.

It holds no prompt, no file's contents and no MCP arguments. The gate imports this module, so it
keeps to built-ins.
"""

from __future__ import annotations

from agentclient import lightjson
from agentclient.ledger.spool import MAX_SUBJECT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from agentclient.agents.protocol import Call
    from agentclient.engine.disk import DiskPlace
    from agentclient.engine.place import Repository
    from agentclient.ledger.records import ReplayRecord, RepositoryRecord
    from agentclient.shell.commands import Analysis

MAX_CHARACTERS = 32_000
_MAX_LOOKED_UP = 16  # paths, beside the workspace's
_MAX_COMMANDS = 100
_SIGNS_OF_LEAVING = ("cd ", "pushd ", "-location ", "git -c ")  # the working directory


def of(call: Call, subject: str, place: DiskPlace) -> ReplayRecord:
    """Never raises. What it looks at on the disk has no bearing on the call's answer."""
    refused = place.refused
    try:
        facts: Any = _of_action(call) | _of_place(call, place)
        if call.action.command and len(subject) > MAX_SUBJECT:
            from agentclient.ledger import long_commands

            facts["command"] = long_commands.shortened(subject, call.action.dialect, place)
        record: ReplayRecord = {name: value for name, value in facts.items() if value}  # type: ignore[assignment]
        return record if len(lightjson.dumps(record)) <= MAX_CHARACTERS else {"too_large": True}
    except Exception:
        return {"too_large": True}
    finally:
        place.refused = refused


def _of_action(call: Call) -> dict[str, object]:
    action, mcp = call.action, call.action.mcp
    if mcp and call.server_tables and not (mcp.url or mcp.command):
        from agentclient.agents import mcp_servers

        mcp_servers.describe(mcp, call.server_tables)
    return {
        "tools": [*action.tools],
        "dialect": action.dialect,
        "files": [
            [it.access, it.path, it.glob, it.recursive, bool(it.text), it.replaces]
            for it in action.files
        ],
        "urls": action.urls,
        "mcp": mcp and [mcp.server, _without_password(mcp.url), mcp.command],
        "other_subagents": action.other_subagents,
        "model": action.model,
        "email_domain": action.email.rpartition("@")[2],
    }


def _of_place(call: Call, place: DiskPlace) -> dict[str, object]:
    action, analysis = call.action, place.first_analysis
    # The policy may have had no rule for which to analyse it.
    if not analysis and action.command and len(action.command) <= MAX_CHARACTERS:
        leaves = any(sign in action.command.lower() for sign in _SIGNS_OF_LEAVING)
        analysis = place.analyse(action.command, action.dialect) if leaves else None
    named = [place.resolve(file.path) for file in action.files[:_MAX_LOOKED_UP]]
    others = [*dict.fromkeys((*named, *_paths_in(analysis, place)))][:_MAX_LOOKED_UP]
    paths = dict.fromkeys(filter(place.local, (place.cwd, *place.roots, *others)))
    outside = [path for path in paths if place.repository(path) is None]
    place.real(place.home)
    # What the system kept this process from seeing stays unknown.
    seen = [] if place.refused else place.repositories_seen()
    return {
        "home": place.home,
        "cwd": place.cwd if place.cwd_is_known else "",
        "ran_script": bool(analysis and analysis.scripts),
        "repositories": [*map(_of_repository, seen)],
        "no_repository": [] if place.refused else outside,
        "links": place.links_seen(),
    }


def _paths_in(analysis: Analysis | None, place: DiskPlace) -> Iterator[str]:
    """Where its commands run, and the files that the gate found them to name."""
    for command in analysis.commands[:_MAX_COMMANDS] if analysis else ():
        if command.site != "local":
            continue
        yield command.cwd
        if command.program == "git" and "-C" in command.args:
            from agentclient.shell.effects.destinations import git_directory

            yield git_directory(command)
        yield from (use.path for use in command.files or ())


def _of_repository(repository: Repository) -> RepositoryRecord:
    def cleaned(remotes: dict[str, list[str]]) -> dict[str, list[str]]:
        return {name: [*map(_without_password, urls)] for name, urls in remotes.items()}

    record: RepositoryRecord = {
        "top": repository.top,
        "branch": repository.branch,
        "urls": cleaned(repository.urls),
    }
    if repository.push_urls != repository.urls:
        record["push_urls"] = cleaned(repository.push_urls)
    if repository.push_default != "origin":
        record["push_default"] = repository.push_default
    used = {url for urls in repository.urls.values() for url in urls}
    if written := [url for url in repository.written_urls if url not in used]:
        record["written_urls"] = [*map(_without_password, written)]
    if repository.doubt:
        record["doubt"] = True
    return record


def _without_password(url: str) -> str:
    scheme, has_scheme, rest = url.partition("://")
    authority, slash, path = rest.partition("/")
    return f"{scheme}://{authority.rpartition('@')[2]}{slash}{path}" if has_scheme else url
