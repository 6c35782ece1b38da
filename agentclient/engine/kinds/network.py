"""`network` rules: the hosts that a tool fetches from, or that a command names."""

from __future__ import annotations

from agentclient.engine import globs
from agentclient.engine.kinds.base import RuleKind
from agentclient.engine.place import Unknowable
from agentclient.shell.hosts import host_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.action import Action
    from agentclient.engine.kinds.base import Found
    from agentclient.engine.place import Place
    from agentclient.policy.release import Matcher, Rule
    from agentclient.shell.commands import Command


class NetworkRules(RuleKind):
    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        for glob in rule["match"].get("hosts") or [""]:
            yield "network", globs.longest_literal(glob.rstrip("."))

    def in_action(self, action: Action) -> Iterator[Found]:
        for url in action.urls:
            yield from self._rules_for("fetch", host_of(url if "://" in url else f"https://{url}"))

    def in_command(self, command: Command, folder: str) -> Iterator[Found]:
        from agentclient.shell import effects

        for goal in effects.destinations(command):
            if goal.remote is None:
                yield from self._rules_for(goal.via, goal.host, folder)
                continue
            try:
                for host in _push_hosts(goal.remote, goal.directory, self.place):
                    yield from self._rules_for(goal.via, host, goal.directory)
            except Unknowable:
                yield from self._rules_for_any_host(goal.via, goal.directory)

    def _rules_for_any_host(self, via: str, folder: str) -> Iterator[Found]:
        for _, number in self.policy.index_keys("network") if self.place.doubt_matches else ():
            if via in (self.policy.rule(number)[1]["match"].get("via") or [via]):
                yield number, "", folder

    def _rules_for(self, via: str, host: str, folder: str = "") -> Iterator[Found]:
        """The rules that reaching this host matches. An unknown one is empty, and in no `hosts`."""

        def fits(matcher: Matcher) -> bool:
            if matcher.get("via") and via not in matcher["via"]:
                return False
            hosts = [pattern.rstrip(".") for pattern in matcher.get("hosts", ())]
            return not hosts or (bool(host) and globs.match_any(hosts, host))

        for number in self.matching(self.policy.candidates("network", host), fits):
            yield number, host, folder


def _push_hosts(remote: str, directory: str, place: Place) -> list[str]:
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


KIND = NetworkRules
