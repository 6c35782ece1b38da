"""`file` rules."""

from __future__ import annotations

from agentclient.engine import globs, path_globs
from agentclient.engine.path_globs import Anchors, Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.action import File
    from agentclient.engine.compiled import Compiled
    from agentclient.engine.place import Place
    from agentclient.policy.release import Matcher

_MAX_ALTERNATIVES = 64


def paths_of(file: File, place: Place) -> list[str]:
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


def rules_for(
    policy: Compiled, access: str, path: str, recursive: bool, place: Place, anchors: Anchors
) -> Iterator[tuple[int, str]]:
    """Each rule that this use of a path breaks, with the spelling that breaks it."""
    for name in _names(path, place):
        for spelling in dict.fromkeys((name, _target(name, access, place))):
            subject = Path(spelling, anchors, recursive=recursive)
            for number in _rules(policy, access, subject, anchors):
                yield number, spelling


def _names(path: str, place: Place) -> list[str]:
    if not globs.is_glob(path):
        return [path]
    # `.env*` asks for `.env` whether or not it can be seen from here.
    bare = [path.rstrip("*")] if path.rstrip("*")[-1:] not in ("", "/") else []
    return [*dict.fromkeys((path, *bare, *path_globs.expand(path, place)))]


def _target(path: str, access: str, place: Place) -> str:
    if access != "delete":
        return place.real(path)
    # Deleting a link leaves what it points to alone.
    folder, _, name = path.rpartition("/")
    return f"{place.real(folder).rstrip('/')}/{name}"


def _rules(policy: Compiled, access: str, path: Path, anchors: Anchors) -> Iterator[int]:
    candidates = policy.candidates("file", "/".join(path.parts))
    # Searching the workspace is everyday work, whatever it holds.
    sweeps = path.recursive and (
        access == "delete" or (access == "read" and not path.holds_any(anchors.roots))
    )
    if sweeps:
        name = (
            ""
            if path.holds_any(anchors.homes + anchors.roots)
            else "".join(path.parts[-1:]).lower()
        )
        candidates |= {n for glob, n in policy.clues("folder") if name in glob or "*/" in glob}

    def fits(matcher: Matcher, *, excusing: bool) -> bool:
        if matcher.get("access") and access not in matcher["access"]:
            return False
        patterns = matcher.get("paths")
        if not patterns or path.matches(patterns, excusing=excusing):
            return True
        return sweeps and not excusing and path.holds(patterns)

    for number in candidates:
        rule = policy.rule(number)[1]
        if fits(rule["match"], excusing=False) and not any(
            fits(matcher, excusing=True) for matcher in rule["unless"]
        ):
            yield number
