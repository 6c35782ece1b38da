from typing import Any

from django import template
from django.template.context import RequestContext

from policyhub.ui.links import list_url
from policyhub.ui.templatetags.ui import tab

register = template.Library()


@register.inclusion_tag("reports/parts/outcome.html")
def outcome_badge(outcome: str) -> Any:
    return {"words": outcome.replace("-", " "), "monitored": outcome.startswith("would-")}


@register.filter
def count_of(counts: dict[str, int], key: str) -> int:
    return counts.get(key, 0)


@register.simple_tag(takes_context=True)
def findings_tab(context: RequestContext, route: str, label: str) -> str:
    """A tab that keeps the chosen span of days."""
    here = context.request.path == list_url(route)
    return tab(context, list_url(route, days=context.get("days")), label, here)


@register.filter
def latency_bound(milliseconds: float | None) -> str:
    return "off the scale" if milliseconds is None else f"≤ {milliseconds:,g} ms"
