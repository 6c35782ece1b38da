"""What the analysis of a command line finds."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.shell.effects import FileUse
    from agentclient.shell.options import Options

# Stands in a word for each part whose value is only known at run time. No real argument holds it.
UNKNOWN = "\0"
# An unknown value that came from the network. It travels through pipes and variables as text does.
DOWNLOADED = UNKNOWN + "\2"


class Redirect:
    __slots__ = ("path", "writes")

    def __init__(self, path: str, *, writes: bool) -> None:
        self.path = path
        self.writes = writes


class Command:
    """One program that would run. A wrapper such as `sudo` and what it starts are one each."""

    __slots__ = (
        "args", "branch", "code", "cwd", "dialect", "env", "files", "home", "options", "os",
        "program", "redirects", "remotes", "site", "spans", "stdin", "sweeps",
    )  # fmt: skip

    def __init__(self, program: str, args: list[str], dialect: str, cwd: str) -> None:
        # The base name, without .exe or .cmd. It is in lower case where the system ignores case,
        # and a PowerShell alias is replaced by its cmdlet. Empty for a bare redirection.
        self.program = program
        # Unquoted, with variables, `~` and braces expanded. Globs stay as written.
        self.args = args
        self.dialect = dialect  # bash, powershell or cmd
        self.cwd = cwd  # after any `cd`; may hold UNKNOWN
        self.os = "linux"
        self.home = ""
        self.site = "local"  # or `remote` or `container`, behind ssh or docker exec
        self.branch = ""  # the git branch that the line switched to before this command
        self.remotes: dict[str, str] = {}  # the URLs of git remotes that the line set before it
        self.env: dict[str, str] = {}  # what the line itself sets for this command
        self.redirects: list[Redirect] = []
        self.stdin: str | None = None  # text known to be fed to it, such as a here-document
        self.sweeps = False  # whether it is given what a search found all through a tree
        self.code: str | None = None  # the text that it runs, if it is a shell or an interpreter
        # Where the program, then each argument, stands in the original line. None if they do not
        # stand there word for word, as inside `sh -c`; such a command cannot be rewritten.
        self.spans: list[tuple[int, int]] | None = None
        # Many rules ask about one command, so the modules of these names keep their answers here.
        self.options: Options | None = None
        self.files: list[FileUse] | None = None

    def __repr__(self) -> str:
        return f"Command({self.program!r}, {self.args!r})"


class Analysis:
    __slots__ = ("commands", "unparsed")

    def __init__(self, commands: list[Command], unparsed: list[str]) -> None:
        self.commands = commands
        self.unparsed = unparsed  # text that would be run as code, but did not parse
