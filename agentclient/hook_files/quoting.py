"""Quotes a hook's command line for the shell that runs it."""

import re

from agentclient.policy.release import OS

_BARE_WORD = re.compile(r"[A-Za-z_./][A-Za-z0-9_./-]*")
# PowerShell ends a quoted string at typographic quotes too.
_POWERSHELL_QUOTE = re.compile("['\u2018-\u201b]")


def command(os: OS, program: str, *arguments: str) -> str:
    """One simple command for the shell that runs hooks there: PowerShell on Windows."""
    words = [word(os, argument) for argument in arguments]
    return " ".join([("& " if os == "windows" else "") + quote(os, program), *words])


def word(os: OS, text: str) -> str:
    return text if _BARE_WORD.fullmatch(text) else quote(os, text)


def quote(os: OS, text: str) -> str:
    if os == "windows":
        return "'" + _POWERSHELL_QUOTE.sub(r"\g<0>\g<0>", text) + "'"
    return "'" + text.replace("'", "'\\''") + "'"
