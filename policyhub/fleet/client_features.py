"""What a device's client is too old to report."""

from django.db.models import Q

from agentclient.agents import registry
from policyhub.fleet.models import Device

# Every client knows these. One that knows a later agent has a feature for it.
_FIRST_AGENTS = ("cursor", "claude", "codex", "gemini")
LATER_AGENTS = {name: f"hook:agents:{name}" for name in registry.NAMES if name not in _FIRST_AGENTS}


def lacking(*features: str) -> Q:
    """The condition for a device whose client has listed its features, and not all of these."""
    has_all = Q(pk__isnull=False)
    for feature in features:
        # As text, since SQLite cannot look into a JSON list.
        has_all &= Q(features__icontains=f'"{feature}"')
    return Q(features__icontains='"') & ~has_all


def with_unknown_agents() -> Q:
    return lacking(*LATER_AGENTS.values())


def unknown_agents(device: Device) -> list[str]:
    """The agents that the device's client can neither find nor wire."""
    features = device.features
    return [name for name, feature in LATER_AGENTS.items() if features and feature not in features]
