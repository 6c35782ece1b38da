"""Where Copilot CLI keeps its version, MCP servers, skills and plugins."""

from agentclient.agents.tools import (
    PluginNames,
    Plugins,
    Servers,
    SkillPaths,
    ToolPlaces,
    VersionFolders,
)

_SETTINGS = (
    "~/.copilot/settings.json",
    "./.github/copilot/settings.json",
    "./.github/copilot/settings.local.json",
    "/etc/github-copilot/managed-settings.json",
)
# It unpacks itself, and its updates, into one of these.
_CACHES = ("~/.cache/copilot", "~/Library/Caches/copilot", "~/AppData/Local/copilot", "~/.copilot")
_TABLES = ("mcpServers", "")  # A project's file may have the servers at its top.

TOOLS = ToolPlaces(
    servers=[Servers("~/.copilot/mcp-config.json"), Servers("./.github/mcp.json", _TABLES)],
    skills=["~/.copilot/skills", "./.github/skills"],
    skill_paths=[SkillPaths("~/.copilot/settings.json", "skillDirectories")],
    plugins=[
        Plugins("~/.copilot/installed-plugins/*/*"),
        *(PluginNames(path, "enabledPlugins", "extraKnownMarketplaces") for path in _SETTINGS),
    ],
    packages=["@github/copilot"],
    homebrew=["Caskroom/copilot-cli"],
    versions=[VersionFolders(f"{folder}/pkg/*/*") for folder in _CACHES],
    shared=[
        Servers("./.mcp.json", _TABLES),
        "~/.agents/skills",
        "./.agents/skills",
        "./.claude/skills",
    ],
)
