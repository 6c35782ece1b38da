"""Where an action happens."""

from __future__ import annotations

from agentclient.errors import LimitError
from agentclient.shell import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Protocol

    from agentclient.engine.history.commit import LastCommit
    from agentclient.policy.release import OS, Matcher
    from agentclient.shell.commands import Analysis, Command
    from agentclient.shell.launches import Launch
    from agentclient.shell.session import Session

    class ScriptSearch(Protocol):
        """See `scripts.finder.Search`."""

        def launches(self, command: Command, word: str, session: Session) -> list[Launch]: ...
        def add_unfinished(self, analysis: Analysis) -> None: ...
        def drop_trusted(self, analysis: Analysis) -> None: ...


# The programs that run scripts, beside those that are a script's path or are given code.
_RUN_SCRIPTS = frozenset(
    "make gmake mingw32-make npm pnpm yarn bun npm-run-all run-s run-p".split()
)
# How commands most often spell the path of an installed tool. `scripts.installed` knows them all.
USUAL_TOOL_FOLDERS = (
    "/bin/", "/usr/bin/", "/usr/local/bin/", ".venv/bin/", "./.venv/bin/", "venv/bin/",
    "node_modules/.bin/", "./node_modules/.bin/",
)  # fmt: skip


def usual_dialect(os: OS) -> str:
    """The shell that a command is taken to be for, where the agent does not say."""
    return "powershell" if os == "windows" else "bash"


def _may_run_script(command: Command, word: str) -> bool:
    """A quick test, which spares most commands the imports of the search for scripts."""
    if command.language:
        return command.program == "bun" or "--run" in "".join(command.args[:1])
    is_path = "/" in word or "\\" in word or command.dialect == "cmd"
    is_path = is_path and not (word.startswith(USUAL_TOOL_FOLDERS) and ".." not in word)
    return is_path or command.code is not None or command.program in _RUN_SCRIPTS


class Unknowable(Exception):
    """Raised by the place of a past action, for what the action's record does not tell."""


class Repository:
    """What the engine knows of a git repository: its top folder, remotes and branch."""

    __slots__ = (
        "branch", "doubt", "push_default", "push_urls", "selections", "sources", "top", "urls",
        "written_urls",
    )  # fmt: skip

    def __init__(self, top: str, urls: dict[str, list[str]], branch: str = "") -> None:
        self.top = top
        self.urls = urls  # by remote
        self.branch = branch  # empty when HEAD is detached
        self.push_urls = urls
        self.push_default = "origin"
        self.written_urls: list[str] = []  # before `insteadOf`
        self.sources: list[str] = []  # the files that git's configuration is looked for in
        self.doubt = ""  # why git may see other remotes than these
        self.selections: dict[int, tuple[object, bool]] = {}  # what `scope` has worked out


class Place:
    """The system, home, working directory and workspace roots of an action.

    This class has no files, as examples assume; `disk.DiskPlace` looks at the real ones. Paths are
    absolute, with forward slashes on every OS.
    """

    # Where the place raises `Unknowable`: whether the doubt counts for a rule, or against it.
    doubt_matches = False
    unknowable_conditions: frozenset[str] = frozenset()  # those that are not even to be tried

    def __init__(
        self,
        os: OS,
        home: str,
        cwd: str = "",
        roots: Iterable[str] = (),
        repository: Repository | None = None,
    ) -> None:
        self.os = os
        self.home = paths.resolve(home, "", os) if home else ""
        self.roots = [paths.resolve(root, "", os, self.home) for root in roots if root]
        first_root = self.roots[0] if self.roots else ""
        self.cwd = paths.resolve(cwd, first_root, os, self.home) if cwd else first_root
        # With several roots and no working directory, the first root is only a guess.
        self.cwd_is_known = bool(cwd)
        self._repository = repository
        self._analysed: tuple[tuple[str, str, bool], Analysis] | None = None  # the last line
        self.unfollowed: dict[str, str] = {}  # why each script that passed a limit was not followed
        self.script_limit = ""  # the limit that kept a changed script from being judged whole
        self.search_ends = 0.0  # when a search through folders must stop, once one has begun
        self.first_analysis: Analysis | None = None  # of the line as the agent wrote it

    def resolve(self, path: str) -> str:
        return paths.resolve(path, self.cwd, self.os, self.home)

    def analyse(self, line: str, dialect: str, *, follow: bool = True) -> Analysis:
        """What the line would run here, with its uncommitted scripts unless `follow` is off.

        An empty dialect is the system's own.
        """
        key = (line, dialect or usual_dialect(self.os), follow)
        if self._analysed is None or self._analysed[0] != key:
            self._analysed = key, self._analyse(*key)
            if follow and self.first_analysis is None:
                self.first_analysis = self._analysed[1]
        return self._analysed[1]

    def _analyse(self, line: str, dialect: str, follow: bool) -> Analysis:
        from agentclient.shell.analysis import analyse

        search: ScriptSearch | None = None

        def find(command: Command, word: str, session: Session) -> list[Launch]:
            nonlocal search
            if not _may_run_script(command, word):
                return []
            search = search or self.script_search()
            return search.launches(command, word, session) if search else []

        scripts = find if follow else None
        try:
            analysis = analyse(
                line, dialect=dialect, cwd=self.cwd, home=self.home, os=self.os, scripts=scripts
            )
        except LimitError:
            if search is None:
                raise
            # A script that passes a limit is judged up to there. The line must keep within them.
            analysis = self._analyse(line, dialect, follow=False)
            search.add_unfinished(analysis)
        if search:
            search.drop_trusted(analysis)
        return analysis

    def script_search(self) -> ScriptSearch | None:
        """A new search for the scripts of one line, in a place that has files."""
        return None

    def within(self, path: str, folder: str) -> bool:
        return paths.within(paths.fold(path, self.os), paths.fold(folder, self.os))

    def root_of(self, path: str) -> str:
        """The innermost workspace root that holds the path, or nothing."""
        return max((root for root in self.roots if self.within(path, root)), key=len, default="")

    def repository(self, path: str) -> Repository | None:
        known = self._repository
        return known if known and self.within(path, known.top) else None

    def work_tree(self, path: str) -> str:
        """The top of the work tree that holds the path, or nothing."""
        repository = self.repository(path)
        return repository.top if repository else ""

    def doubts(self) -> list[str]:
        """For each repository that was looked at, why git may see other remotes than we did."""
        return []

    def branch(self, directory: str) -> str:
        repository = self.repository(directory)
        return repository.branch if repository else ""

    def real(self, path: str) -> str:
        """The path with its links followed."""
        return path

    def system_path(self, device_path: str) -> str:
        """The path of one of the system's own files."""
        return paths.resolve(device_path, "", self.os)

    def read(self, path: str, limit: int) -> str | None:
        """A file's text, which is empty if there is no such file. None if it cannot be read."""
        return ""

    def read_bytes(self, path: str, limit: int) -> bytes | None:
        """As `read`, but undecoded."""
        text = self.read(path, limit)
        return None if text is None else text.encode(errors="replace")

    def opening(self, path: str, count: int) -> bytes:
        """A file's first bytes, however large it is."""
        return (self.read_bytes(path, 1 << 30) or b"")[:count]

    def last_commit(self, path: str) -> LastCommit | None:
        """The last commit of the repository that holds this real path, if there is one."""
        return None

    def size(self, path: str) -> int:
        return len(self.read_bytes(path, 1 << 30) or b"")

    def entries(self, folder: str) -> Iterator[tuple[str, str]]:
        """Each name in the folder, and whether it is a `folder`, a `file` or something `other`."""
        for name in self.names_in(folder):
            yield name, "folder" if self.is_dir(f"{folder}/{name}") else "file"

    def exists(self, path: str) -> bool:
        return False

    def is_dir(self, path: str) -> bool:
        return False

    def names_in(self, folder: str) -> list[str]:
        return []

    def hides_values(self, command: Command) -> bool:
        """Whether the record of a past command has masks where it had values."""
        return False

    def could_fit(self, matcher: Matcher, command: Command) -> bool:
        """Whether such a command may have had the words, flags and variables of a matcher."""
        return False

    def possible_files(self, glob: str) -> list[str]:
        """What a command's glob is taken to stand for, where listing a folder is `Unknowable`."""
        return []
