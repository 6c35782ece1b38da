"""`run` hooks: ordinary programs, of which only the exit code counts."""

from __future__ import annotations

import os

from agentclient.engine.path_globs import Anchors, MatchablePath
from agentclient.gate.hooks import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.gate.hooks.hook_run import HookRun


def is_for(hook_run: HookRun, file: str) -> bool:
    """Whether the hook runs for this file, which is empty for an action that has none."""
    patterns = hook_run.hook.get("paths")
    if not file:
        return not patterns and not any("{file}" in word for word in hook_run.hook["run"])
    return not patterns or MatchablePath(file, Anchors(hook_run.place)).matches(patterns)


def run(hook_run: HookRun, file: str) -> dict[str, Any]:
    """Run the hook's program. `file` is absolute, so the program cannot take it for a flag."""
    hook, local = hook_run.hook, os.path.normpath(hook_run.place.local(file) or file)
    argv = [word.replace("{file}", local) for word in hook["run"]]
    result = process.run(argv, b"", hook_run.workspace, hook_run.seconds, **hook_run.variables)

    name = os.path.basename(hook["run"][0])
    if result.outcome == "missing":
        verdict = hook.get("if_missing", "deny" if hook_run.fails_closed else "record")
        reasons = [f"It needs {name}, which is not installed."]
    else:
        verdict = hook.get("on_failure", "deny" if hook_run.fails_closed else "record")
        reasons = [hook.get("message", ""), f"{name} failed ({result.outcome})."]
    if verdict == "ignore":
        return hook_run.no_objection()
    hook_run.record_outcome(result.outcome)
    if result.outcome == "ok" or verdict == "record":
        return hook_run.no_objection()
    # The program's output stays here: a secret scanner prints the secret.
    return hook_run.objection(verdict, *reasons)
