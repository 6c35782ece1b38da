from django import template

from agentclient.agents import registry
from policyhub.fleet.models import OS_NAMES

register = template.Library()

AGENTS = registry.titles()
_NAMES = OS_NAMES | AGENTS


@register.filter
def display_name(name: str) -> str:
    """The name that people know a system or an agent by."""
    return _NAMES.get(name, name)
