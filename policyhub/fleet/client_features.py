"""What a device's client is too old to report."""

from django.db import connection
from django.db.models import Q

from agentclient.agents import registry
from policyhub.fleet.models import Device

# Every client knows these. One that knows a later agent has a feature for it.
_FIRST_AGENTS = ("cursor", "claude", "codex", "gemini")
LATER_AGENTS = {name: f"hook:agents:{name}" for name in registry.NAMES if name not in _FIRST_AGENTS}


def lacking(*features: str) -> Q:
    """The condition for a device whose client has listed its features, and not all of these."""
    if connection.features.supports_json_field_contains:
        has_all = Q(features__contains=list(features))
    else:  # SQLite must search its text, which on PostgreSQL would be far too slow.
        has_all = Q(*(Q(features__icontains=f'"{feature}"') for feature in features))
    return ~has_all & ~Q(features=[])


def with_unknown_agents() -> Q:
    return lacking(*LATER_AGENTS.values())


def unknown_agents(device: Device) -> list[str]:
    """The agents that the device's client can neither find nor wire."""
    features = device.features
    return [name for name, feature in LATER_AGENTS.items() if features and feature not in features]
