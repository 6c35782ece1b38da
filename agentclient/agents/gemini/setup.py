"""The agent setup for Gemini CLI: its system settings, and each user's own files.

Local servers go to the user's settings. Gemini skips one in its system file unless root alone can
replace the program, which rules out Homebrew's and nvm's.
"""

import json
import re
from collections.abc import Iterator, Sequence

from agentclient.agents.gemini.protocol import NAME, SYSTEM_FILES, TESTED_VERSION
from agentclient.agents.grades import AgentGrade
from agentclient.agents.obstacles import Obstacle
from agentclient.agents.settings import SettingsSource, of_layers
from agentclient.agents.setup import Edit, Passage, SetupSupport, Target, Value, skill_folders
from agentclient.policy.agent_setup import AgentSetup, Field
from agentclient.policy.release import McpServer

_OWN_SETTINGS = "~/.gemini/settings.json"
_NO_SERVER = "policyhub-allows-none"  # An empty list would allow every server.
_VARIABLE = re.compile(r"\$[\w{]")
# Code, which Gemini leaves alone, or a word that it takes for a file to import.
_CODE_OR_IMPORT = re.compile(r"(`+).*?\1|(?<![^ \t\r\n])(@[./A-Za-z](?:[\w./-]*\w)?)", re.DOTALL)

_TESTED = f"in our tests of {TESTED_VERSION}"
_TRUSTED = "Gemini starts no server in a folder that its user has not trusted."
_NO_SIGN_IN = "Gemini has no setting that ties it to one organization."
_GRADES: dict[Field, AgentGrade] = {
    "bypass_permissions": AgentGrade(
        "best-effort",
        f"It refuses to start with `--yolo`, {_TESTED}. But `GEMINI_CLI_SYSTEM_SETTINGS_PATH` "
        "hides its system file, and on Windows the setting is in the user's own.",
    ),
    "only_listed_mcp_servers": AgentGrade(
        "enforced",
        "Its own list goes by name and a flag replaces it, so another server may start. The gate "
        f"denies that server's calls, {_TESTED}.",
    ),
    "claude_organization": AgentGrade("none", f"This is for Claude Code. {_NO_SIGN_IN}"),
    "codex_workspaces": AgentGrade("none", f"This is for Codex CLI. {_NO_SIGN_IN}"),
    "mcp_servers": AgentGrade(
        "best-effort", f"Its system settings add the server, {_TESTED}. {_TRUSTED}"
    ),
    "skills": AgentGrade(
        "best-effort", "It goes into each user's `~/.gemini/skills`, and they can switch it off."
    ),
    "always": AgentGrade(
        "best-effort",
        "It goes into each user's `~/.gemini/GEMINI.md`, and returns there if they remove it.",
    ),
}
_LOCAL = AgentGrade("best-effort", f"It goes into each user's `{_OWN_SETTINGS}`. {_TRUSTED}")
_EXPANDED = AgentGrade(
    "best-effort",
    "Gemini replaces `$NAME` with a variable's value, after which the server no longer counts as "
    "listed. Have the server read the variable itself.",
)


def _edits(setup: AgentSetup, target: Target) -> Iterator[Edit]:
    # Every user can write to ProgramData, so Gemini skips what lies below it.
    is_machine_wide = target.has_root and target.os != "windows"
    path = SYSTEM_FILES[target.os] if is_machine_wide else _OWN_SETTINGS
    if setup.forbids_bypass:
        yield Value("bypass_permissions", path, ("security", "disableYoloMode"), True, "force")
    if setup.limited_by:
        names = list(setup.mcp_servers) or [_NO_SERVER]
        yield Value("only_listed_mcp_servers", path, ("mcp", "allowed"), names, "narrow")
    for name, server in setup.mcp_servers.items():
        if "url" in server:
            yield Value(
                "mcp_servers", path, ("mcpServers", name), {"type": "http", **server}, "add"
            )
        else:
            yield Value("mcp_servers", _OWN_SETTINGS, ("mcpServers", name), dict(server), "add")
    yield from skill_folders(setup, "~/.gemini/skills")
    if setup.instructions:
        text = "\n\n".join(map(_without_imports, setup.instructions))
        yield Passage("always", "~/.gemini/GEMINI.md", text)


def _without_imports(text: str) -> str:
    """The text with each word like @acme/ui as code, or Gemini would replace it with a file."""
    return _CODE_OR_IMPORT.sub(lambda found: f"`{found[2]}`" if found[2] else found[0], text)


def _in_home(setup: AgentSetup, edit: Edit) -> Edit | None:
    # Under a limit, a developer's other server of that name is not allowed anyway.
    if edit.field == "mcp_servers" and edit.path != _OWN_SETTINGS and not setup.limited_by:
        return edit._replace(path=_OWN_SETTINGS)
    return None


def _grade(field: Field, server: McpServer | None) -> AgentGrade:
    if server and _VARIABLE.search(json.dumps(server)):
        return _EXPANDED
    return _LOCAL if server and "command" in server else _GRADES[field]


def _obstacles(setup: AgentSetup, sources: Sequence[SettingsSource]) -> Iterator[Obstacle]:
    has_remote = any("url" in server for server in setup.mcp_servers.values())
    if setup.forbids_bypass or setup.limited_by or has_remote:
        for source in of_layers(sources, "skipped"):
            yield Obstacle("setup-skipped", source.layer, source.path, NAME)
    for source in of_layers(sources, "defaults", "system"):
        allowed = source.listed("mcp", "allowed")
        if allowed and any(name not in allowed for name in setup.mcp_servers):
            yield Obstacle("server-not-allowed", source.layer, source.path, NAME)


SETUP = SetupSupport(_edits, _grade, _in_home, _obstacles)
