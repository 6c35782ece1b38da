"""Judges a described action on an imagined laptop: a rule's examples, and the console's Try it.

An example has one of `shell`, `read`, `write`, `delete`, `prompt`, `fetch`, `mcp`, `tool` and
`subagent`, or `model` and `email`. It may add `os`, `dialect`, `cwd`, `branch` and `remotes`;
`content` goes with `write`, and `server`, `url`, `command` and `arguments` with `mcp`. The
workspace is a repository at ~/project.
"""

from collections.abc import Mapping
from typing import Any

from agentclient.engine.action import Action, File, Mcp
from agentclient.engine.compiled import Compiled
from agentclient.engine.compiler import compile_policy
from agentclient.engine.decide import decide
from agentclient.engine.place import Place, Repository
from agentclient.engine.verdict import Verdict
from agentclient.policy.release import OS, Policy, Release, Rule
from agentclient.policy.selection import FORMAT, assemble

Example = Mapping[str, Any]

HOMES = {"linux": "/home/dev", "macos": "/Users/dev", "windows": "C:/Users/dev"}
_TOOLS = {
    "shell": "Shell",
    "read": "Read",
    "write": "Write",
    "delete": "Delete",
    "fetch": "WebFetch",
    "subagent": "Task",
}


def judge(policy: Policy | Compiled, example: Example, now: float | None = None) -> Verdict:
    """The verdict of a whole policy, on the policy's OS. Raises LimitError."""
    compiled = policy if isinstance(policy, Compiled) else compile_policy(policy)
    return decide(compiled, action_of(example), place_of(example, compiled.os), now)


def matches(rule: Rule, example: Example, os: OS = "linux") -> bool:
    """Whether this rule alone matches. `os` serves where the example names none."""
    release: Release = {
        "format": FORMAT,
        "name": "example",
        "number": 0,
        "layer": "enterprise",
        "mode": "enforce",
        "description": "",
        "contact": "",
        "requires": [],
        "devices": {"groups": [], "except_groups": [], "os": []},
        "repos": [],
        "except_repos": [],
        "rules": [rule],
        "context": [],
        "hooks": {},
        "scripts": {},
    }
    return bool(judge(assemble({"": release}, example.get("os", os)), example).hits)


def action_of(example: Example) -> Action:
    tools = [name for key, name in _TOOLS.items() if key in example]
    if "mcp" in example:
        tools.append(f"MCP:{example['mcp']}")
    action = Action(*([example["tool"]] if "tool" in example else tools))
    action.command = example.get("shell")
    action.dialect = example.get("dialect", "")
    action.subagent = example.get("subagent")
    action.urls = [example["fetch"]] if "fetch" in example else []
    action.files = [
        File(access, example[access], text=example.get("content", ""))
        for access in ("read", "write", "delete")
        if access in example
    ]
    if "mcp" in example:
        action.mcp = Mcp(
            example["mcp"],
            example.get("arguments", {}),
            example.get("server", ""),
            url=example.get("url", ""),
            command=example.get("command", ""),
        )
    if example.keys() & {"prompt", "model", "email"}:
        action.prompt = example.get("prompt", "")
        action.model, action.email = example.get("model", ""), example.get("email", "")
    return action


def place_of(example: Example, os: OS) -> Place:
    workspace = f"{HOMES[os]}/project"
    remotes = {name: [url] for name, url in example.get("remotes", {}).items()}
    repository = Repository(workspace, remotes, example.get("branch", "main"))
    if len(remotes) == 1:
        repository.push_default = next(iter(remotes))
    return Place(os, HOMES[os], example.get("cwd") or workspace, [workspace], repository)
