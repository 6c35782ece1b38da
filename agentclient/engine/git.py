"""A repository's remotes and branch, read from its files: stock macOS and Windows have no git,
and importing a git library would cost more than the rest of the gate."""

from __future__ import annotations

from agentclient.engine.place import Repository
from agentclient.shell import paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from agentclient.engine.disk import DiskPlace

    Config = dict[tuple[str, str, str], list[str]]  # by section, subsection and key

_MAX_INCLUDE_DEPTH = 3
_ESCAPES = {"n": "\n", "t": "\t", "b": "\b"}


def remote_name(url: str) -> str:
    """A remote as selectors see it: lower-case `host/path`, without user, port or `.git`."""
    url = url.strip().lower().replace("\\", "/")
    _, has_scheme, rest = url.partition("://")
    authority, _, path = rest.partition("/") if has_scheme else url.partition(":")
    if not has_scheme and ("/" in authority or len(authority) == 1 or not path):
        authority, path = "", url  # A folder on this machine.
    host = authority.rpartition("@")[2]
    host = host[: host.find("]") + 1] if host.startswith("[") else host.partition(":")[0]
    return f"{host.rstrip('.')}/{path.strip('/').removesuffix('.git')}"


def git_dirs(top: str, place: DiskPlace) -> tuple[str, str]:
    """The work tree's own git folder, and the one that it shares with other worktrees."""
    git_dir = f"{top}/.git"
    if not place.is_dir(git_dir):  # A worktree or a submodule.
        git_dir = paths.resolve(place.read(git_dir).removeprefix("gitdir:").strip(), top, place.os)
    common = paths.resolve(place.read(f"{git_dir}/commondir").strip() or ".", git_dir, place.os)
    return git_dir, common


def read_repository(top: str, place: DiskPlace) -> Repository:
    git_dir, common = git_dirs(top, place)
    config: Config = {}
    for file in (
        f"{place.home}/.config/git/config",
        f"{place.home}/.gitconfig",
        f"{common}/config",
    ):
        _load(file, place, config)

    head = place.read(f"{git_dir}/HEAD").strip()
    branch = head.partition("ref: refs/heads/")[2]
    remotes = _subsections(config, "remote", "url")
    repository = Repository(
        top, {name: [_alias(url, config) for url in urls] for name, urls in remotes.items()}, branch
    )
    repository.push_urls = {
        name: [_alias(url, config, push=True) for url in urls] for name, urls in remotes.items()
    }
    for name, urls in _subsections(config, "remote", "pushurl").items():
        repository.push_urls[name] = [_alias(url, config) for url in urls]
    choices = ("branch", branch, "pushremote"), ("remote", "", "pushdefault")
    for choice in (*choices, ("branch", branch, "remote")):
        if choice in config:
            repository.push_default = config[choice][-1]
            break
    else:
        if len(remotes) == 1:
            repository.push_default = next(iter(remotes))
    return repository


def _subsections(config: Config, section: str, key: str) -> dict[str, list[str]]:
    return {name: values for (s, name, k), values in config.items() if (s, k) == (section, key)}


def _alias(url: str, config: Config, *, push: bool = False) -> str:
    """The URL after git's `insteadOf` replacements, of which the longest wins."""
    for key in ("pushinsteadof", "insteadof") if push else ("insteadof",):
        fits = [
            (len(prefix), base)
            for base, prefixes in _subsections(config, "url", key).items()
            for prefix in prefixes
            if url.startswith(prefix)
        ]
        if fits:
            length, base = max(fits)
            return base + url[length:]
    return url


def _load(file: str, place: DiskPlace, config: Config, depth: int = 0) -> None:
    for key, value in _entries(place.read(file)):
        if key != ("include", "", "path"):
            config.setdefault(key, []).append(value)
        elif depth < _MAX_INCLUDE_DEPTH:
            included = paths.resolve(value, file.rpartition("/")[0], place.os, place.home)
            _load(included, place, config, depth + 1)


def _entries(text: str) -> Iterator[tuple[tuple[str, str, str], str]]:
    section = subsection = ""
    for line in text.replace("\r\n", "\n").replace("\\\n", "").split("\n"):
        line = line.strip()
        if line.startswith("["):
            header, _, line = line[1:].partition("]")
            section, _, subsection = header.partition(" " if '"' in header else ".")
            section, subsection = section.lower(), _value(subsection)
        key, assigned, value = line.partition("=")
        if assigned and not key.lstrip().startswith(("#", ";")):
            yield (section, subsection, key.strip().lower()), _value(value)


def _value(text: str) -> str:
    kept, quoted = [], False
    characters = iter(text.strip())
    for character in characters:
        if character == '"':
            quoted = not quoted
        elif character == "\\":
            escaped = next(characters, "")
            kept.append(_ESCAPES.get(escaped, escaped))
        elif character in "#;" and not quoted:
            break
        else:
            kept.append(character)
    return "".join(kept).strip()
