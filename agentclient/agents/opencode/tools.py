"""Where OpenCode keeps its version, MCP servers, skills and plugins."""

from agentclient.agents.tools import PluginPackages, Plugins, Servers, SkillPaths, ToolPlaces

_FOLDERS = (
    "~/.config/opencode",
    "~/.opencode",
    "./.opencode",
    "/etc/opencode",
    "/Library/Application Support/opencode",
    r"C:\ProgramData\opencode",
)
_CONFIGS = [
    "~/.config/opencode/config.json",
    *(f"{folder}/opencode.{suffix}" for folder in (".", *_FOLDERS) for suffix in ("json", "jsonc")),
]

TOOLS = ToolPlaces(
    servers=[Servers(path, ("mcp", "mcp.servers")) for path in _CONFIGS],
    skills=[f"{folder}/{name}" for folder in _FOLDERS for name in ("skill", "skills")],
    skill_paths=[SkillPaths(path, "skills.paths") for path in _CONFIGS],
    plugins=[
        *(PluginPackages(path, ("plugin", "plugins")) for path in _CONFIGS),
        *(Plugins(f"{folder}/{name}/*") for folder in _FOLDERS for name in ("plugin", "plugins")),
    ],
    packages=["opencode-ai"],
    homebrew=["Cellar/opencode"],
    shared=[f"{top}/{it}/skills" for top in "~." for it in (".agents", ".claude")],
)
