"""Where Gemini CLI keeps its version, MCP servers, skills and extensions."""

from agentclient.agents.gemini.protocol import SYSTEM_FILES
from agentclient.agents.tools import Plugins, Servers, ToolPlaces

_DEFAULTS = [
    path.replace("settings.json", "system-defaults.json") for path in SYSTEM_FILES.values()
]
_OWN = ("~/.gemini/settings.json", "./.gemini/settings.json")

TOOLS = ToolPlaces(
    servers=[Servers(path) for path in (*_OWN, *SYSTEM_FILES.values(), *_DEFAULTS)],
    skills=["~/.gemini/skills", "./.gemini/skills"],
    plugins=[Plugins("~/.gemini/extensions/*", link=".gemini-extension-install.json")],
    packages=["@google/gemini-cli"],
    homebrew=["Cellar/gemini-cli"],
    shared=["~/.agents/skills", "./.agents/skills"],
)
