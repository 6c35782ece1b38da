from django import template

from policyhub.fleet.models import OS_NAMES

register = template.Library()

AGENTS = {"cursor": "Cursor", "claude": "Claude Code", "codex": "Codex CLI", "gemini": "Gemini CLI"}
_NAMES = OS_NAMES | AGENTS


@register.filter
def display_name(name: str) -> str:
    """What people call a system or an agent."""
    return _NAMES.get(name, name)
