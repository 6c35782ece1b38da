"""The rules that deny the calls to an MCP server, from what devices say of it.

A device sends no address or launch line, only the identity in it. The digest usually shows whether
that is a host, a package or a program. Where it does not, the author chooses.
"""

import glob
import ipaddress
import re
from typing import Any

from agentclient.install.tools import identity as identities
from agentclient.install.tools import packages
from agentclient.policy.messages import MAX_TOOL_TEXT
from policyhub.tools.models import Tool

WAYS = ("host", "launch", "name")

_HOST = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?")
_SURE_HOST = re.compile(r".+\.(com|net|org|io|ai|dev|app|cloud|internal|local|corp|example)")
# What starts any server, and so says nothing of this one.
_LAUNCHER = re.compile(
    r"node|deno|tsx|ts-node|poetry|conda|java|dotnet|dnx|go|cargo|ruby|php|perl|(ba|z|da)?sh|cmd"
    r"|powershell|pwsh|wsl|env|ssh|mcp-remote|mcp-proxy|supergateway",
    re.IGNORECASE,
)
_OTHER = "unrelated"


def possible(tool: Tool) -> list[str]:
    """The ways in which a rule can match this server."""
    ways = ["name"] if tool.name.strip() else []
    text = tool.identity
    if _address(text) or _is_remote(tool):
        return ["host", *ways]
    if not text.strip() or _LAUNCHER.fullmatch(text) or packages.family(text) in packages.PROGRAMS:
        return ways
    if _is_program(tool) or _is_package(tool) or not _HOST.fullmatch(text):
        return ["launch", *ways]
    return ["host", *ways] if _SURE_HOST.fullmatch(text) else ["host", "launch", *ways]


def advised(tool: Tool) -> list[str]:
    """The ways that catch this server under any name, or its name where none does that alone."""
    address, ways = _address(tool.identity), possible(tool)
    # Unrelated servers share the laptop's own host.
    is_loopback = tool.identity == "localhost" or (address is not None and address.is_loopback)
    chosen = [] if is_loopback else [way for way in ways if way != "name"]
    # The gate may know only the name of a plugin's server.
    if "name" in ways and (not chosen or tool.name.startswith("plugin:")):
        chosen.append("name")
    return chosen


def rule(tool: Tool, way: str) -> dict[str, Any]:
    """The rule for one of the `possible` ways, as an author would write it."""
    text = " ".join(tool.identity.split())
    if way == "host":
        host = f"[{text}]" if ":" in text else text
        matchers = {"mcp": {"urls": [f"*://{host}:*/**"]}}
        field, caught, spared = "url", f"https://{host}/mcp", f"https://{_OTHER}.invalid/mcp"
    elif way == "name":
        matchers = {"mcp": {"servers": [_literal(tool.name)]}}
        field, caught, spared = "server", tool.name, f"{_OTHER}-{tool.name}"
    elif _is_program(tool):
        matchers = _as_program(_literal(text))
        field, caught, spared = "command", f"/opt/{text} --stdio", f"/opt/{_OTHER}-{text}"
    else:
        matchers = _as_package(_literal(text))
        field, caught, spared = "command", f"runner {text} --stdio", f"runner {text}-{_OTHER}"
    slug = "-".join(re.findall(r"[a-z0-9]+", tool.name.lower()))[:60].strip("-") or "server"
    return {
        "id": f"block-{slug}-by-{way}",
        **matchers,
        "message": "This MCP server is blocked. Do not use it, and tell the user.",
        "examples": {
            "match": [{"mcp": "any", field: caught}],
            "pass": [{"mcp": "any", field: spared}],
        },
    }


def _as_package(word: str) -> dict[str, dict[str, list[str]]]:
    """Match it with any version, tag or extras, and as the program that it would install."""
    installed = [] if "/" in word else [word, f"{word} *"]
    return {"mcp": {"commands": [f"*[ =]{word}", f"*[ =]{word}[ @:=<>~[]*", *installed]}}


def _as_program(word: str) -> dict[str, dict[str, list[str]]]:
    """Match it in any folder. A glob cannot tell that from an argument, so runners are let be."""
    ends = ("", '[ "]*', ".exe*", ".cmd*", ".bat*")
    lines = [f"{start}{word}{end}" for start in ("", '*[ "/\\]') for end in ends]
    return {"mcp": {"commands": lines}, "unless": {"commands": ["npx *", "uvx *", "docker *"]}}


def _is_remote(tool: Tool) -> bool:
    urls = (f"{scheme}://{tool.identity}" for scheme in ("https", "http"))
    return bool(tool.digest) and any(identities.of_url(it).digest == tool.digest for it in urls)


def _is_program(tool: Tool) -> bool:
    return identities.digest_of("program", packages.family(tool.identity)) == tool.digest


def _is_package(tool: Tool) -> bool:
    unpinned = (
        packages.Package(source, tool.identity, wanted)
        for source in ("npm", "pypi", "image", "module")
        for wanted in ("", "latest")
    )
    digests = (identities.of_package(package).digest for package in unpinned)
    return bool(tool.version) or tool.digest in digests


def _literal(text: str) -> str:
    """A glob for just this text, but for what was replaced or cut when it was stored."""
    escaped = re.sub(r"[{}|,]", r"[\g<0>]", glob.escape(text)).replace("\ufffd", "?")
    return escaped + "*" * (len(text) == MAX_TOOL_TEXT)


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
