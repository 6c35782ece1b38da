"""`network` rules."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.kinds import matching
from agentclient.shell.hosts import host_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.compiled import Compiled
    from agentclient.engine.place import Place
    from agentclient.policy.release import Matcher


def rules_for(policy: Compiled, via: str, host: str) -> Iterator[int]:
    """An empty host is one that cannot be known. It matches no `hosts`."""

    def fits(matcher: Matcher) -> bool:
        if matcher.get("via") and via not in matcher["via"]:
            return False
        hosts = [pattern.rstrip(".") for pattern in matcher.get("hosts", ())]
        return not hosts or (bool(host) and globs.match_any(hosts, host))

    return matching(policy, policy.candidates("network", host), fits)


def fetched_host(url: str) -> str:
    return host_of(url if "://" in url else f"https://{url}")


def push_hosts(remote: str, directory: str, place: Place) -> list[str]:
    """Where `git push` to a named remote goes. A push to a local folder goes nowhere."""
    repository = place.repository(directory)
    if repository is None:
        return [""]
    name = remote or repository.push_default
    urls = repository.push_urls.get(name, [name])
    hosts = [host_of(url) for url in urls if not _is_folder(url)]
    return [*hosts, ""] if repository.doubt else hosts


def _is_folder(url: str) -> bool:
    return url in (".", "..") or url.startswith(("/", "./", "../", "file://")) or url[1:2] == ":"
