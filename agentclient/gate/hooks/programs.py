"""`run` hooks: ordinary programs, of which only the exit code counts."""

from __future__ import annotations

import os

from agentclient.engine.path_globs import Anchors, MatchablePath
from agentclient.gate.hooks import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.gate.hooks.hook_run import Firing


def is_for(firing: Firing, file: str) -> bool:
    """Whether the hook runs for this file, which is empty for an action that has none."""
    patterns = firing.hook.get("paths")
    if not file:
        return not patterns and not any("{file}" in word for word in firing.hook["run"])
    return not patterns or MatchablePath(file, Anchors(firing.place)).matches(patterns)


def run(firing: Firing, file: str) -> dict[str, Any]:
    """`file` is absolute, so the program cannot take it for a flag."""
    hook, local = firing.hook, os.path.normpath(firing.place.local(file) or file)
    argv = [word.replace("{file}", local) for word in hook["run"]]
    result = process.run(argv, b"", firing.workspace, firing.seconds, **firing.variables)

    name = os.path.basename(hook["run"][0])
    if result.outcome == "missing":
        verdict = hook.get("if_missing", "deny" if firing.fails_closed else "record")
        reasons = [f"It needs {name}, which is not installed."]
    else:
        verdict = hook.get("on_failure", "deny" if firing.fails_closed else "record")
        reasons = [hook.get("message", ""), f"{name} failed ({result.outcome})."]
    if verdict == "ignore":
        return firing.silence()
    firing.ended(result.outcome)
    if result.outcome == "ok" or verdict == "record":
        return firing.silence()
    # The program's output stays here: a secret scanner prints the secret.
    return firing.object(verdict, *reasons)
