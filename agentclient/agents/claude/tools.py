"""Where Claude Code keeps its version, MCP servers, skills and plugins."""

from agentclient.agents.claude.protocol import FOLDERS
from agentclient.agents.tools import (
    PluginIndex,
    PluginNames,
    Servers,
    ToolPlaces,
    VersionFile,
    VersionFolders,
)

_PACKAGE = "@anthropic-ai/claude-code"
_MANAGED = [
    f"{folder}/{name}"
    for folder in FOLDERS.values()
    for name in ("managed-settings.json", "managed-settings.d/*.json")
]
_SETTINGS = ("~/.claude/settings.json", "./.claude/settings.json", "./.claude/settings.local.json")

TOOLS = ToolPlaces(
    servers=[
        Servers("~/.claude.json", ("mcpServers", "projects.*.mcpServers")),
        Servers("./.mcp.json"),
        *(Servers(f"{folder}/managed-mcp.json") for folder in FOLDERS.values()),
        *(Servers(path, ("managedMcpServers",)) for path in _MANAGED),
    ],
    skills=[f"{folder}/.claude/skills" for folder in ("~", ".", *FOLDERS.values())],
    plugins=[
        PluginIndex("~/.claude/plugins/installed_plugins.json", "plugin:{plugin}:{server}"),
        *(PluginNames(path, "enabledPlugins") for path in (*_SETTINGS, *_MANAGED)),
    ],
    packages=[_PACKAGE],
    homebrew=["Caskroom/claude-code"],
    versions=[
        VersionFolders("~/.local/share/claude/versions/*"),
        VersionFile(f"~/.claude/local/node_modules/{_PACKAGE}/package.json"),
    ],
)
