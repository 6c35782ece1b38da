"""The fields of agent setup: `agent_settings`, `mcp_servers` and `skills`."""

from policyhub.authoring.shapes import Boolean, Many, Record, Table, Text

_NO_SECRETS = (
    "Anyone on the laptop can read a release, so a server carries no {}. Let it sign users in "
    "itself, or start it with a program that fetches what it needs."
)
_NO_TYPE = "Remove it: `url` makes a remote server, and `command` a local one."
_NO_APPROVAL = "Remove it: a set cannot switch a developer's prompts off."
_NO_BYPASS = "Write `bypass_permissions: false`."
_ONLY_LISTED = "List the servers under mcp_servers, and write `only_listed_mcp_servers: true`."
_ALWAYS = "Write `context: [{at: always, text: ...}]`."

AGENT_SETTINGS = Record(
    {
        "bypass_permissions": (
            Boolean(),
            "false forbids --yolo, --dangerously-skip-permissions and the like.",
        ),
        "only_listed_mcp_servers": (
            Boolean(),
            "true allows only the mcp_servers of sets at this layer or above.",
        ),
        "claude_organization": (
            Text(
                r"[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}",
                "Give the organization's UUID, from Claude's admin settings.",
            ),
            "The UUID of the only organization that Claude Code may sign in to.",
        ),
        "codex_workspaces": (
            Many(
                Text(
                    r"[A-Za-z0-9][A-Za-z0-9_-]*",
                    "Give the workspace's ID, from ChatGPT's workspace settings.",
                    longest=100,
                ),
                empty=True,
            ),
            "The IDs of the only ChatGPT workspaces that Codex may sign in to.",
        ),
    },
    empty=True,
    hints={
        "permissions": f"This is Claude Code's own key. {_NO_BYPASS}",
        "disableBypassPermissionsMode": _NO_BYPASS,
        "disableYoloMode": _NO_BYPASS,
        "yolo": _NO_BYPASS,
        "allowedMcpServers": _ONLY_LISTED,
        "allowManagedMcpServersOnly": _ONLY_LISTED,
        "forceLoginOrgUUID": "Did you mean claude_organization?",
        "allowed_chatgpt_workspaces": "Did you mean codex_workspaces?",
        "forced_chatgpt_workspace_id": "Did you mean codex_workspaces?",
        "mcp_servers": "Put it beside agent_settings, not under it.",
        "skills": "Put it beside agent_settings, not under it.",
    },
)

MCP_SERVER = Record(
    {
        "url": (Text(longest=2000), "A remote server's address."),
        "command": (Text(longest=1000), "A local server's program. No shell reads it."),
        "args": (Many(Text(blank=True, longest=4000), empty=True), "With command: its arguments."),
    },
    one_of=["url", "command"],
    hints={
        **dict.fromkeys(
            ("env", "environment", "env_vars", "envFile"), _NO_SECRETS.format("variables")
        ),
        **dict.fromkeys(
            ("headers", "http_headers", "env_http_headers"), _NO_SECRETS.format("headers")
        ),
        **dict.fromkeys(
            ("auth", "oauth", "bearer_token_env_var"), _NO_SECRETS.format("credentials")
        ),
        **dict.fromkeys(("type", "transport"), _NO_TYPE),
        **dict.fromkeys(("trust", "autoApprove", "alwaysAllow"), _NO_APPROVAL),
        **dict.fromkeys(("httpUrl", "serverUrl"), "Did you mean url?"),
        **dict.fromkeys(("enabled", "disabled"), "Remove it: a listed server is on."),
        **dict.fromkeys(
            ("tools", "includeTools", "excludeTools", "enabled_tools", "disabled_tools"),
            "To keep an agent from some of a server's tools, write an `mcp` rule.",
        ),
        "cwd": "Remove it: each agent chooses the folder that a server starts in.",
        "description": "Write a YAML comment instead.",
        "name": "A server's name is its key, as in `tickets: {url: ...}`.",
    },
)

SKILL = Table(Text(blank=True))

# For keys that people try at the top of a set.
SET_HINTS = {
    **dict.fromkeys(("mcpServers", "mcp", "servers"), "Did you mean mcp_servers?"),
    **dict.fromkeys(AGENT_SETTINGS.fields, "Put it under agent_settings."),
    **dict.fromkeys(("instructions", "always", "claudeMd"), _ALWAYS),
    "permissions": f"Write rules for what is denied. Under agent_settings: {_NO_BYPASS}",
}
