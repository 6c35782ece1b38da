from typing import Any

from django import template
from django.template.context import RequestContext

from policyhub.fleet.assessment import moment
from policyhub.fleet.models import OS_NAMES
from policyhub.reports import links
from policyhub.reports.flags import FLAGS
from policyhub.ui.templatetags.ui import tab

register = template.Library()
register.simple_tag(links.to, name="rows")
register.filter(moment)

AGENTS = {"cursor": "Cursor", "claude": "Claude Code", "codex": "Codex CLI", "gemini": "Gemini CLI"}
_NAMES = OS_NAMES | AGENTS
_FLAG_TONES = {"simulated": "accent", "no-agent": "muted", "unlisted": "muted", "exempt": "info"}


@register.filter
def proper(name: str) -> str:
    """What people call a system or an agent."""
    return _NAMES.get(name, name)


@register.inclusion_tag("reports/parts/flags.html")
def flag_badges(names: list[str]) -> Any:
    return {"flags": [(FLAGS[name], _FLAG_TONES.get(name, "warn")) for name in names]}


@register.inclusion_tag("reports/parts/outcome.html")
def outcome_badge(outcome: str) -> Any:
    return {"words": outcome.replace("-", " "), "monitored": outcome.startswith("would-")}


@register.filter
def count_of(counts: dict[str, int], key: str) -> int:
    return counts.get(key, 0)


@register.simple_tag(takes_context=True)
def findings_tab(context: RequestContext, route: str, label: str) -> str:
    """A tab that keeps the chosen span of days."""
    here = context.request.path == links.to(route)
    return tab(context, links.to(route, days=context.get("days")), label, here)


@register.filter
def bound(milliseconds: float | None) -> str:
    return "off the scale" if milliseconds is None else f"≤ {milliseconds:,g} ms"
