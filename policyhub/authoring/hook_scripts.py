"""Finds the script that a hooks.json command runs, among the files beside it."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

from agentclient import files
from agentclient.errors import LimitError
from policyhub.authoring.document import MAX_BYTES

# From a path as a command spells it to the file's bytes, or None if it is not at hand.
Finder: TypeAlias = Callable[[str], bytes | None]

_INTERPRETER = re.compile(
    r"(?i)(.*[/\\])?((ba|z|da)?sh|py(thon[0-9.]*)?|node|deno|bun|tsx|ruby|perl|php|uv|env"
    r"|pwsh|powershell)(\.exe)?"
)
_OWN_FOLDER = re.compile(
    r"(~|\$HOME|\$\{HOME\}|%USERPROFILE%|\$\{?(CURSOR|CLAUDE)_(PROJECT_DIR|PLUGIN_ROOT)\}?"
    r"|/etc/cursor|/Library/Application Support/Cursor|(?i:C:/ProgramData/Cursor))/"
)
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"']+)+""")
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_NEEDS_A_SHELL = re.compile(r"[|&;<>()`$%*?~#\\\n]")


class Call(NamedTuple):
    interpreter: list[str]
    path: str
    args: list[str]


def script_call(command: str) -> Call | None:
    """The command as `[interpreter] file [args]`, if it means the same without a shell."""
    command = command.strip().removeprefix("& ")
    if "\n" in command or _WORD.sub("", command).strip():
        return None
    words = [_QUOTED.sub(r"\1\2", word) for word in _WORD.findall(command)]
    at = 0
    if _INTERPRETER.fullmatch(words[0]):
        files_named = (n for n, word in enumerate(words) if n and re.match(r"(?!-).*[./\\]", word))
        at = next(files_named, 0)
        if not at or any(re.fullmatch(r"(?i)-l?c|-e|-m|-command", word) for word in words[:at]):
            return None
    path = words[at].replace("\\", "/")
    own_folder = _OWN_FOLDER.match(path)
    call = Call(words[:at], path[own_folder.end() :] if own_folder else path, words[at + 1 :])
    bare_program = not at and "/" not in path and "." not in path
    if bare_program or "=" in words[0]:
        return None
    return None if _NEEDS_A_SHELL.search(" ".join([*words[:at], call.path, *call.args])) else call


def beside(hooks_file: Path) -> Finder:
    """Looks only in the file's folder or, for one in .cursor, the folder around it."""
    folder = hooks_file.absolute().parent.resolve()
    top = folder.parent if folder.name == ".cursor" else folder

    def find(spelt: str) -> bytes | None:
        for candidate in (
            folder / spelt,
            folder / spelt.removeprefix("./").removeprefix(".cursor/"),
            top / spelt,
        ):
            try:
                real = os.path.realpath(candidate)
                if Path(real).is_relative_to(top) and (data := files.read(real, MAX_BYTES)):
                    return data
            except (OSError, ValueError, LimitError):
                continue
        return None

    return find


def among(uploads: Mapping[str, bytes]) -> Finder:
    """A browser sends files without their folders, so they are also found by name alone."""
    return lambda spelt: uploads.get(spelt.removeprefix("./")) or uploads.get(spelt.split("/")[-1])
