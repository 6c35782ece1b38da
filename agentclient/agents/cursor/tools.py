"""Where Cursor is reported to keep its version, MCP servers, skills and plugins."""

from agentclient.agents.tools import Plugins, Servers, ToolPlaces, VersionFile, VersionFolders

_RESOURCES = (
    "/usr/share/cursor/resources",
    "/opt/cursor/resources",
    "/opt/Cursor/resources",
    "/Applications/Cursor.app/Contents/Resources",
    "~/Applications/Cursor.app/Contents/Resources",
    r"C:\Program Files\cursor\resources",
    "~/AppData/Local/Programs/cursor/resources",
)

TOOLS = ToolPlaces(
    servers=[Servers("~/.cursor/mcp.json"), Servers("./.cursor/mcp.json")],
    skills=["~/.cursor/skills", "./.cursor/skills"],
    plugins=[Plugins("~/.cursor/plugins/local/*"), Plugins("~/.cursor/plugins/cache/*/*/*")],
    versions=[
        *(VersionFile(f"{folder}/app/package.json") for folder in _RESOURCES),
        VersionFolders("~/.local/share/cursor-agent/versions/*"),
        VersionFolders("~/AppData/Local/cursor-agent/versions/*"),
    ],
    shared=[f"{top}/{it}/skills" for top in "~." for it in (".agents", ".claude", ".codex")],
)
