"""Path globs in the style of gitignore, with each OS's rules for case and separators."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.shell import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from agentclient.engine.place import Place

# gitignore reads a leading slash as the workspace's top, and everyone else as the disk's. We try
# both, except for these, which nobody who writes `/etc/**` looks for in a workspace.
_SYSTEM_FOLDERS = frozenset({
    "applications", "boot", "dev", "etc", "home", "library", "mnt", "opt", "private", "proc",
    "root", "run", "sbin", "sys", "system", "tmp", "users", "usr", "var", "volumes",
})  # fmt: skip
_MAX_EXPANSIONS = 2_000
_MAX_LISTINGS = 50
_NOT_LITERAL = str.maketrans("*?\\~", "////")
_literals: dict[tuple[str, str], str] = {}  # by OS and by each pattern of a policy


def fold(text: str, os: str) -> str:
    """One spelling for all the names that the OS takes for the same."""
    if os == "macos" and not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFC", text)
    return text if os == "linux" else text.lower()


def split(path: str, os: str) -> list[str]:
    parts = [part for part in fold(path, os).split("/") if part]
    if os == "macos" and parts[:1] == ["private"] and parts[1:2] in (["etc"], ["tmp"], ["var"]):
        del parts[0]
    return parts


def _literal(pattern: str, os: str) -> str:
    """A text, in lower case, that each path under the pattern holds."""
    if (os, pattern) not in _literals:
        plain = fold(pattern, os).lower().removeprefix("/private").partition("[")[0]
        _literals[os, pattern] = max(plain.translate(_NOT_LITERAL).split("/"), key=len).strip(".")
    return _literals[os, pattern]


class Anchors:
    """The folders that `~/x` and `src/x` start from, under each of their names."""

    def __init__(self, place: Place) -> None:
        self.os = place.os
        self.homes = _spellings([place.home] if place.home else [], place)
        self.roots = _spellings(place.roots, place)
        self.key = repr((self.homes, self.roots))  # the same for anchors that match alike


class MatchablePath:
    """One spelling of a path, ready to be compared with many patterns."""

    def __init__(self, path: str, anchors: Anchors, *, recursive: bool = False) -> None:
        self.parts = parts = split(path, anchors.os)
        self.text = "/".join(parts).lower()
        self.recursive = recursive
        self._anchors = anchors
        self._root_depth = max((len(r) for r in anchors.roots if parts[: len(r)] == r), default=0)

    def holds_any(self, folders: list[list[str]]) -> bool:
        return any(folder[: len(self.parts)] == self.parts for folder in folders)

    def matches(self, patterns: Iterable[str], *, excusing: bool = False) -> bool:
        """Whether the patterns select the path. The last that applies decides; `!` says no."""
        os, text = self._anchors.os, self.text
        return self._last(
            patterns, lambda it: _literal(it, os) in text and self._is_under(it, excusing)
        )

    def holds(self, patterns: Iterable[str]) -> bool:
        """Whether this folder is on the way to something that a pattern names by its full path."""
        return self._last(patterns, self._is_above)

    def _last(self, patterns: Iterable[str], applies: Callable[[str], bool]) -> bool:
        found = False
        for pattern in patterns:
            if pattern.startswith("!") == found and applies(pattern.removeprefix("!")):
                found = not found
        return found

    def _is_under(self, pattern: str, excusing: bool) -> bool:
        for base, segments, floating in self._interpretations(pattern):
            if self.parts[: len(base)] != base:
                continue
            parts, whole_folder = self.parts[len(base) :], segments[-1:] == ["**"]
            # The folders above a workspace are no part of it: one that is called `testdata`
            # excuses nothing, and one that is called `build` is not what `build` means.
            named_anywhere = pattern.startswith("**") and not excusing
            floor = self._root_depth + 1 if floating and not named_anywhere else 0
            ceiling = len(parts) - (whole_folder and not self.recursive)
            ends = globs.covered_lengths(segments[:-1] if whole_folder else segments, parts)
            if any(floor <= end <= ceiling for end in ends):
                return True
        return False

    def _is_above(self, pattern: str) -> bool:
        if pattern.startswith("**/"):  # It names no full path.
            return False
        for base, segments, _ in self._interpretations(pattern):
            if "**" in segments[:-1]:
                continue
            rest = self.parts[len(base) :]
            if self.parts[: len(base)] == base[: len(self.parts)] and (
                len(rest) < len(segments) and all(map(globs.match, segments, rest))
            ):
                return True
        return False

    def _interpretations(self, pattern: str) -> Iterator[tuple[list[str], list[str], bool]]:
        """Each way to read the pattern: its base, its segments, and whether it starts anywhere."""
        anchors = self._anchors
        pattern = fold(pattern, anchors.os)
        if anchors.os == "windows":
            pattern = pattern.replace("\\", "/")
        segments = [part for part in pattern.split("/") if part not in ("", ".")]
        if pattern.endswith("/") or not segments:
            segments.append("**")
        if segments[0] == "~":
            bases, segments = anchors.homes, segments[1:]
        elif segments[0] == "**" or "/" not in pattern.rstrip("/"):
            yield [], ["**", *segments], True
            return
        elif pattern[1:3] == ":/" or pattern.startswith("//"):
            bases = [[]]
        elif pattern.startswith("/"):
            drive = self.parts[:1] if anchors.os == "windows" else []
            yield drive, split("/".join(segments), anchors.os), False
            bases = [] if segments[0].lower() in _SYSTEM_FOLDERS else anchors.roots
        else:
            # With no workspace to start from, a relative pattern may start anywhere.
            bases = anchors.roots
            if not bases or self.parts[:1] == [UNKNOWN]:
                yield [], ["**", *segments], True
        for base in bases:
            yield base, segments, False


def expand(path: str, place: Place) -> list[str]:
    """The existing files that a glob in a command stands for, within limits on the search."""
    if UNKNOWN in path:
        return []
    first, *segments = path.split("/")
    found, listings = [first], 0
    for segment in segments:
        if not globs.is_glob(segment):
            found = [f"{folder}/{segment}" for folder in found]
            continue
        folders = found[: _MAX_LISTINGS - listings]
        listings += len(folders)
        pattern, hidden = fold(segment, place.os), segment[0] == "." or place.os == "windows"
        found = [
            f"{folder}/{name}"
            for folder in folders
            for name in sorted(place.names_in(folder + "/"))
            if (hidden or name[0] != ".") and globs.match(pattern, fold(name, place.os))
        ][:_MAX_EXPANSIONS]
    return found if globs.is_glob(segments[-1]) else [file for file in found if place.exists(file)]


def _spellings(folders: list[str], place: Place) -> list[list[str]]:
    names = dict.fromkeys(name for folder in folders for name in (folder, place.real(folder)))
    return [split(name, place.os) for name in names]
