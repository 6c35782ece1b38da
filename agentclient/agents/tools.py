"""What an agent's `tools` module declares: where its version, MCP servers, skills and plugins are.

A path starts with ~/ for a home or ./ for a workspace. Any other is machine-wide, and spelt as its
system does. A `*` stands for each entry of one folder, and in a dotted key for each key.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import msgspec

from agentclient.agents import registry


class Servers(msgspec.Struct, frozen=True):
    """A settings file with tables of MCP servers by name."""

    path: str
    tables: tuple[str, ...] = ("mcpServers",)


class Skills(msgspec.Struct, frozen=True):
    """A skill's folder, or one that holds several."""

    path: str


class SkillPaths(msgspec.Struct, frozen=True):
    """A settings file that lists more folders of skills."""

    path: str
    key: str


class Plugins(msgspec.Struct, frozen=True):
    """A plugin's folder or script. Its stars are NAME, MARKET/NAME or MARKET/NAME/VERSION."""

    path: str
    link: str = ""  # a file in the folder, whose `source` is the real folder if its `type` is link


class PluginIndex(msgspec.Struct, frozen=True):
    """A file whose `plugins` gives each one's installs, by name, with their `installPath`."""

    path: str
    server_name: str = "{server}"  # what the agent calls a `server` of a `plugin`


class PluginNames(msgspec.Struct, frozen=True):
    """A settings file with a table that switches plugins on by name."""

    path: str
    key: str
    marketplaces: str = ""  # the key of those that it loads plugins from without copying them


class PluginPackages(msgspec.Struct, frozen=True):
    """A settings file that lists plugins as npm packages, paths or URLs."""

    path: str
    keys: tuple[str, ...]


class VersionFile(msgspec.Struct, frozen=True):
    """A package.json with the agent's version."""

    path: str


class VersionFolders(msgspec.Struct, frozen=True):
    """Entries that are named for the agent's versions. Installers run the highest."""

    path: str


PluginPlace: TypeAlias = Plugins | PluginIndex | PluginNames | PluginPackages
Place: TypeAlias = Servers | Skills | SkillPaths | PluginPlace | VersionFile | VersionFolders

# Each holds a node_modules with what is installed globally.
_NPM_PREFIXES = (
    "/usr/lib",
    "/usr/local/lib",
    "/opt/homebrew/lib",
    "/home/linuxbrew/.linuxbrew/lib",
    r"C:\Program Files\nodejs",
    "~/.npm-global/lib",
    "~/.npm-packages/lib",
    "~/.local/lib",
    "~/AppData/Roaming/npm",
    "~/.nvm/versions/node/*/lib",
    "~/.config/nvm/versions/node/*/lib",
    "~/AppData/Roaming/nvm/*",
    "~/AppData/Local/nvm/*",
    "~/.local/share/fnm/node-versions/*/installation/lib",
    "~/Library/Application Support/fnm/node-versions/*/installation/lib",
    "~/AppData/Roaming/fnm/node-versions/*/installation",
    "~/.asdf/installs/nodejs/*/lib",
    "~/.local/share/mise/installs/node/*/lib",
    "~/.nodenv/versions/*/lib",
    "~/.volta/tools/image/packages/{package}/lib",
    "~/AppData/Local/Volta/tools/image/packages/{package}",
    "~/.bun/install/global",
    "~/.config/yarn/global",
    "~/.local/share/pnpm/global/*",
    "~/Library/pnpm/global/*",
    "~/AppData/Local/pnpm/global/*",
)
_HOMEBREW_PREFIXES = ("/opt/homebrew", "/usr/local", "/home/linuxbrew/.linuxbrew")


class ToolPlaces(NamedTuple):
    servers: Sequence[Servers] = ()
    skills: Sequence[str] = ()  # folders of skills
    skill_paths: Sequence[SkillPaths] = ()
    plugins: Sequence[PluginPlace] = ()
    packages: Sequence[str] = ()  # the agent's own, on npm
    homebrew: Sequence[str] = ()  # its casks and formulas, as Caskroom/NAME or Cellar/NAME
    versions: Sequence[VersionFile | VersionFolders] = ()  # of its other installers
    # What it reads of other agents' places, which counts only where it is installed. A text is a
    # folder of skills.
    shared: Sequence[Servers | str] = ()

    def own_places(self) -> list[Place]:
        manifests = (
            f"{prefix.format(package=package)}/node_modules/{package}/package.json"
            for package in self.packages
            for prefix in _NPM_PREFIXES
        )
        kegs = (f"{prefix}/{name}/*" for name in self.homebrew for prefix in _HOMEBREW_PREFIXES)
        return [
            *self.servers,
            *(Skills(f"{folder}/*") for folder in self.skills),
            *self.skill_paths,
            *self.plugins,
            *map(VersionFile, manifests),
            *map(VersionFolders, kegs),
            *self.versions,
        ]

    def shared_places(self) -> list[Place]:
        return [Skills(f"{it}/*") if isinstance(it, str) else it for it in self.shared]


def places_of(agent: str) -> ToolPlaces:
    places: ToolPlaces = registry.module(agent, "tools").TOOLS
    return places
