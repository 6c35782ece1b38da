"""The console's components. Every template has them, with no `load`."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from django import template
from django.core.paginator import Page
from django.template.context import RequestContext
from django.templatetags.static import static
from django.utils import timezone
from django.utils.html import conditional_escape, format_html, strip_tags
from django.utils.safestring import SafeString

from policyhub.ui import charts, navigation, tickets
from policyhub.ui.links import list_url
from policyhub.ui.tones import tone_of

register = template.Library()
register.filter("tone", tone_of)
register.simple_tag(list_url)
register.simple_tag(navigation.sections)
register.simple_tag(navigation.notices)

_SPANS = (("year", 31_536_000), ("month", 2_592_000), ("day", 86_400), ("hour", 3600), ("min", 60))


@register.simple_tag
def icon(name: str) -> str:
    sprite = static("ui/icons.svg")
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', sprite, name
    )


@register.simple_tag
def badge(word: object, tone: str = "") -> str:
    return format_html('<span class="badge {}">{}</span>', tone or tone_of(word), word)


@register.inclusion_tag("ui/parts/stat.html")
def stat(label: str, value: object, url: str = "", note: str = "", tone: str = "") -> Any:
    return {"label": label, "value": value, "url": url, "note": note, "tone": tone}


@register.simple_tag
def meter(part: float, whole: float, tone: str = "good") -> str:
    rest = charts.Share("the rest", max(whole - part, 0), tone="track")
    return charts.share_bar([charts.Share("", part, tone=tone), rest], legend=False)


@register.inclusion_tag("ui/parts/copyable.html")
def copyable(text: str) -> Any:
    return {"text": text}


@register.simple_tag(takes_context=True)
def ticket(context: RequestContext) -> str:
    """Print the CSRF token and the ticket. Every form that changes something needs them."""
    return tickets.fields(context.request)


@register.inclusion_tag("ui/parts/post_button.html")
def post_button(url: str, label: str, style: str = "", confirm: str = "", **fields: object) -> Any:
    return {"url": url, "label": label, "style": style, "confirm": confirm, "fields": fields}


@register.simple_block_tag
def empty_state(content: str, title: str, symbol: str = "list") -> str:
    return format_html('<div class="empty">{}<h2>{}</h2>{}</div>', icon(symbol), title, content)


@register.simple_block_tag(takes_context=True)
def title_text(context: RequestContext, content: str) -> str:
    """Print a page's title as plain text, and keep it for `page_title`: a block renders once."""
    vars(context)["title"] = content
    # The content is escaped already, and stays so without its tags.
    return SafeString(strip_tags(content).strip())


@register.simple_tag(takes_context=True)
def page_title(context: RequestContext) -> str:
    return SafeString(vars(context)["title"])


@register.simple_tag(takes_context=True)
def tab(context: RequestContext, url: str, label: str, current: bool | None = None) -> str:
    here = context.request.path == url if current is None else current
    return format_html(
        '<a href="{}" aria-current="{}">{}</a>', url, "page" if here else "false", label
    )


@register.simple_tag(takes_context=True)
def sort_header(context: RequestContext, column: str, label: str, style: str = "") -> str:
    now = getattr(context.request, "sort", "")
    order = {column: "ascending", f"-{column}": "descending"}.get(now, "none")
    query = context.request.GET.copy()
    query.pop("page", None)
    query["sort"] = f"-{column}" if now == column else column
    html = '<th class="{}" aria-sort="{}"><a href="?{}">{}</a></th>'
    return format_html(html, style, order, query.urlencode(), label)


@register.inclusion_tag("ui/parts/pager.html", takes_context=True)
def pager(context: RequestContext, page: "Page[Any]") -> Any:
    return {"page": page, "query": context.request.GET}


@register.filter
def ticks(text: str) -> str:
    """Text between backticks as code."""
    return SafeString(re.sub(r"`([^`]+)`", r"<code>\1</code>", conditional_escape(text)))


@register.filter
def get(mapping: Mapping[str, object], key: str) -> object:
    """Look up a key that may be absent. Any other missing name fails the tests."""
    return mapping.get(key, "")


@register.filter
def number(value: object) -> object:
    return f"{value:,}" if isinstance(value, int | float) else value


@register.filter
def percent(part: float, whole: float) -> str:
    """A share as a percentage, rounded down so that 100% means all."""
    return f"{int(100 * part / whole)}%" if whole else "\N{EN DASH}"


@register.filter
def ago(moment: datetime | int | None, never: str = "never") -> str:
    """A time or Unix seconds in words, such as "3 hours ago" or "in 2 days"."""
    if not moment:
        return never
    seconds = (timezone.now() - _as_time(moment)).total_seconds()
    for unit, length in _SPANS:
        if abs(seconds) >= length * (2 if unit in ("year", "month") else 1):
            count = round(abs(seconds) / length)
            span = f"{count} {unit}{'s' if count > 1 and unit != 'min' else ''}"
            return _time(moment, f"{span} ago" if seconds > 0 else f"in {span}")
    return _time(moment, "just now" if seconds >= 0 else "now")


@register.filter
def when(moment: datetime | int | None, never: str = "never") -> str:
    return _time(moment, _exact(moment)) if moment else never


def _as_time(moment: datetime | int) -> datetime:
    return moment if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)


def _exact(moment: datetime | int) -> str:
    time = _as_time(moment).astimezone(UTC)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def _time(moment: datetime | int, text: str) -> str:
    stamp = _as_time(moment).isoformat(timespec="seconds")
    return format_html('<time datetime="{}" title="{}">{}</time>', stamp, _exact(moment), text)
