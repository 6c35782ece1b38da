"""Lints a set's `mcp_servers`: their names, addresses and launch lines."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from agentclient.engine.kinds.package import packages_of
from agentclient.engine.packages.package import Package
from agentclient.engine.place import Place
from agentclient.errors import LimitError
from policyhub.authoring import hidden_text
from policyhub.authoring.lint.linted_set import LintedSet
from policyhub.authoring.lint.portability import needed_system
from policyhub.authoring.problem_log import ProblemLog
from policyhub.authoring.problems import Path, quote
from policyhub.authoring.shapes import Written

MAX_SERVERS = 100
MAX_ARGS = 100

# Agents put it into their tools' names, which models limit to 64 such characters. Claude Code parts
# the server from the tool at two underscores.
_NAME = re.compile(r"(?=.{1,40}$)[A-Za-z0-9]+(?:(?:-+|_)[A-Za-z0-9]+)*")
_VARIABLE = re.compile(r"\$\{[^{}]{1,80}\}|\$[A-Za-z_]\w{0,80}|\{env:[^{}]{0,80}\}")
_COMMIT = re.compile(r"[@#][0-9a-f]{40}\b")
_PINNED_AS = {"pypi": "name==1.2.3", "golang": "module@v1.2.3", "gem": "name:1.2.3"}


def check(linted: LintedSet) -> None:
    log, written = linted.log, linted.written.get("mcp_servers", {})
    if len(written) > MAX_SERVERS:
        message = f"A set is limited to {MAX_SERVERS} MCP servers."
        log.error(("mcp_servers",), "limit", message, "Split it into several sets.")
        return
    seen: set[str] = set()
    for name, server in written.items():
        path = ("mcp_servers", name)
        was_read = log.is_valid(path)
        _check_name(name, seen, log)
        if was_read:
            (_check_remote if "url" in server else _check_local)(linted, server, path)
            _check_placeholders(server, path, log)


def _check_name(name: str, seen: set[str], log: ProblemLog) -> None:
    path, compared = ("mcp_servers", name), name.lower().replace("-", "_")
    if not _NAME.fullmatch(name):
        message = f"{quote(name)} cannot be part of a tool's name in every agent."
        fix = "Use up to 40 letters and digits, with hyphens or single underscores between them."
        log.error(path, "invalid-value", message, fix)
    elif compared in seen:
        message = "Two servers' names differ only in case, or in - and _, which agents confuse."
        log.error(path, "duplicate-id", message, "Rename one.")
    seen.add(compared)


def _check_remote(linted: LintedSet, server: Written, path: Path) -> None:
    log, url, where = linted.log, server["url"], (*path, "url")
    if "args" in server:
        message = "Only a server with a command takes args."
        log.error((*path, "args"), "no-effect", message, "Remove them.")
    if fault := _url_fault(url):
        log.error(where, "invalid-value", *fault)
        return
    parts = urlsplit(url)
    if parts.scheme == "http" and not _is_loopback(parts.hostname or ""):
        message = "Over http, anyone on the network can read the tools' calls and forge answers."
        log.warn(where, "unencrypted", message, "Use https.")
    if parts.path.rstrip("/").endswith("/sse"):
        message = "This looks like the older SSE transport. Agents are set up for Streamable HTTP."
        log.warn(where, "never-runs", message, "Use the server's other address, often at /mcp.")


def _url_fault(url: str) -> tuple[str, str] | None:
    """What is wrong with an address, and the fix. Neither repeats it: it may hold a password."""
    example = "Write an address such as https://mcp.example.com/tickets."
    if not url.startswith(("https://", "http://")):
        return "An address starts with https:// or http://.", example
    if re.search(r"[^!-~]|[\\*#]", url):
        message = "An address cannot hold a space, *, #, a backslash or anything outside ASCII."
        return message, "Write such a character with %, and such a host in Punycode."
    try:
        parts = urlsplit(url)
        if "@" in parts.netloc:
            return "An address cannot hold a user's name or password.", "Remove the part up to @."
        if parts.hostname and parts.port != 0:
            return None
    except ValueError:
        pass
    return "The address has no valid host and port.", example


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_local(linted: LintedSet, server: Written, path: Path) -> None:
    log, command, args = linted.log, server["command"], server.get("args", [])
    if len(args) > MAX_ARGS:
        message = f"A server is limited to {MAX_ARGS} arguments."
        log.error((*path, "args"), "limit", message, "Put them in a file of the server's.")
        return
    _check_program(linted, command, (*path, "command"))
    for index, word in enumerate(args):
        if found := hidden_text.CONTROL.search(word):
            message = f"This holds the control character U+{ord(found[0]):04X}."
            log.error((*path, "args", index), "invalid-value", message, "Remove it.")
    for package in _unpinned([command, *args]):
        named = quote(package.source or package.name)
        message = f"{named} is not pinned, so laptops run whatever is published next, unreviewed."
        pinned = _PINNED_AS.get(package.ecosystem, "name@1.2.3")
        fix = "Name a commit." if package.source else f"Name one exact version, as in {pinned}."
        log.warn((*path, "args"), "unpinned", message, fix)


def _check_program(linted: LintedSet, command: str, path: Path) -> None:
    log = linted.log
    is_absolute = re.match(r"/|[A-Za-z]:[\\/]|\\\\", command)
    if not command.isprintable() or command != command.strip():
        message = "This holds stray white space or a character that cannot be seen."
        log.error(path, "invalid-value", message, "Remove it.")
    elif re.match(r"https?://", command):
        log.error(path, "never-runs", "This is an address, not a program.", "Write it as url.")
    elif " " in command and (not is_absolute or re.search(" [-/]", command)):
        message = "No shell reads this, so all of it is taken for the program's name."
        log.error(path, "never-runs", message, "Give the program alone, and the rest under args.")
    elif command.startswith(("~", "%")):
        message = "No shell reads this, so ~ and %NAME% are not expanded."
        log.warn(path, "never-runs", message, "Give a full path, or a program on the PATH.")
    elif not is_absolute and re.match(r"[^${]*[/\\]", command):
        message = "A relative path starts in the open project, whose own file would then run."
        log.warn(path, "relative-path", message, "Give a full path, or a program on the PATH.")
    elif needed := needed_system(command):
        unfit = [it for it in linted.systems() if (it == "windows") != (needed == "windows")]
        if unfit:
            message = f"The set also goes to {' and '.join(unfit)}, where this would not start."
            log.note(path, "wrong-os", message, "Make a set for each system, with `os`.")


def _unpinned(words: list[str]) -> Iterator[Package]:
    """The packages that a launch line fetches in whatever version is the newest."""
    place = Place("linux", "/home/dev")
    with suppress(LimitError):
        for command in place.analyse(shlex.join(words), "bash", follow=False).commands:
            for package in packages_of(command, place):
                is_exact = package.version and not package.is_minimum
                if not (is_exact or package.is_installed or _COMMIT.search(package.source)):
                    yield package


def _check_placeholders(server: Written, path: Path, log: ProblemLog) -> None:
    texts: dict[Path, str] = {(*path, it): server[it] for it in ("url", "command") if it in server}
    texts |= {(*path, "args", at): word for at, word in enumerate(server.get("args", []))}
    for where, text in texts.items():
        if "{file:" in text:
            message = "OpenCode puts a file's text in place of {file:...}, or fails without it."
            log.error(where, "placeholder", message, "Have the server read the file itself.")
        elif found := _VARIABLE.search(text):
            message = (
                f"Some agents replace {quote(found[0])} with a variable's value, and others do "
                "not. Once it is replaced, the server may no longer count as a listed one."
            )
            log.warn(where, "placeholder", message, "Have the server read the variable itself.")
