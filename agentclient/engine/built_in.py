"""The rules that the client makes. They belong to no release, and no exemption lifts them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from agentclient.engine.compiled import Origin
    from agentclient.policy.release import Matcher, Rule, Severity

COMMAND_RULE, STORE_RULE = "built-in/allow-command", "built-in/allow-store"
UNLISTED_SERVER_RULE = "built-in/unlisted-mcp-server"
MESSAGES = {
    COMMAND_RULE: (
        "An agent may not run policyhub-agent allow. Ask the user to run it in their own terminal."
    ),
    STORE_RULE: (
        "An agent may not change the files of policyhub-agent allow. Ask the user to run that "
        "command in their own terminal."
    ),
    UNLISTED_SERVER_RULE: (
        "Only the MCP servers that the company lists may be used. This one is not listed, or the "
        "user's own settings give its name another address or command. To see the list, run "
        "policyhub-agent status."
    ),
}


def rule(name: str, kind: str, match: Matcher, severity: Severity) -> Rule:
    return {
        "id": name,
        "kind": kind,
        "match": match,
        "unless": [],
        "action": "deny",
        "message": MESSAGES[name],
        "severity": severity,
    }


def origin(contact: str) -> Origin:
    return {
        "name": "built-in",
        "number": 0,
        "digest": "",
        "layer": "enterprise",
        "mode": "enforce",
        "contact": contact,
        "repos": [],
        "except_repos": [],
    }
