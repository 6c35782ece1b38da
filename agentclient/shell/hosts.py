"""The host in an address."""

from __future__ import annotations

from agentclient.shell import UNKNOWN


def host_of(address: str) -> str:
    """The lower-case host of a URL, `user@host:path` or `host/path`; empty if unknown."""
    scheme, found, rest = address.strip().partition("://")
    authority = rest if found and "/" not in scheme and "?" not in scheme else address.strip()
    for mark in "/?#":
        authority = authority.partition(mark)[0]
    # Programs disagree on where such an authority ends, and so on the host.
    if UNKNOWN in authority.rpartition("@")[2] or "\\" in authority:
        return ""
    if not found and ":" in authority.partition("@")[0]:
        authority = authority.partition(":")[0]
    host = authority.rpartition("@")[2]
    host = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return host.lower().rstrip(".")
