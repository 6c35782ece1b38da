"""Whether a set applies where an action happens, and whether an exemption lifts a rule there.

Doubt never switches a rule off: `repos` selects a repository that could be one of its own, while
`except_repos` and exemptions select only one that surely is.
"""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.place import Repository, Unknowable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from agentclient.engine.compiled import Compiled, Origin
    from agentclient.engine.place import Place
    from agentclient.policy.release import Exemption, NarrowedExemption


def selects(repos: list[str], except_repos: list[str], urls: Iterable[str]) -> bool:
    """Whether these selectors select a repository with these remotes."""
    return selects_repository(repos, except_repos, Repository("", {"origin": list(urls)}))


def selects_repository(repos: list[str], except_repos: list[str], repository: Repository) -> bool:
    """Whether the repository may be one of `repos`, and is not surely one of `except_repos`."""
    return (not repos or _may_match(repos, repository)) and not _surely_matches(
        except_repos, repository
    )


def applies(origin: Origin, place: Place, path: str = "") -> bool:
    """Whether the set is for a repository that the action, or this path of it, could be in."""
    if not (origin["repos"] or origin["except_repos"]):
        return True
    try:
        return any(_is_selected(origin, repository) for repository in _repositories(place, path))
    except Unknowable:
        return place.doubt_matches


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
    # Where the action could be in several repositories, each must be exempt.
    lifting = [
        next((granted["id"] for granted in live if _is_exempt(granted, repository)), "")
        for repository in _repositories(place, path)
        if _is_selected(origin, repository)
    ]
    return lifting[0] if lifting and all(lifting) else ""


def by_repository(
    exemptions: list[NarrowedExemption], origin: Origin, place: Place, path: str
) -> list[list[NarrowedExemption]]:
    """For each repository that the action could be in, those of the exemptions that hold there."""
    if not any("repo" in one for one in exemptions):
        return [exemptions]
    return [
        [one for one in exemptions if "repo" not in one or _is_exempt(one, repository)]
        for repository in _repositories(place, path)
        if _is_selected(origin, repository)
    ]


def _repositories(place: Place, path: str) -> list[Repository | None]:
    """Each repository that the action could be in. None stands for none."""
    for decisive in (path, place.cwd if place.cwd_is_known else ""):
        if decisive:
            repository = place.repository(decisive)
            if repository or place.root_of(decisive):
                return [repository]
    return [place.repository(root) for root in place.roots] or [None]


# One command can ask the same thousands of times, so the repository keeps the answers. Each is
# kept with the object that it is for, whose id then cannot pass to another.
def _is_selected(origin: Origin, repository: Repository | None) -> bool:
    if repository is None:
        return not origin["repos"]
    if id(origin) not in repository.selections:
        selected = selects_repository(origin["repos"], origin["except_repos"], repository)
        repository.selections[id(origin)] = origin, selected
    return repository.selections[id(origin)][1]


def _is_exempt(granted: Exemption, repository: Repository | None) -> bool:
    if repository is None:
        return False
    if id(granted) not in repository.selections:
        repository.selections[id(granted)] = granted, _surely_matches([granted["repo"]], repository)
    return repository.selections[id(granted)][1]


def _surely_matches(patterns: list[str], repository: Repository) -> bool:
    """Whether a pattern names a place that git surely fetches from."""
    from agentclient.engine.git import remote_name

    names = {remote_name(url) for urls in repository.urls.values() for url in urls}
    return not repository.doubt and _any_matches(patterns, names)


def _may_match(patterns: list[str], repository: Repository) -> bool:
    """Whether a pattern names a remote in any of its forms, or could if all were known."""
    from agentclient.engine.git import is_alias, remote_name

    lists = (*repository.urls.values(), *repository.push_urls.values())
    used = {url for urls in lists for url in urls}
    names = {remote_name(url) for url in (*used, *repository.written_urls)}
    # An alias stands for a host. In `work:shop` it may stand for the owner as well.
    aliased = {url: remote_name(url).partition("/")[2] for url in used if is_alias(url)}
    bare = {path for url, path in aliased.items() if "/" not in path and "@" not in url}
    return (
        bool(repository.doubt)
        or _any_matches(patterns, names)
        or _any_matches((it.partition("/")[2] for it in patterns), {*aliased.values()})
        or _any_matches((it.rpartition("/")[2] for it in patterns), bare)
    )


def _any_matches(patterns: Iterable[str], names: set[str]) -> bool:
    """Whether a pattern matches a name. A test of its literal text rules out most cheaply."""
    text = "\n".join(f"/{name}/" for name in names)
    for pattern in map(str.lower, patterns) if names else ():
        for piece in pattern.partition("[")[0].replace("?", "*").split("*"):
            if piece not in text:
                break
        else:
            if any(globs.match_segments(pattern, name) for name in names):
                return True
    return False
