"""The network destinations that a command names."""

from __future__ import annotations

from agentclient.shell import UNKNOWN, paths
from agentclient.shell.hosts import host_of
from agentclient.shell.options import flag_values, has_any, positionals
from agentclient.shell.outputs import DOWNLOADERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.shell.commands import Command

WEB_CMDLETS = frozenset(
    "invoke-webrequest invoke-restmethod start-bitstransfer .downloadstring .downloadfile "
    ".downloaddata .getstringasync".split()
)
_NODE = ("--registry", "npm_config_registry yarn_registry yarn_npm_registry_server")
_PYTHON = (
    "-i --index-url --extra-index-url --index --default-index -f --find-links --repository-url "
    "--publish-url",
    "pip_index_url pip_extra_index_url pip_find_links uv_index uv_index_url uv_default_index "
    "uv_extra_index_url twine_repository_url",
)
# Each package tool's flags and variables that name a registry.
_REGISTRIES = {
    **dict.fromkeys(("npm", "npx", "pnpm", "pnpx", "yarn", "bun", "bunx"), _NODE),
    **dict.fromkeys(("pip", "uv", "uvx", "pipx", "pipenv", "poetry", "pdm", "twine"), _PYTHON),
    **dict.fromkeys(("conda", "mamba", "micromamba"), ("-c --channel", "conda_channels")),
    **dict.fromkeys(("gem", "bundle", "dotnet", "nuget", "choco"), ("-s --source --host", "")),
    "cargo": ("--index", "cargo_registry_index"),
    "go": ("", "goproxy"),
}
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD")


class Destination:
    __slots__ = ("directory", "host", "remote", "via")

    def __init__(self, via: str, host: str, remote: str | None = None, directory: str = "") -> None:
        self.via = via  # download, git-push or package
        self.host = host  # empty if it cannot be known
        # A git remote to look up in the repository at `directory`; empty for the default one.
        self.remote = remote
        self.directory = directory


def destinations(command: Command) -> list[Destination]:
    """The hosts that the command downloads from, pushes to, or takes packages from."""
    program = command.program
    if program == "git":
        return _git(command)
    if program in DOWNLOADERS or program in WEB_CMDLETS:
        urls = [url for url in _urls(command) if not url.startswith("file:")]
        return [Destination("download", host_of(url)) for url in urls]
    if (tool := program.rstrip("0123456789.")) in _REGISTRIES:
        return [Destination("package", host_of(url)) for url in _registries(command, tool)]
    return []


def git_directory(command: Command) -> str:
    """Where a git command looks for its repository."""
    directory = command.cwd
    for word, value in zip(command.args[:32], command.args[1:], strict=False):
        if word == "-C":
            directory = paths.resolve(value, directory, command.os, command.home)
        elif [word] == positionals(command)[:1]:
            break
    return directory


def _urls(command: Command) -> list[str]:
    words = positionals(command)
    if command.program in WEB_CMDLETS:
        return flag_values(command, "-Uri", "-Source") or words[:1] or [UNKNOWN]
    if command.program in ("http", "https", "xh"):
        return [word for word in words if word not in _METHODS][:1]
    # The value of a flag that we do not know is no address.
    urls = [word for word in words if "." in word or ":" in word or "/" in word or UNKNOWN in word]
    listed = ("-K", "--config") if command.program == "curl" else ("-i", "--input-file")
    urls = (urls or words) + flag_values(command, "--url")
    return [*urls, UNKNOWN] if has_any(command, *listed) else urls


def _git(command: Command) -> list[Destination]:
    subcommand, *words = positionals(command) or [""]
    if subcommand in ("clone", "fetch", "pull", "ls-remote"):
        return [Destination("download", host_of(url)) for url in words[:1] if _is_url(url)]
    if subcommand != "push" or has_any(command, "--help", "-h"):
        return []
    target = (words or flag_values(command, "--repo") or [""])[0]
    if _is_url(target):
        return [Destination("git-push", host_of(target))]
    if target.startswith(("/", ".", "file:")) or target[1:3] in (":/", ":\\"):
        return []
    if (url := command.remotes.get(target or "origin")) is not None:
        return [Destination("git-push", host_of(url))]
    settings = [each.lower() for each in flag_values(command, "-c")]
    redirected = any(each.startswith(("remote.", "url.")) for each in settings)
    if UNKNOWN in target or redirected or has_any(command, "--git-dir") or command.site != "local":
        return [Destination("git-push", "")]
    return [Destination("git-push", "", target, git_directory(command))]


def _is_url(word: str) -> bool:
    return len(word.partition(":")[0]) > 1 and ":" in word and not word.startswith(("file:", "/"))


def _registries(command: Command, tool: str) -> list[str]:
    flags, variables = _REGISTRIES[tool]
    values = flag_values(command, *flags.split())
    values += [value for name, value in command.env.items() if name.lower() in variables.split()]
    values += [word.partition("=")[2] for word in command.args if ":registry=" in word]
    words = positionals(command)
    if words[:1] in (["config"], ["set"], ["source"], ["env"]) and "get" not in words:
        settings = " ".join(command.args).lower()
        if any(key in settings for key in ("registry", "index-url", "source add", "goproxy=")):
            values += command.args
    elif words[:1] in (["install"], ["add"], ["i"], ["pip"]):
        values += words
    urls = (url for value in values for url in value.replace(",", " ").split())
    return [
        url[url.rfind("=", 0, url.find("://")) + 1 :]
        for url in urls
        if ("://" in url and "file://" not in url) or (url == UNKNOWN and url not in words)
    ]
