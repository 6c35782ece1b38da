"""The device's list of tools, under the setting `collect_tools`.

Every user may read the list, as they may all that is sent. Whose each tool is stays with root.
"""

import os
import time
from contextlib import suppress
from functools import partial

from agentclient import files, state_files
from agentclient.engine import store
from agentclient.install.outcome import InstallOutcome
from agentclient.install.tools import rows, scan
from agentclient.install.users import deadlines
from agentclient.machine import Machine
from agentclient.policy.messages import ToolList
from agentclient.policy.release import Policy, collects_tools


def update(machine: Machine, policy: Policy, outcome: InstallOutcome) -> None:
    """Join the machine's own tools with those that the helpers found. Never raises."""
    folder = machine.state("private", "tools")
    with suppress(OSError):  # The disk's trouble is reported by itself, and the last list stays.
        if not collects_tools(policy):
            files.remove(_path(machine))
            scan.forget(folder)
            return
        reader = scan.Scan(machine, folder)
        done = deadlines.run({"": partial(reader.read, scan.SYSTEM)}, time.monotonic() + 1).done
        installed = [agent.name for agent in outcome.agents if agent.found]
        own = reader.finish({scan.SYSTEM: done.get("")}, installed)
        users_file = os.path.join(folder, "users.json")
        last = state_files.load(users_file, dict[str, ToolList]) or {}
        users = {
            account: last.get(account, ToolList()) if found is None else found
            for account, found in outcome.tools.items()
        }
        state_files.save(users_file, users)
        state_files.save(_path(machine), rows.merged([own, *users.values()]), public=True)


def load(machine: Machine) -> ToolList | None:
    """The list, if there is one and the policy in force collects it."""
    with suppress(OSError):
        if os.path.exists(_path(machine)) and collects_tools(store.source(machine)):
            return state_files.load(_path(machine), ToolList)
    return None


def digest(machine: Machine) -> str:
    listed = load(machine)
    return listed.digest if listed else ""


def servers(machine: Machine) -> dict[str, set[str]] | None:
    """The names of each agent's MCP servers. None while the setting is off."""
    if not collects_tools(store.source(machine)):
        return None
    names: dict[str, set[str]] = {}
    for tool in (load(machine) or ToolList()).tools:
        if tool.kind == "mcp":
            names.setdefault(tool.agent, set()).add(tool.name)
    return names


def _path(machine: Machine) -> str:
    return machine.state("tools.json")
