"""Which releases a device gets. The server and the client both decide it with these functions."""

from collections.abc import Collection, Iterable, Mapping

from agentclient.policy.release import (
    OS,
    Devices,
    Exemption,
    Index,
    Layer,
    Pointer,
    Policy,
    Release,
    Settings,
)

FORMAT = 1
LAYERS: tuple[Layer, ...] = ("enterprise", "team", "project", "user")
INDEX_TARGET = "index.json"


def release_target(digest: str) -> str:
    return f"releases/{digest}.json"


def default_settings() -> Settings:
    return {
        "telemetry": "findings",
        "telemetry_groups": [],
        "on_error": "deny",
        "fail_closed": False,
        "linger_ms": 50,
        "agents": [],
        "extra_events": [],
    }


def selects(devices: Devices, os: OS, groups: Collection[str]) -> bool:
    return (
        (not devices["os"] or os in devices["os"])
        and (not devices["groups"] or any(group in groups for group in devices["groups"]))
        and not any(group in groups for group in devices["except_groups"])
    )


def select(
    index: Index, os: OS, groups: Collection[str], channels: Mapping[str, str]
) -> dict[str, Pointer]:
    """The device's release of each set, by set name."""
    chosen = {}
    for name, live in index["sets"].items():
        piloting = channels.get(name) == "candidate" and live["candidate"] is not None
        pointer = live["candidate"] if piloting else live["stable"]
        if pointer is not None and selects(pointer["devices"], os, groups):
            chosen[name] = pointer
    return chosen


def assemble(
    releases: Mapping[str, Release],
    os: OS,
    *,
    settings: Settings | None = None,
    exemptions: Iterable[Exemption] = (),
    device: str = "",
    groups: Collection[str] = (),
) -> Policy:
    """The policy of one device, from its releases keyed by digest."""
    resolved = (settings or default_settings()).copy()
    named = resolved["telemetry_groups"]
    if named and not any(group in groups for group in named):
        resolved["telemetry"] = "findings"
    return {
        "format": FORMAT,
        "os": os,
        "sets": sorted(releases.values(), key=lambda r: (LAYERS.index(r["layer"]), r["name"])),
        "digests": {release["name"]: digest for digest, release in releases.items()},
        "settings": resolved,
        "exemptions": [
            exemption
            for exemption in exemptions
            if "repo" in exemption
            or exemption.get("device") == device
            or exemption.get("group") in groups
        ],
    }
