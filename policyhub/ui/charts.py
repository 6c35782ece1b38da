"""Charts as SVG, drawn on the server. Each function gives HTML for a template to print."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import cycle, groupby

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from policyhub.ui.tones import SERIES, tone_of

_WIDTH, _HEIGHT, _STEPS = 1000, 200, 4


@dataclass(frozen=True)
class Series:
    """None is a gap. With no `tone`, a known state brings its own."""

    name: str
    values: Sequence[float | None]
    url: str = ""
    tone: str = ""


@dataclass(frozen=True)
class Share:
    name: str
    value: float
    url: str = ""
    tone: str = ""


def share_bar(shares: Sequence[Share], *, legend: bool = True) -> SafeString:
    """One bar, split in proportion."""
    total = sum(share.value for share in shares)
    parts, left = [], 0.0
    for share in shares:
        if share.value:
            width = 100 * share.value / total
            tone = share.tone or tone_of(share.name)
            parts.append(
                {"share": share, "tone": tone, "x": _coordinate(left), "width": _coordinate(width)}
            )
            left += width
    return render_to_string("ui/parts/share_bar.html", {"parts": parts, "legend": legend})


def columns(
    title: str, labels: Sequence[date | str], series: Sequence[Series], *, urls: Sequence[str] = ()
) -> SafeString:
    """Stacked columns, one for each label, which `urls` may link to its rows."""
    series = _toned(series)
    totals = [sum(one.values[at] or 0 for one in series) for at in range(len(labels))]
    top = _round_up(max(totals, default=0))
    slot = _WIDTH / max(len(labels), 1)
    width = min(slot * 0.72, 48)
    bars = []
    for at in range(len(labels)):
        floor = float(_HEIGHT)
        for one in series:
            if height := _HEIGHT * (one.values[at] or 0) / top:
                floor -= height
                x = slot * at + (slot - width) / 2
                bars.append(
                    (
                        one.tone,
                        _coordinate(x),
                        _coordinate(floor),
                        _coordinate(width),
                        _coordinate(height),
                    )
                )
    return _figure(title, labels, series, top, "", urls, {"bars": bars})


def lines(
    title: str,
    labels: Sequence[date | str],
    series: Sequence[Series],
    *,
    unit: str = "",
    urls: Sequence[str] = (),
) -> SafeString:
    """A line for each series. With `unit="%"` the scale runs to 100."""
    series = _toned(series)
    highest = max((value or 0 for one in series for value in one.values), default=0)
    top = 100 if unit == "%" else _round_up(highest)
    slot = _WIDTH / max(len(labels), 1)
    paths = []
    for one in series:
        for known, run in groupby(enumerate(one.values), lambda point: point[1] is not None):
            if known:
                xy = [
                    (_coordinate(slot * (at + 0.5)), _coordinate(_HEIGHT * (1 - (v or 0) / top)))
                    for at, v in run
                ]
                # The closing "h0" draws a lone point as a dot.
                line = "M" + "L".join(f"{x} {y}" for x, y in xy) + "h0"
                area = f"{line}V{_HEIGHT}H{xy[0][0]}Z" if one is series[0] else ""
                paths.append((one.tone, line, area))
    return _figure(title, labels, series, top, unit, urls, {"paths": paths})


def _figure(
    title: str,
    labels: Sequence[date | str],
    series: Sequence[Series],
    top: float,
    unit: str,
    urls: Sequence[str],
    marks: dict[str, object],
) -> SafeString:
    names = [f"{at.day} {at:%b}" if isinstance(at, date) else at for at in labels]
    slot = _WIDTH / max(len(labels), 1)
    every = math.ceil(len(names) / 6)
    points = [
        {
            "label": name,
            "x": _coordinate(slot * at),
            "middle": _coordinate(100 * (at + 0.5) / len(names)),
            "ticked": at % every == every // 2,
            "url": urls[at] if urls else "",
            "values": [(one.name, _value_text(one.values[at], unit)) for one in series],
        }
        for at, name in enumerate(names)
    ]
    scale = [_value_text(top * step / _STEPS, unit) for step in range(_STEPS, -1, -1)]
    context = {
        "title": title,
        "series": series,
        "points": points,
        "scale": scale,
        "slot": _coordinate(slot),
    }
    return render_to_string("ui/parts/chart.html", context | {"bars": [], "paths": []} | marks)


def _toned(series: Sequence[Series]) -> list[Series]:
    return [
        replace(one, tone=one.tone or tone_of(one.name, spare))
        for one, spare in zip(series, cycle(SERIES))
    ]


def _round_up(highest: float) -> float:
    """The least top of a scale whose steps are round whole numbers."""
    step = max(highest / _STEPS, 1)
    power: int = 10 ** math.floor(math.log10(step))
    return _STEPS * next(n * power for n in (1, 2, 3, 4, 5, 6, 8, 10) if n * power >= step)


def _value_text(value: float | None, unit: str) -> str:
    return "unknown" if value is None else f"{value:,.1f}".removesuffix(".0") + unit


def _coordinate(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")
