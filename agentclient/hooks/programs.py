"""`run` hooks: ordinary programs, of which only the exit code counts."""

from __future__ import annotations

import os

from agentclient.engine.path_globs import Anchors, Path
from agentclient.hooks import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.hooks.firing import Firing


def run(firing: Firing, file: str) -> dict[str, Any]:
    """`file` is absolute, so the program cannot take it for a flag."""
    hook, place = firing.hook, firing.place
    argv, patterns = hook["run"], hook.get("paths")
    if not file and (patterns or any("{file}" in word for word in argv)):
        return firing.silence()
    if patterns and not Path(file, Anchors(place)).matches(patterns):
        return firing.silence()
    workspace = place.local(place.root_of(file) or place.root_of(place.cwd) or place.cwd)
    argv = [word.replace("{file}", os.path.normpath(place.local(file) or file)) for word in argv]
    result = process.run(argv, b"", workspace if os.path.isdir(workspace) else None, firing.seconds)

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
