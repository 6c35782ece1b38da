"""Makes tools of what lies in one place."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import assert_never

from agentclient.agents import tools
from agentclient.install.tools import digests, plugins, rows
from agentclient.install.tools.reading import Reading, as_list, as_table, values_at
from agentclient.policy.messages import Tool

_SKILL_FILE = "SKILL.md"
_MAX_SKILL_PATHS = 50
# What follows may be the platform or a build.
_VERSION_IN_NAME = re.compile(r"v?(\d{1,9}(?:\.\d{1,9})+)(-(?:alpha|beta|rc|preview)[.\d]*\d)?")


def read(source: Reading, place: tools.Place, path: str, stars: Sequence[str]) -> Iterator[Tool]:
    """The tools at `path`, which is the place's with `stars` for its stars."""
    match place:
        case tools.Servers():
            settings = source.settings(path)
            for table in (it for key in place.tables for it in values_at(settings, key)):
                for name, entry in as_table(table).items():
                    yield from rows.servers(name, entry)
        case tools.Skills():
            yield from _skills(source, path, depth=1)
        case tools.SkillPaths():
            listed = next(values_at(source.settings(path), place.key), None)
            for named in as_list(listed)[:_MAX_SKILL_PATHS]:
                if folder := source.resolve(named, os.path.dirname(path)):
                    yield from _skills(source, os.path.normpath(folder), depth=2)
        case tools.Plugins():
            yield from plugins.in_folder(source, place, path, stars)
        case tools.PluginIndex():
            yield from plugins.in_index(source, place, path)
        case tools.PluginNames():
            yield from plugins.by_name(source, place, path)
        case tools.PluginPackages():
            yield from plugins.by_package(source, place, path)
        case tools.VersionFile():
            yield rows.row("agent", "", version=rows.version(source.settings(path).get("version")))
        case tools.VersionFolders():
            if found := _VERSION_IN_NAME.match(stars[-1]):
                yield rows.row("agent", "", version=found[1] + (found[2] or ""))
        case _:
            assert_never(place)


def version_order(name: str) -> tuple[list[int], bool]:
    """A sort key for entries that are named for versions."""
    found = _VERSION_IN_NAME.match(name)
    return ([*map(int, found[1].split("."))], not found[2]) if found else ([], False)


def _skills(source: Reading, folder: str, depth: int) -> Iterator[Tool]:
    """The skill in this folder, or else those up to `depth` folders below it."""
    if source.is_file(os.path.join(folder, _SKILL_FILE)):
        yield rows.row("skill", os.path.basename(folder), digest=digests.of_folder(source, folder))
    elif depth:
        for name in source.entries(folder):
            if not name.startswith(".") and source.room > 0:
                source.room -= 1
                yield from _skills(source, os.path.join(folder, name), depth - 1)
