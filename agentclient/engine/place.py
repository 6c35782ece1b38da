"""Where an action happens."""

from __future__ import annotations

from agentclient.shell import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from agentclient.policy.release import OS
    from agentclient.shell.commands import Analysis


def usual_dialect(os: OS) -> str:
    """The shell that a command is taken to be for, where the agent does not say."""
    return "powershell" if os == "windows" else "bash"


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

    def resolve(self, path: str) -> str:
        return paths.resolve(path, self.cwd, self.os, self.home)

    def analyse(self, line: str, dialect: str) -> Analysis:
        """What the line would run here. An empty dialect is the system's own."""
        from agentclient.shell.analysis import analyse

        dialect = dialect or usual_dialect(self.os)
        return analyse(line, dialect=dialect, cwd=self.cwd, home=self.home, os=self.os)

    def within(self, path: str, folder: str) -> bool:
        return paths.within(paths.fold(path, self.os), paths.fold(folder, self.os))

    def root_of(self, path: str) -> str:
        """The innermost workspace root that holds the path, or nothing."""
        return max((root for root in self.roots if self.within(path, root)), key=len, default="")

    def repository(self, path: str) -> Repository | None:
        known = self._repository
        return known if known and self.within(path, known.top) else None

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

    def exists(self, path: str) -> bool:
        return False

    def is_dir(self, path: str) -> bool:
        return False

    def names_in(self, folder: str) -> list[str]:
        return []
