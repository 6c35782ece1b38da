"""Commands that run text as shell code."""

from __future__ import annotations

from agentclient.shell import DOWNLOADED, UNKNOWN
from agentclient.shell.launches.launch import Launch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from agentclient.shell.commands import Command

_POSIX = frozenset(("sh", "bash", "zsh", "dash", "ksh", "ash", "mksh", "fish", "csh", "tcsh"))
_WINDOWS = frozenset(("pwsh", "powershell", "cmd"))


def of(command: Command, word: str, read: Callable[[str], str]) -> list[Launch]:
    launch = _launch(command, word, read)
    if launch is None or launch.code is None:
        return []
    command.code = launch.code
    return [launch] if launch.code.strip() not in ("", UNKNOWN, DOWNLOADED) else []


def _launch(command: Command, word: str, read: Callable[[str], str]) -> Launch | None:
    program, args = command.program, command.args
    if program in _POSIX:
        return _posix(args, read)
    if program in _WINDOWS:
        from agentclient.shell.launches import windows

        return windows.cmd(args, read) if program == "cmd" else windows.powershell(args, read)
    if program == "eval":
        return Launch([], " ".join(args), inline=True)
    if program == "trap" and len(args) > 1:
        return Launch([], args[args[0] == "--"])
    if program in ("source", ".") and args:
        return Launch([], read(args[0]), inline=True, gets_stdin=False)
    if word.startswith(DOWNLOADED):
        return Launch([], word)
    if "/" in word or "\\" in word:
        return _script(word, args, read(word))
    return None


def _posix(args: list[str], read: Callable[[str], str]) -> Launch | None:
    letters = ""
    at = 0
    while at < len(args) and args[at].startswith(("-", "+")):
        word = args[at]
        at += 1
        if word in ("--version", "--help"):
            return None
        if word in ("--", "-"):
            break
        if word in ("--rcfile", "--init-file") or (word[1:2] != "-" and word[-1] in "oO"):
            at += 1
        if word[1:2] != "-":
            letters += word
    rest = args[at:]
    if "n" in letters:  # it only checks the syntax
        return None
    if "c" in letters:
        return Launch(rest[1:], rest[0], dialect="bash") if rest else None
    if "s" in letters or not rest:
        return Launch(["sh", *rest], read("-"), dialect="bash", gets_stdin=False)
    return Launch(rest, read(rest[0]), dialect="bash")


def _script(path: str, args: list[str], text: str) -> Launch | None:
    """What a script starts, if the same line wrote it and so its text is known."""
    opening = text.partition("\n")[0]
    if text == UNKNOWN or (opening.startswith("#!") and "sh" not in opening):
        return None
    return Launch([path, *args], text, dialect="powershell" if path.endswith(".ps1") else "bash")
