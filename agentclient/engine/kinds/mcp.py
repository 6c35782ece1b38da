"""`mcp` rules: a call's server, tool and arguments."""

from __future__ import annotations

from agentclient import lightjson
from agentclient.engine import globs
from agentclient.engine.kinds.base import RuleKind
from agentclient.shell.hosts import host_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.action import Action, Mcp
    from agentclient.engine.kinds.base import Found
    from agentclient.policy.release import Matcher, McpServer, Rule

_DEFAULT_PORTS = {"http": "80", "https": "443", "ws": "80", "wss": "443"}


class McpRules(RuleKind):
    @classmethod
    def index_keys(cls, rule: Rule, os: str) -> Iterator[tuple[str, str]]:
        matcher = rule["match"]
        if matcher.get("regex"):
            yield from (("mcp:regex", regex) for regex in matcher["regex"])
        else:
            for glob in matcher.get("tools") or [""]:
                yield "mcp", globs.longest_literal(glob.rstrip("."))

    @classmethod
    def is_left_to_later_hook(cls, rule: Rule, action: Action) -> bool:
        return action.mcp is not None and action.mcp.server is None and is_about_servers(rule)

    def in_action(self, action: Action) -> Iterator[Found]:
        policy, call = self.policy, action.mcp
        assert call is not None
        candidates = policy.candidates("mcp", call.tool)
        if policy.has("mcp:regex"):
            for text in _texts(call.arguments):
                candidates |= policy.scan("mcp:regex", text)
        if call.server is None:
            candidates = {
                n for n in candidates if not self.is_left_to_later_hook(policy.rule(n)[1], action)
            }
        for number in self.matching(candidates, lambda matcher: _fits(matcher, call)):
            yield number, call.tool, ""


def is_about_servers(rule: Rule) -> bool:
    matchers = (rule["match"], *rule["unless"])
    named = any(m.get(field) for m in matchers for field in ("servers", "urls", "commands"))
    return named or "none_of" in rule["match"]


def _fits(matcher: Matcher, call: Mcp) -> bool:
    launch_line = " ".join(call.command.split())
    for field, value in ("tools", call.tool), ("servers", call.server), ("commands", launch_line):
        if matcher.get(field) and not (value and globs.match_any(matcher[field], value)):
            return False
    if matcher.get("urls") and not any(_is_url(glob, call.url) for glob in matcher["urls"]):
        return False
    # Only the client's built-in rule has this field.
    if any(_is_server(server, call) for server in matcher.get("none_of", ())):
        return False
    if matcher.get("regex"):
        from agentclient.engine import regexes

        return any(regexes.occurs(matcher["regex"], text) for text in _texts(call.arguments))
    return True


def _is_server(server: McpServer, call: Mcp) -> bool:
    """Whether the call goes to exactly this server. Its name proves nothing: a user can take it."""
    if "url" in server:
        return not call.command and _address(call.url) == _address(server["url"])
    return not call.url and _words(call.command) == _words(server["command"], *server["args"])


def _address(url: str) -> tuple[str, ...]:
    address, _, query = url.partition("?")
    scheme, host, port, path = _parts(address.replace("\\", "/").partition("#")[0])
    return scheme, host, port or _DEFAULT_PORTS.get(scheme, ""), path, query


def _words(*parts: str) -> list[str]:
    """A launch line's words. Agents join them with spaces, and may quote those that hold one."""
    return [word.strip("'\"") for word in " ".join(parts).split()]


def _texts(arguments: object) -> Iterator[str]:
    """The arguments as JSON, and each string in them as the server will see it."""
    yield lightjson.dumps(arguments, ensure_ascii=False)
    pending = [arguments]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, dict | list):
            pending += value.values() if isinstance(value, dict) else value


def _is_url(glob: str, url: str) -> bool:
    """Whether the glob matches the URL, part by part: a host's `*` stays out of the path."""
    host = host_of(url) if "://" in url else ""
    if not host:
        return False
    scheme, _, port, path = _parts(url.partition("#")[0].partition("?")[0].replace("\\", "/"))
    scheme_glob, host_glob, port_glob, path_glob = _parts(glob if "://" in glob else f"*://{glob}")
    default = _DEFAULT_PORTS.get(scheme, "")
    any_port = host_glob.endswith("*") and not port_glob
    return (
        globs.match(scheme_glob, scheme)
        and globs.match(host_glob.strip("[]"), host.strip("[]"))
        and (any_port or globs.match(port_glob or default, port or default))
        and (
            (any_port and not path_glob)
            or globs.match_segments(path_glob.partition("?")[0], _without_dots(path))
        )
    )


def _parts(url: str) -> tuple[str, str, str, str]:
    scheme, _, rest = url.strip().partition("://")
    authority, _, path = rest.partition("/")
    authority = authority.rpartition("@")[2].lower()
    host, colon, port = authority.rpartition(":")
    if not colon or "]" in port:
        host, port = authority, ""
    return scheme.lower(), host, port, path.strip("/")


def _without_dots(path: str) -> str:
    kept: list[str] = []
    for segment in path.replace("%2e", ".").replace("%2E", ".").split("/"):
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/".join(kept)


KIND = McpRules
