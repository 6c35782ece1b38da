from typing import Any

from django import template

from policyhub.devices.assessment import from_unix_time
from policyhub.reports.flags import FLAGS

register = template.Library()
register.filter("unix_time", from_unix_time)

_FLAG_TONES = {"simulated": "accent", "no-agent": "muted", "unlisted": "muted", "exempt": "info"}


@register.inclusion_tag("devices/parts/flags.html")
def flag_badges(names: list[str]) -> Any:
    return {"flags": [(FLAGS[name], _FLAG_TONES.get(name, "warn")) for name in names]}
