"""Describing other people's hooks without their command lines, which can hold keys."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from agentclient.install.formats import Changes, Found
from agentclient.policy.messages import ForeignHook

MAX_REPORTED = 200

_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\\ ?|[^\s"'\\]+)+""")
_NAME = re.compile(r"[\w.+-]{1,64}", re.ASCII)
_SCRIPT = re.compile(r".*\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|ps1|cmd|bat)", re.IGNORECASE)
_INTERPRETER = re.compile(
    r"(?:(?:ba|z|da)?sh|python[\d.]*|node|bun|deno|ruby|perl|pwsh|powershell|cmd|uv|npx)(?:\.exe)?",
    re.IGNORECASE,
)


def describe(agent: str, layer: str, entries: Iterable[Found]) -> list[ForeignHook]:
    hooks: list[ForeignHook] = []
    for found in entries:
        if len(hooks) >= MAX_REPORTED:
            break
        for action in () if found.ours else _actions(found.entry):
            hooks.append(
                ForeignHook(
                    agent=agent,
                    layer=layer,
                    event=found.event if _NAME.fullmatch(found.event) else "unknown",
                    program=_program(action),
                    digest=_digest(action),
                    voids_file=found.voids_file,
                )
            )
    return hooks


def distinct(hooks: Iterable[ForeignHook]) -> list[ForeignHook]:
    return [*{msgspec.structs.astuple(hook): hook for hook in hooks}.values()][:MAX_REPORTED]


def set_aside(changes: Changes) -> Iterator[Found]:
    """The entries that are out of their file because they voided it."""
    for item in changes.aside:
        path = json.loads(item.path)
        try:
            value = json.loads(item.source)
        except ValueError:
            continue
        if len(path) > 1:
            for entry in value if len(path) == 2 and isinstance(value, list) else [value]:
                yield Found(path[1], entry, ours=False, voids_file=True)


def _actions(entry: Any) -> list[Any]:
    nested = entry.get("hooks") if isinstance(entry, dict) else None
    return nested[:MAX_REPORTED] if isinstance(nested, list) and nested else [entry]


def _digest(action: Any) -> str:
    line = action.get("command", action.get("prompt")) if isinstance(action, dict) else None
    text = line if isinstance(line, str) else json.dumps(action, sort_keys=True, default=str)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _program(action: Any) -> str:
    line = action.get("command") if isinstance(action, dict) else None
    if not isinstance(line, str):
        return "prompt" if isinstance(action, dict) and "prompt" in action else "unknown"
    words = [word for word in _WORD.findall(line[:2000]) if "=" not in word and word != "&"]
    names = [re.split(r"[/\\]", re.sub("[\"']", "", word))[-1] for word in words]
    program, *arguments = (names[1:] if names[:1] == ["env"] else names) or [""]
    if _INTERPRETER.fullmatch(program):
        program = next(filter(_SCRIPT.fullmatch, arguments), program)
    # In KEY=$(cat secret) tool, the words inside the substitution are no program.
    hidden = re.match(r"\s*\w+=\S*(?:\$\(|`)", line)
    return program if _NAME.fullmatch(program) and not hidden else "unknown"
