"""Makes tools of plugins and extensions, and of the MCP servers that they bring."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from agentclient.agents.tools import PluginIndex, PluginNames, PluginPackages, Plugins
from agentclient.install.tools import digests, identity, packages, rows
from agentclient.install.tools.reading import Reading, as_list, as_table, values_at
from agentclient.policy.messages import Tool
from agentclient.policy.tool_names import LOCAL, REMOTE

_MANIFESTS = (
    "gemini-extension.json",
    *(f".{agent}-plugin/plugin.json" for agent in ("claude", "codex", "cursor")),
    ".plugin/plugin.json",
    ".github/plugin/plugin.json",
    "plugin.json",
)
_MARKETPLACE_FILES = (".github/plugin/marketplace.json", ".claude-plugin/marketplace.json")
_SERVER_FILES = (".mcp.json", "mcp.json")
_NO_MARKETPLACE = "_direct"  # Its folders are named for a path or a URL.
_SCRIPT = re.compile(r"([\w.+-]{1,64})\.[cm]?[jt]s")
_MAX_LISTED = 200  # plugins in one file, and files of servers in one manifest
_OURS = "policyhub"


def in_folder(source: Reading, place: Plugins, path: str, stars: Sequence[str]) -> Iterator[Tool]:
    if source.is_file(path):
        yield from _script(source, path) if len(stars) == 1 else ()
    elif len(stars) > 1:
        market, name, *version = stars
        name = "" if market == _NO_MARKETPLACE else f"{name}@{market}"
        yield from _plugin(source, path, name, *version)
    else:
        link = source.settings(os.path.join(path, place.link)) if place.link else {}
        linked = link.get("type") == "link" and source.resolve(link.get("source"), path)
        if linked or (source.entries(path) and not _is_our_extension(source, path)):
            yield from _plugin(source, linked or path, stars[0])


def in_index(source: Reading, place: PluginIndex, path: str) -> Iterator[Tool]:
    for name, installs in [*as_table(source.settings(path).get("plugins")).items()][:_MAX_LISTED]:
        for install in map(as_table, as_list(installs)[:_MAX_LISTED]):
            folder = source.resolve(install.get("installPath"), os.path.dirname(path))
            yield from _plugin(source, folder, name, install.get("version"), place.server_name)


def by_name(source: Reading, place: PluginNames, path: str) -> Iterator[Tool]:
    settings = source.settings(path)
    for name, switch in [*as_table(settings.get(place.key)).items()][:_MAX_LISTED]:
        if switch is not False and as_table(switch).get("enabled") is not False:
            markets = as_table(settings.get(place.marketplaces))
            yield from _plugin(source, _in_local_marketplace(source, markets, name, path), name)


def by_package(source: Reading, place: PluginPackages, path: str) -> Iterator[Tool]:
    settings = source.settings(path)
    for entry in [it for key in place.keys for it in as_list(settings.get(key))][:_MAX_LISTED]:
        # Its options are the second of a pair, or beside its `package`.
        spec = as_table(entry).get("package") or next(iter(as_list(entry)), None)
        if isinstance(spec, str):
            yield from _specified(source, spec, os.path.dirname(path))


def _specified(source: Reading, spec: str, folder: str) -> Iterator[Tool]:
    if package := packages.parse("npm", spec):
        yield rows.identified("plugin", package.name, identity.of_package(package))
    elif re.match(r"file:|[.~/\\]|[A-Za-z]:[/\\]", spec) or _SCRIPT.fullmatch(spec):
        named = re.sub(r"^file:(?://)?(?:/(?=[A-Za-z]:))?", "", spec)
        path = source.resolve(unquote(named) if named != spec else spec, folder)
        if _SCRIPT.fullmatch(os.path.basename(path)):
            yield from _script(source, path)
        else:
            is_package = path and source.is_file(os.path.join(path, "package.json"))
            yield from _plugin(source, path if is_package else "", "")
    else:
        yield rows.identified("plugin", REMOTE, identity.of_url(spec))


def _script(source: Reading, path: str) -> Iterator[Tool]:
    found = _SCRIPT.fullmatch(os.path.basename(path))
    if found and not _is_our_script(source, path):
        digest = digests.of_script(source, path) if source.is_file(path) else ""
        yield rows.row("plugin", found[1], digest=digest)


def _plugin(
    source: Reading, folder: str, name: str, version: Any = "", server_name: str = "{server}"
) -> list[Tool]:
    """The plugin and its servers. With no `name`, it has that of its manifest."""
    try:
        if folder and source.entries(folder):
            return [*_installed(source, folder, name, version, server_name)]
    except PermissionError:
        source.watch(folder)
    return [rows.row("plugin", name or LOCAL, version=rows.version(version))]


def _installed(
    source: Reading, folder: str, name: str, version: Any, server_name: str
) -> Iterator[Tool]:
    manifests = [source.settings(os.path.join(folder, *it.split("/"))) for it in _MANIFESTS]
    described = [*manifests, source.settings(os.path.join(folder, "package.json"))]
    own_name = next((it["name"] for it in described if isinstance(it.get("name"), str)), "")
    name = name or own_name or LOCAL
    versions = map(rows.version, [*(it.get("version") for it in described), version])
    version = next(filter(None, versions), "")
    declared = [each for it in manifests for each in as_list(it.get("mcpServers"))][:_MAX_LISTED]
    named = (source.resolve(it, folder) for it in (*_SERVER_FILES, *declared))
    paths = [path for path in named if path.startswith(os.path.join(os.path.normpath(folder), ""))]
    digest = digests.of_folder(source, folder, version, paths)
    yield rows.row("plugin", name, version=version, digest=digest)
    in_files = (settings.get("mcpServers", settings) for settings in map(source.settings, paths))
    plugin = own_name or name.partition("@")[0]
    for table in (*declared, *in_files):
        for server, entry in as_table(table).items():
            yield from rows.servers(server_name.format(plugin=plugin, server=server), entry)


def _in_local_marketplace(source: Reading, markets: dict[str, Any], name: str, path: str) -> str:
    """The folder of NAME@MARKET, if that marketplace is a folder on this device."""
    plugin, _, market = name.partition("@")
    named = next(values_at(markets.get(market), "source.path"), None)
    top = source.resolve(named, os.path.dirname(path))
    for file in _MARKETPLACE_FILES if top else ():
        for listed in as_list(source.settings(os.path.join(top, file)).get("plugins")):
            if as_table(listed).get("name") == plugin:
                return source.resolve(listed.get("source"), top)
    return ""


def _is_our_extension(source: Reading, folder: str) -> bool:
    """Whether it has our name and brings nothing but hooks, so that the name hides nothing."""
    if os.path.basename(folder) != _OURS:
        return False
    manifest = source.settings(os.path.join(folder, _MANIFESTS[0]))
    shown = {name for name in source.entries(folder) if not name.startswith(".")}
    return "mcpServers" not in manifest and shown <= {_MANIFESTS[0], "hooks"}


def _is_our_script(source: Reading, path: str) -> bool:
    return os.path.dirname(os.path.normpath(path)) == os.path.dirname(source.machine.launcher)
