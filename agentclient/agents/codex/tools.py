"""Where Codex CLI keeps its version, MCP servers, skills and plugins."""

from agentclient.agents.codex.protocol import FOLDERS
from agentclient.agents.tools import PluginNames, Plugins, Servers, ToolPlaces, VersionFolders

_FOLDERS = ("~/.codex", "./.codex", *dict.fromkeys(FOLDERS.values()))
# The table in requirements.toml only allows servers, and defines none.
_CONFIGS = [
    f"{folder}/{name}"
    for folder in _FOLDERS
    for name in ("config.toml", "managed_config.toml")
    if (folder, name) != ("./.codex", "managed_config.toml")
]

TOOLS = ToolPlaces(
    servers=[Servers(path, ("mcp_servers",)) for path in _CONFIGS],
    skills=[f"{folder}/skills" for folder in _FOLDERS],
    plugins=[
        Plugins("~/.codex/plugins/cache/*/*/*"),
        *(PluginNames(path, "plugins") for path in _CONFIGS),
    ],
    packages=["@openai/codex"],
    homebrew=["Caskroom/codex", "Cellar/codex"],
    versions=[VersionFolders("~/.codex/packages/standalone/releases/*")],
    shared=["~/.agents/skills", "./.agents/skills"],
)
