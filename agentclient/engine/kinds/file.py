"""`file` rules: the paths that a tool or a command reads, writes or deletes."""

from __future__ import annotations

from agentclient.engine import globs, path_globs
from agentclient.engine.action import File
from agentclient.engine.kinds.base import RuleKind
from agentclient.engine.path_globs import Anchors, MatchablePath
from agentclient.engine.place import Unknowable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from agentclient.engine.action import Action
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.kinds.base import Found
    from agentclient.engine.place import Place
    from agentclient.policy.release import Matcher, Rule
    from agentclient.shell.commands import Command

    Fitting = list[tuple[int, list[Matcher]]]

_MAX_ALTERNATIVES = 64
_MAX_KNOWN, _MAX_KNOWN_LENGTH = 4_000, 1_000


class FileAccess:
    """One use of a file by a command or by a tool, as the conditions under `when` are given it."""

    __slots__ = ("access", "command", "file", "is_protected", "path")

    def __init__(
        self, access: str, path: str, by: Command | File, is_protected: Callable[[str], bool]
    ) -> None:
        self.access = access
        self.path = path
        self.command = None if isinstance(by, File) else by
        self.file = by if isinstance(by, File) else None
        self.is_protected = is_protected  # whether the rule's paths take in this other one


class FileRules(RuleKind):
    def __init__(self, policy: Compiled, place: Place) -> None:
        super().__init__(policy, place)
        self._anchors = Anchors(place)
        self._seen: set[tuple[str, str, bool]] = set()
        self._was_conditional = False  # whether the latest answer depended on who uses the file

    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        """`file` is keyed by a glob's literal text, and `folder`, for whole trees, by the glob."""
        for pattern in rule["match"].get("paths") or ["**"]:
            if not pattern.startswith("!"):
                pattern = path_globs.fold(pattern, os).lower()
                yield "file", globs.longest_literal(pattern.removeprefix("/private"))
                if not pattern.startswith("**"):
                    yield "folder", pattern

    def in_action(self, action: Action) -> Iterator[Found]:
        for file in action.files:
            is_narrowed = bool(file.glob) and not file.glob.startswith("!")
            for path in _paths_of(file, self.place):
                yield from self._once(file.access, path, file.recursive and not is_narrowed, file)

    def in_command(self, command: Command, folder: str) -> Iterator[Found]:
        from agentclient.shell import effects

        for use in effects.files(command):
            yield from self._once(use.access, use.path, use.recursive, command)

    def _once(self, access: str, path: str, recursive: bool, by: Command | File) -> Iterator[Found]:
        if (access, path, recursive) not in self._seen:
            self._was_conditional = False
            for number, spelling in self.rules_for(access, path, recursive, by):
                yield number, spelling, spelling
            if not self._was_conditional:
                self._seen.add((access, path, recursive))

    def rules_for(
        self, access: str, path: str, recursive: bool, by: Command | File | None = None
    ) -> Iterator[tuple[int, str]]:
        """Each rule that this use of a path matches, with the spelling that matches.

        `by` is the command or the tool's file. Without one, no matcher with a `when` fits.
        """
        for name in _names(path, self.place):
            for spelling in dict.fromkeys((name, _target(name, access, self.place))):
                for number, excuses in self._by_path(access, spelling, recursive):
                    rule = self.policy.rule(number)[1]
                    use = FileAccess(access, spelling, by, self._protection(rule)) if by else None
                    if self._holds(rule["match"], use) and not any(
                        self._holds(it, use, excusing=True) for it in excuses
                    ):
                        yield number, spelling

    def _by_path(self, access: str, spelling: str, recursive: bool) -> Fitting:
        """As `_fitting`, from memory if it can: agents use the same paths again and again."""
        key, known = (access, spelling, recursive, self._anchors.key), self.policy.known_paths
        found = known.get(key)
        if found is None:
            path = MatchablePath(spelling, self._anchors, recursive=recursive)
            found = [*self._fitting(access, path)]
            if len(known) >= _MAX_KNOWN:
                # Trees cost the most, and are few. Another thread may be adding one.
                trees = [it for it in known.copy().items() if it[0][2]][-_MAX_KNOWN // 2 :]
                self.policy.known_paths = known = dict(trees)
            if len(spelling) + len(self._anchors.key) <= _MAX_KNOWN_LENGTH:
                known[key] = found
        return found

    def _fitting(self, access: str, path: MatchablePath) -> Iterator[tuple[int, list[Matcher]]]:
        """Each rule that fits but for its conditions, with the exceptions that do likewise."""
        policy, anchors = self.policy, self._anchors
        candidates = policy.candidates("file", path.text)
        # Searching the workspace is everyday work, whatever it holds.
        whole_tree = path.recursive and (
            access == "delete" or (access == "read" and not path.holds_any(anchors.roots))
        )
        if whole_tree:
            holds_anchor = path.holds_any(anchors.homes + anchors.roots)
            name = "" if holds_anchor else "".join(path.parts[-1:]).lower()
            folders = policy.index_keys("folder")
            candidates |= {number for glob, number in folders if name in glob or "*/" in glob}

        def fits(matcher: Matcher, *, excusing: bool = False) -> bool:
            if matcher.get("access") and access not in matcher["access"]:
                return False
            patterns = matcher.get("paths")
            if not patterns or path.matches(patterns, excusing=excusing):
                return True
            return whole_tree and not excusing and path.holds(patterns)

        for number in candidates:
            rule = policy.rule(number)[1]
            if not fits(rule["match"]):
                continue
            excuses = [matcher for matcher in rule["unless"] if fits(matcher, excusing=True)]
            if all(matcher.get("when") for matcher in excuses):
                yield number, excuses

    def _holds(self, matcher: Matcher, use: FileAccess | None, *, excusing: bool = False) -> bool:
        if not (when := matcher.get("when")):
            return True
        from agentclient.engine import conditions

        self._was_conditional = True
        return bool(use) and conditions.hold(when, use, self.place, excusing=excusing)

    def _protection(self, rule: Rule) -> Callable[[str], bool]:
        def is_protected(path: str) -> bool:
            other = MatchablePath(path, self._anchors)
            excused = (it["paths"] for it in rule["unless"] if it.get("paths"))
            return other.matches(rule["match"].get("paths") or ["**"]) and not any(
                other.matches(patterns, excusing=True) for patterns in excused
            )

        return is_protected


def _paths_of(file: File, place: Place) -> list[str]:
    """The absolute paths or globs that a tool's file stands for."""
    folders = [place.resolve(file.path)] if file.path else place.roots or [place.resolve(".")]
    if not file.glob or file.glob.startswith("!"):
        return folders
    narrowed = [f"{top}/{glob.lstrip('/')}" for top in folders for glob in _braces(file.glob)]
    return [*folders, *narrowed]


def _braces(glob: str) -> list[str]:
    found: list[str] = []
    pending = [glob]
    while pending and len(found) + len(pending) <= _MAX_ALTERNATIVES:
        before, closed, tail = pending.pop().partition("}")
        head, opened, choices = before.rpartition("{")
        if opened and closed:
            pending += [head + choice + tail for choice in choices.split(",")]
        else:
            found.append(before + closed + tail)
    return found + pending


def _names(path: str, place: Place) -> list[str]:
    if not globs.is_glob(path):
        return [path]
    # `.env*` asks for `.env` whether or not it can be seen from here.
    bare = [path.rstrip("*")] if path.rstrip("*")[-1:] not in ("", "/") else []
    try:
        found = path_globs.expand(path, place)
    except Unknowable:
        found = place.possible_files(path)
    return [*dict.fromkeys((path, *bare, *found))]


def _target(path: str, access: str, place: Place) -> str:
    if access != "delete":
        return place.real(path)
    # Deleting a link leaves what it points to alone.
    folder, _, name = path.rpartition("/")
    return f"{place.real(folder).rstrip('/')}/{name}"


KIND = FileRules
