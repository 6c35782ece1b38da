"""What the analysis of a command line finds."""

from __future__ import annotations

# Stands in a word for each part whose value is only known at run time. No real argument holds it.
UNKNOWN = "\0"


class Redirect:
    __slots__ = ("path", "writes")

    def __init__(self, path: str, *, writes: bool) -> None:
        self.path = path
        self.writes = writes


class Command:
    """One program that would run. A wrapper such as `sudo` and what it starts are one each."""

    __slots__ = (
        "args", "cwd", "dialect", "env", "program", "redirects", "sources", "spans", "stdin",
    )  # fmt: skip

    def __init__(self, program: str, args: list[str], dialect: str, cwd: str) -> None:
        # The base name, without .exe or .cmd. In PowerShell and cmd it is in lower case, and an
        # alias is replaced by its cmdlet. Empty for a bare redirection.
        self.program = program
        # Unquoted, with variables, `~` and braces expanded. Globs stay as written.
        self.args = args
        self.dialect = dialect  # bash, powershell or cmd
        self.cwd = cwd  # after any `cd`; may hold UNKNOWN
        self.env: dict[str, str] = {}  # what the line itself sets for this command
        self.redirects: list[Redirect] = []
        self.stdin: str | None = None  # text known to be fed to it, such as a here-document
        self.sources: list[Command] = []  # those whose output it takes, by pipe or substitution
        # Where the program, then each argument, stands in the original line. None if they do not
        # stand there word for word, as inside `sh -c`; such a command cannot be rewritten.
        self.spans: list[tuple[int, int]] | None = None


class Analysis:
    __slots__ = ("commands", "unparsed")

    def __init__(self, commands: list[Command], unparsed: list[str]) -> None:
        self.commands = commands
        self.unparsed = unparsed  # text that would be run as code, but did not parse
