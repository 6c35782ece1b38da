"""What an MCP server is, without anything of its definition that may be secret.

That leaves a remote server's host, and a local one's package or else its program's base name.
"""

import hashlib
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from agentclient.install.tools import packages
from agentclient.install.tools.packages import Package

_MAX_LINE = 16_384
_MAX_WORDS = 500
_MAX_WRAPPERS = 4
_HOST = re.compile(r"[a-z\d_-]+(?:\.[a-z\d_-]+)*\.?|[\da-f.]*:[\da-f:.]+")
_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}
_NAME = re.compile(r"\w[\w.+-]{0,63}", re.ASCII)
_SUFFIX = re.compile(r"\.(?:exe|cmd|bat)$", re.IGNORECASE)
_ASSIGNMENT = re.compile(r"\w+=")
_SHELLS = ("sh", "bash", "zsh", "dash")
_SHELL_SYNTAX = re.compile(r"[;&|<>`\n]|\$\(|\\[\s\"']|\$\{[^}]*\s")
_SPACED_FOLDER = re.compile(r"Program Files(?: \(x86\))?|Application Support", re.IGNORECASE)


class Identity(NamedTuple):
    name: str = ""  # a host, a package or a program; empty if even that is in doubt
    version: str = ""
    digest: str = ""


def of_server(entry: Any) -> Iterator[Identity]:
    """One for each way in which the entry defines a server, since agents differ on which wins."""
    if not isinstance(entry, dict):
        return
    urls = [entry[key] for key in ("url", "httpUrl", "serverUrl") if entry.get(key)]
    yield from (of_url(url) if isinstance(url, str) else Identity() for url in urls)
    if command := entry.get("command"):
        given = entry.get("args")
        words = [*(command if isinstance(command, list) else [command])]
        words += given if isinstance(given, list) else []
        texts = [word if isinstance(word, str) else "?" for word in words[:_MAX_WORDS]]
        yield _of_command([*_split_command(texts[0]), *texts[1:]])


def of_url(url: str) -> Identity:
    try:
        parts = urlsplit(url.strip()[:_MAX_LINE].replace("\\", "/"))
        host, port = parts.hostname or "", parts.port or _PORTS.get(parts.scheme)
    except ValueError:
        return Identity()
    # A password with a slash in it ends the host early, so that the user's name is taken for one.
    is_cut_short = "@" in url.partition(parts.netloc)[2].replace("/@", "/") if host else True
    if not _HOST.fullmatch(host) or (is_cut_short and _may_be_user(host, parts.path)):
        return Identity()
    return Identity(host, "", digest_of("remote", parts.scheme, host, port))


def of_package(package: Package) -> Identity:
    return Identity(package.name, package.version, digest_of(*package))


def digest_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _may_be_user(host: str, path: str) -> bool:
    return "." not in host or bool(re.search(r"[^/]@[\w-]+\.[a-z]", path))


def _of_command(words: Sequence[str], depth: int = 0) -> Identity:
    while words and _ASSIGNMENT.match(words[0]):
        words = words[1:]
    program = _base_name(words[0]) if words else ""
    if not program:
        return Identity()
    if package := packages.started_by(program, words[1:]):
        return of_package(package)
    inner = _wrapped(program.lower(), words[1:]) if depth < _MAX_WRAPPERS else []
    found = _of_command(inner, depth + 1) if inner else Identity()
    if found.name:
        return found
    return Identity(program, "", digest_of("program", packages.family(program)))


def _wrapped(program: str, arguments: Sequence[str]) -> list[str]:
    """The command that env, cmd or a shell is told to run. Empty if that is in any doubt."""
    words = list(arguments)
    if program == "env":
        while words[:1] in (["-i"], ["-"], ["--"], ["-u"]):
            del words[: 2 if words[0] == "-u" else 1]
        return words
    if program == "cmd":
        while words and words[0].lower() in ("/d", "/s", "/q"):
            del words[0]
        is_plain = len(words) > 1 and words[0].lower() == "/c"
        inner = [*_split_command(words[1]), *words[2:]] if is_plain else []
        return [] if any(word in ("&", "&&", "|", "||") for word in inner) else inner
    if program in _SHELLS and len(words) > 1 and re.fullmatch(r"-[eil]*c", words[0]):
        line = [] if _SHELL_SYNTAX.search(words[1]) else _split(words[1])
        line = [word for word in line if word != "exec"]
        # A script is an argument like any other, so nothing but a runner is taken from it.
        first = next((word for word in line if not _ASSIGNMENT.match(word)), "")
        return line if packages.family(_base_name(first)) in packages.PROGRAMS else []
    return []


def _split_command(command: str) -> list[str]:
    """The words of a `command`, which may be a whole line, or one path with spaces in it."""
    line = _SPACED_FOLDER.sub("folder", command.strip())
    first, *rest = line.split(maxsplit=1) or [""]
    if not rest:
        return [first.strip("\"'")]
    if _ASSIGNMENT.match(first) and _SHELL_SYNTAX.search(line):
        return [""]
    is_path = re.search(r"[/\\]", first) and first[0] not in "\"'" and not _ASSIGNMENT.match(first)
    if not is_path or _is_known(first) or _SUFFIX.search(first) or re.match(r"--?\w", rest[0]):
        return _split(line) or [""]
    # Either end may be private: the first word's as half a user's name, the last as an argument.
    return [line] if _is_known(line) else [""]


def _split(line: str) -> list[str]:
    lexer = shlex.shlex(line[:_MAX_LINE], posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        return []


def _is_known(path: str) -> bool:
    return packages.family(_base_name(path)) in {*packages.PROGRAMS, *_SHELLS, "node", "env", "cmd"}


def _base_name(path: str) -> str:
    name = _SUFFIX.sub("", re.split(r"[/\\]", path)[-1])
    return name if _NAME.fullmatch(name) and "://" not in path else ""
