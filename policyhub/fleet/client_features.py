"""What a device's client is too old to report."""

from django.db import connection
from django.db.models import Q

from agentclient.agents import registry
from policyhub.fleet.models import Device

# Every client knows these. One that knows a later agent has a feature for it.
_FIRST_AGENTS = ("cursor", "claude", "codex", "gemini")
LATER_AGENTS = {name: f"hook:agents:{name}" for name in registry.NAMES if name not in _FIRST_AGENTS}


def having(*features: str, field: str = "features") -> Q:
    """The condition for a device whose client has listed all of these features."""
    if connection.features.supports_json_field_contains:
        return Q((f"{field}__contains", list(features)))
    # SQLite must search its text, which on PostgreSQL would be far too slow.
    return Q(*((f"{field}__icontains", f'"{feature}"') for feature in features))


def lacking(*features: str, field: str = "features") -> Q:
    """The condition for a device whose client has listed its features, and not all of these."""
    return ~having(*features, field=field) & ~Q((field, []))


def with_unknown_agents() -> Q:
    return lacking(*LATER_AGENTS.values())


def unknown_agents(device: Device) -> list[str]:
    """The agents that the device's client can neither find nor wire."""
    features = device.features
    return [name for name, feature in LATER_AGENTS.items() if features and feature not in features]
