"""Whether a set applies where an action happens, and whether an exemption lifts a rule there."""

from __future__ import annotations

from agentclient.engine import globs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from agentclient.engine.compiled import Compiled, Origin
    from agentclient.engine.place import Place, Repository


def selects(repos: list[str], except_repos: list[str], urls: Iterable[str]) -> bool:
    """Whether these selectors take a repository with these remotes."""
    from agentclient.engine.git import remote_name

    names = [remote_name(url) for url in urls]

    def named(patterns: list[str]) -> bool:
        return any(globs.match_segments(p.lower(), name) for p in patterns for name in names)

    return (not repos or named(repos)) and not named(except_repos)


def applies(origin: Origin, place: Place, path: str = "") -> bool:
    return not (origin["repos"] or origin["except_repos"]) or bool(_selected(origin, place, path))


def exemption(
    policy: Compiled, name: str, origin: Origin, place: Place, path: str, now: float
) -> str:
    """The id of the exemption that lifts this rule or hook here, or nothing."""
    live = [e for e in policy.data["exemptions"].get(name, ()) if e["expires"] > now]
    for granted in live:
        if "repo" not in granted:
            return granted["id"]
    if not live:
        return ""
    # Where the repository is in doubt, each one that it could be must be exempt.
    lifting = [
        next((granted["id"] for granted in live if selects([granted["repo"]], [], urls)), "")
        for urls in _selected(origin, place, path)
    ]
    return lifting[0] if lifting and all(lifting) else ""


def _selected(origin: Origin, place: Place, path: str) -> list[list[str]]:
    """The remotes of each repository that the action could be in, and that the set takes."""
    candidates = [
        [url for urls in repository.urls.values() for url in urls] if repository else []
        for repository in _repositories(place, path)
    ]
    return [urls for urls in candidates if selects(origin["repos"], origin["except_repos"], urls)]


def _repositories(place: Place, path: str) -> list[Repository | None]:
    for decisive in (path, place.cwd if place.cwd_is_known else ""):
        if decisive:
            repository = place.repository(decisive)
            if repository or place.root_of(decisive):
                return [repository]
    return [place.repository(root) for root in place.roots] or [None]
