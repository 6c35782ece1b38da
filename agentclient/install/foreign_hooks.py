"""Describing other people's hooks without their command lines, which can hold keys."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from agentclient.agents import registry
from agentclient.hook_files.formats import FileChanges, FileEntry, actions_of, value_at
from agentclient.policy.messages import ForeignHook

MAX_REPORTED = 200
# A hook at one of these can replace a tool's input, and the gate's own answer does not outrank it.
REWRITING_EVENTS = (
    *{
        point.event: None
        for agent in registry.NAMES
        for point in registry.load(agent).POINTS.values()
        if point.rewrite
    },
    "plugin",  # one of OpenCode's, which can take part in any event
)
SWITCH = "setting"  # stands for the program, where the "hook" is a setting that turns hooks off

_WITHOUT_PROGRAM = ("prompt", "agent", "http", "mcp_tool")
_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|\\ ?|[^\s"'\\]+)+""")
_NAME = re.compile(r"[\w.+-]{1,64}", re.ASCII)
_SCRIPT = re.compile(r".*\.(?:sh|bash|py|[cm]?[jt]s|rb|pl|ps1|cmd|bat)", re.IGNORECASE)
_INTERPRETER = re.compile(
    r"(?:(?:ba|z|da)?sh|python[\d.]*|node|bun|deno|ruby|perl|pwsh|powershell|cmd|uv|npx)(?:\.exe)?",
    re.IGNORECASE,
)


def describe(agent: str, layer: str, entries: Iterable[FileEntry]) -> list[ForeignHook]:
    return [
        ForeignHook(
            agent=agent,
            layer=layer,
            event=found.event if _NAME.fullmatch(found.event) else "unknown",
            program=_program(action),
            digest=_digest(action),
            voids_file=found.voids_file,
        )
        for found in entries
        if not found.ours
        for action in actions_of(found.entry)
    ]


def switch(agent: str, layer: str, setting: str) -> ForeignHook:
    """Describe a setting that turns hooks off as one of other people's hooks."""
    digest = _digest({setting: True})
    return ForeignHook(agent=agent, layer=layer, event=setting, program=SWITCH, digest=digest)


def shortlist(hooks: Iterable[ForeignHook]) -> tuple[list[ForeignHook], int]:
    """The distinct hooks that matter most, and how many more there are."""
    distinct = {msgspec.structs.astuple(hook): hook for hook in hooks}.values()
    ranked = sorted(distinct, key=_rank)
    return ranked[:MAX_REPORTED], len(ranked[MAX_REPORTED:])


def _rank(hook: ForeignHook) -> tuple[bool, bool]:
    """A sort key: first what can undo the gate, and then what no user can have put there."""
    harmless = hook.event not in REWRITING_EVENTS and not hook.voids_file and hook.program != SWITCH
    return harmless, hook.layer != "system"


def set_aside(changes: FileChanges) -> Iterator[FileEntry]:
    """The entries that are out of their file because they voided it."""
    for item in changes.aside:
        path = json.loads(item.path)
        try:
            value = json.loads(item.source)
        except ValueError:
            continue
        if len(path) > 1:
            for entry in value if len(path) == 2 and isinstance(value, list) else [value]:
                yield FileEntry(path[1], entry, ours=False, voids_file=True)


def _digest(action: Any) -> str:
    line = _line(action) or value_at(action, ["prompt"])
    if arguments := _arguments(action):
        line = json.dumps([line, *arguments], default=str)
    text = line if isinstance(line, str) else json.dumps(action, sort_keys=True, default=str)
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def _line(action: Any) -> Any:
    """What a hook runs, under whichever key its agent has for that."""
    given = (value_at(action, [key]) for key in ("command", "bash", "powershell", "exec"))
    return next((line for line in given if line is not None), None)


def _arguments(action: Any) -> list[str]:
    """A hook's `args`. Where it has some, its `command` is a program and no line for a shell."""
    given = value_at(action, ["args"])
    return [*map(str, given)] if isinstance(given, list) else []


def _program(action: Any) -> str:
    line = _line(action)
    if not isinstance(line, str):
        kind = value_at(action, ["type"]) or ("prompt" if value_at(action, ["prompt"]) else "")
        return kind if kind in _WITHOUT_PROGRAM else "unknown"
    given = _arguments(action)
    split = [line, *given] if given else _WORD.findall(line[:2000])
    words = [word for word in split if "=" not in word and word != "&"]
    names = [re.split(r"[/\\]", re.sub("[\"']", "", word))[-1] for word in words]
    program, *arguments = (names[1:] if names[:1] == ["env"] else names) or [""]
    if _INTERPRETER.fullmatch(program):
        program = next(filter(_SCRIPT.fullmatch, arguments), program)
    # In KEY=$(cat secret) tool, the words inside the substitution are no program.
    hidden = re.match(r"\s*\w+=\S*(?:\$\(|`)", line)
    return program if _NAME.fullmatch(program) and not hidden else "unknown"
