"""The installed plugin under Node.js, which starts far more quickly than OpenCode does."""

import json
from pathlib import Path

import pytest

from agentclient.install import launcher
from agentclient.sync import state_folder
from tests.support.allowing import allow_in_terminal, reference_in
from tests.support.laptop import Laptop
from tests.support.policy import ScratchDevice, release, rule
from tests.support.processes import run
from tests.support.programs import need

# Loads the plugin, and prints what becomes of each call: its arguments, or why it was refused.
HOST = """
import { execFileSync } from "node:child_process";
const { plugin, directory, mcp, calls, then, hurry } = JSON.parse(process.argv[1]);
const wait = setTimeout;
if (hurry) globalThis.setTimeout = (action, time) => wait(action, time / 50);
const client = { session: { get: async () => ({}) } };
const hooks = await (await import(plugin)).default({ client, directory, worktree: directory });
await hooks.config({ mcp });
for (const toolID of ["bash", "own_tool"]) await hooks["tool.definition"]({ toolID });
if (then) execFileSync(then[0], then.slice(1));
for (const [tool, args] of calls) {
  const call = { tool, sessionID: "talk", callID: String(Math.random()) };
  const done = hooks["tool.execute.before"](call, { args });
  console.log(JSON.stringify(await done.then(() => args, (error) => error.message)));
}
"""
OLD = ("bash", {"command": "old"})


@pytest.fixture
def device(tmp_path):
    device = ScratchDevice(tmp_path / "it's 100% a #laptop").enforce(rule("shell", program="old"))
    launcher.install(device.machine)
    return device


def outcomes(device, *calls, **job):
    [plugin] = launcher.companions(device.machine, "opencode")
    job |= {"plugin": Path(plugin).as_uri(), "directory": str(device.workspace), "calls": calls}
    argv = [need("node", "Node.js 20"), "--input-type=module", "-e", HOST, json.dumps(job)]
    return [*map(json.loads, run(argv).stdout.splitlines())]


def test_a_deny_is_thrown_and_no_objection_changes_nothing(device):
    denied, allowed = outcomes(device, OLD, ("bash", {"command": "ls"}))
    assert denied.startswith("Blocked by policy base/rule.") and allowed == {"command": "ls"}


@pytest.mark.parametrize(
    "script",
    [None, "", "kill -9 $$", "echo Traceback; exit 1", "echo null", "exec /bin/sleep 20"],
    ids=["missing", "silent", "killed", "crashed", "null", "hung"],
)
def test_a_broken_launcher_locks_nobody_out(device, script):
    Path(device.machine.launcher).write_text(f"#!/bin/sh\n{script}\n")
    if script is None:
        Path(device.machine.launcher).unlink()
    large = ("bash", {"command": "old", "description": "x" * 100_000})  # more than a pipe holds
    assert outcomes(device, large, hurry=True) == [large[1]]


def test_nor_does_an_uninstall_while_it_is_loaded(device):
    uninstall = [*map(str, Laptop(device.machine.root).argv), "uninstall"]
    assert outcomes(device, OLD, then=uninstall) == [OLD[1]]
    assert [it.name for it in Path(device.machine.launcher).parent.iterdir()] == ["policyhub-hook"]


def test_an_ask_runs_once_after_the_developer_allows_it(device):
    state_folder.prepare(device.enforce(rule("shell", program="old", action="ask")).machine)
    reference = reference_in(outcomes(device, OLD))
    assert allow_in_terminal(Laptop(device.machine.root), reference)[0] == 0
    first, second = outcomes(device, OLD, OLD)
    assert first == OLD[1] and reference_in(second)


def test_only_a_tool_that_surely_belongs_to_a_listed_server_passes_the_limit(device):
    listed = {name: {"url": f"https://{name}.example.com"} for name in ("git", "git_hub", "a_b")}
    device.enforce(release(agent_settings={"only_listed_mcp_servers": True}, mcp_servers=listed))
    mcp = {name: {"type": "remote", **server} for name, server in listed.items()}
    mcp["a"] = {"type": "local", "command": ["mine"], "url": listed["git"]["url"]}
    tools = ("git_log", "git_hub_search", "own_tool", "a_search", "a_b_search", "editors_search")
    found = outcomes(device, *((tool, {}) for tool in tools), mcp=mcp)
    assert ["unlisted-mcp-server" in it for it in found] == [False] * 3 + [True] * 3
