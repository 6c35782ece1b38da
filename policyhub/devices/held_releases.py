"""Looking up the releases that devices name by digest."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from agentclient.install import plan
from agentclient.policy import release as signed
from agentclient.policy.release import OS
from policyhub.policies.models import Release

# A digest names its content, so what was read once holds for ever.
_reached: dict[str, dict[OS, set[str] | None]] = {}


@dataclass(frozen=True)
class DeviceRelease:
    """A release on a device. Only `set` and `digest` are known if this server never made it."""

    schema_name = "Held"

    set: str
    digest: str
    number: int | None = None
    layer: str = ""
    mode: str = ""
    published: datetime | None = None
    published_by: str = ""
    approved_by: str = ""


def agents_reached(digests: Collection[str], os: OS) -> set[str] | None:
    """The agents in which these releases enforce a hook. None stands for all, as with any rule."""
    if unread := [digest for digest in digests if digest not in _reached]:
        for release in Release.objects.filter(digest__in=unread).only("digest", "text"):
            _reached[release.digest] = _reach(release.document)
    known = [_reached[digest][os] for digest in digests if digest in _reached]
    return None if None in known else {name for names in known for name in names or ()}


def _reach(release: signed.Release) -> dict[OS, set[str] | None]:
    # The gate enforces a list of MCP servers by a rule of its own.
    lists_servers = release.get("agent_settings", {}).get("only_listed_mcp_servers")
    has_rules = release["mode"] == "enforce" and bool(release["rules"] or lists_servers)
    return {os: None if has_rules else plan.agents_reached(release, os) for os in get_args(OS)}


def describe(holdings: Iterable[dict[str, str]]) -> list[list[DeviceRelease]]:
    """Look up each map of set names to digests, with who published and approved each release."""
    holdings = list(holdings)
    rows = Release.objects.filter(digest__in={d for held in holdings for d in held.values()})
    columns = ("digest", "number", "layer", "mode", "published", "published_by", "approved_by")
    known = {row["digest"]: row for row in rows.values(*columns)}
    return [
        [
            DeviceRelease(name, **known.get(digest, {"digest": digest}))
            for name, digest in sorted(held.items())
        ]
        for held in holdings
    ]
