"""The place of a past action, as far as its record tells."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, product
from typing import NoReturn

from agentclient.engine import globs, path_globs
from agentclient.engine.place import Place, Repository, Unknowable
from agentclient.engine.scripts import shell_scripts
from agentclient.ledger.records import ReplayRecord, RepositoryRecord
from agentclient.policy.release import OS, Matcher
from agentclient.replay import hidden
from agentclient.shell import UNKNOWN
from agentclient.shell.commands import Analysis, Command
from agentclient.shell.launches import Launch
from agentclient.shell.session import Session

_MAX_POSSIBLE = 200


class PastPlace(Place):
    """Knows the recorded folders, links and repositories. Any other look is `Unknowable`.

    `facts` is None for a record from before they were kept. `names` are the segments of the path
    globs in the question's rules.
    """

    def __init__(
        self,
        os: OS,
        home: str,
        roots: Iterable[str],
        facts: ReplayRecord | None,
        names: Sequence[str],
    ) -> None:
        self._is_old, facts = facts is None, facts or {}
        super().__init__(os, home, facts.get("cwd", ""), roots)
        self._facts, self._names, self.doubt_matches = facts, names, True
        self._repositories: dict[str, Repository] = {}
        # Whether the command may have run a script that the gate would have followed.
        self.may_run_script = facts.get("ran_script", False)
        self.has_masked_values = False  # which spares most commands the search for them

    def script_search(self) -> "_ScriptWatch | None":
        return _ScriptWatch(self) if self._is_old else None

    def real(self, path: str) -> str:
        links = self._facts.get("links", {})
        link = max((it for it in links if self.within(path, it)), key=len, default="")
        return links[link] + path[len(link) :] if link else path

    def repository(self, path: str) -> Repository | None:
        real = self.real(path)
        around = [it for it in self._facts.get("repositories", ()) if self.within(real, it["top"])]
        if around:
            recorded = max(around, key=lambda it: len(it["top"]))
            if recorded["top"] not in self._repositories:
                self._repositories[recorded["top"]] = _repository(recorded)
            return self._repositories[recorded["top"]]
        is_settings = path.startswith((f"{self.home}/.", "/etc/", "/dev/")) and not self._is_old
        if is_settings or UNKNOWN in path or path in self._facts.get("no_repository", ()):
            return None
        raise Unknowable

    def is_dir(self, path: str) -> bool:
        if any(self.within(folder, path) for folder in (self.cwd, self.home, *self.roots)):
            return True
        raise Unknowable

    exists = is_dir

    def _unrecorded(self, *_: object) -> NoReturn:
        raise Unknowable

    read = names_in = last_commit = _unrecorded  # type: ignore[assignment]

    def hides_values(self, command: Command) -> bool:
        return self.has_masked_values and hidden.has_masked_value(command)

    def could_fit(self, matcher: Matcher, command: Command) -> bool:
        return self.hides_values(command) and hidden.could_fit(matcher, command)

    def possible_files(self, glob: str) -> list[str]:
        """While doubt counts: paths that fit the glob, made of the names in rules and folders."""
        if not self.doubt_matches:
            return []
        names = (*filter(None, "/".join((self.home, *self.roots)).split("/")), *self._names)
        segments = [
            _fitting(it, names, self.os) if globs.is_glob(it) else [it] for it in glob.split("/")
        ]
        return ["/".join(parts) for parts in islice(product(*segments), _MAX_POSSIBLE)]


@lru_cache(maxsize=1_000)
def _fitting(pattern: str, names: tuple[str, ...], os: OS) -> list[str]:
    """For each of these globs that may fit a name which the pattern fits too, such a name."""
    pattern = path_globs.fold(pattern, os)
    start, end = pattern.partition("*")[0], pattern.rpartition("*")[2]
    lists_hidden = pattern[0] == "." or os == "windows"
    found = [pattern.replace("*", "a").replace("?", "a")]
    for name in names:
        core = path_globs.fold(name, os).replace("*", "").replace("?", "a")
        whole = start * name.startswith("*") + core + end * name.endswith("*")
        spellings = (core, whole, "a" + whole) if name[0] == "*" else (core, whole)
        visible = (it for it in spellings if lists_hidden or it[:1] != ".")
        found += islice((it for it in visible if globs.match(pattern, it)), 1)
    return [*dict.fromkeys(found)]


class _ScriptWatch:
    """Notes that a line starts a script by its path, where the record does not say more."""

    def __init__(self, place: PastPlace) -> None:
        self._place = place

    def launches(self, command: Command, word: str, session: Session) -> list[Launch]:
        self._place.may_run_script |= shell_scripts.may_start_one(command, word)
        return []

    def add_unfinished(self, analysis: Analysis) -> None:
        """It follows no script, so there is nothing to add."""

    def drop_trusted(self, analysis: Analysis) -> None:
        """Nor to drop."""


def _repository(recorded: RepositoryRecord) -> Repository:
    repository = Repository(recorded["top"], recorded["urls"], recorded["branch"])
    repository.push_urls = recorded.get("push_urls", repository.urls)
    repository.push_default = recorded.get("push_default", repository.push_default)
    repository.written_urls = recorded.get("written_urls", [])
    repository.doubt = "it was in doubt" * recorded.get("doubt", False)
    return repository
