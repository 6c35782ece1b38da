"""`script` hooks: signed files that speak Cursor's protocol, shielded from its sharp edges."""

from __future__ import annotations

import json
import os
import sys

from agentclient.engine import store
from agentclient.engine.context import clean
from agentclient.gate.hooks import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from agentclient.gate.hooks.hook_run import Firing

_POWERSHELL = "powershell" if sys.platform == "win32" else "pwsh"
_INTERPRETERS = {
    ".bat": [],
    ".cmd": [],
    ".cjs": ["node"],
    ".js": ["node"],
    ".mjs": ["node"],
    ".ps1": [_POWERSHELL, "-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-File"],
    ".py": [sys.executable, "-E", "-s", "-X", "utf8"],
}
_MAX_REASON = 2_000


def run(firing: Firing) -> dict[str, Any]:
    hook, call = firing.hook, firing.shown
    path = store.script_path(firing.machine, firing.origin["digest"], hook["script"])
    if not os.path.isfile(path):
        firing.ended("missing")
        return firing.silence()
    if call.fault and call.payload.keys() <= {"hook_event_name", "tool_name"}:
        return _failed(firing, "unreadable payload")
    argv = [*(hook.get("interpreter") or _interpreter(path)), path, *hook.get("args", ())]
    stdin = json.dumps(call.payload).encode() + b"\n"
    result = process.run(argv, stdin, firing.folder, firing.seconds, **firing.variables)
    said = _object_in(result.stdout)
    if result.outcome == "exit 2" and call.point.block:
        firing.ended("ok")
        reason = (said or {}).get("user_message") or (said or {}).get("agent_message")
        reason = reason or result.stderr.decode(errors="replace")
        return firing.object("deny", clean(str(reason)[:_MAX_REASON]))
    if result.outcome != "ok":
        return _failed(firing, result.outcome)
    if said is None and call.point.block and (firing.fails_closed or result.stdout.strip()):
        return _failed(firing, "invalid output" if result.stdout.strip() else "no output")
    firing.ended("ok")
    return firing.silence() | (said or {})


def _failed(firing: Firing, outcome: str) -> dict[str, Any]:
    firing.ended(outcome)
    if firing.fails_closed and firing.shown.point.block:
        return firing.object("deny", f"Its script must succeed, and did not ({outcome}).")
    return firing.silence()


def _interpreter(path: str) -> list[str]:
    """Named here and not left to the kernel, since the state folder may be mounted noexec."""
    with open(path, "rb") as script:
        first_line = script.readline(512).decode(errors="replace")
    if first_line.startswith("#!") and sys.platform != "win32":
        return first_line[2:].strip().split(maxsplit=1)
    return _INTERPRETERS.get(os.path.splitext(path)[1].lower(), ["sh"])


def _object_in(stdout: bytes) -> dict[str, Any] | None:
    try:
        said = json.loads(stdout, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return None
    valid = isinstance(said, dict) and said.get("permission", "allow") in ("allow", "ask", "deny")
    return said if valid else None
