"""The findings pages that show totals."""

from datetime import date

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from policyhub.accounts.permissions import VIEW, requires
from policyhub.fleet.templatetags.fleet import display_name
from policyhub.reports import findings, supervision
from policyhub.reports.filters import OUTCOMES, DaysFilter, RuleFilter
from policyhub.ui import charts, spreadsheet
from policyhub.ui.filter_bar import Menu, filter_bar
from policyhub.ui.links import list_url
from policyhub.ui.paging import page_of

_LINES_SHOWN = 10
_TONES = dict(
    zip(OUTCOMES, ("bad", "warn", "accent", "info", "orange", "dark", "muted"), strict=True)
)


def _days_and_context(request: HttpRequest) -> tuple[int, dict[str, object]]:
    days = DaysFilter.read(request.GET).params["days"]
    offered = sorted({n for n in (1, 7, 30, 90) if n <= settings.RETENTION_DAYS} | {days})
    return days, {"days": days, "windows": offered, "others": findings.OTHERS}


def _bar_table(lines: list[findings.FindingLine], by: str, days: int) -> dict[str, object]:
    def url(line: findings.FindingLine, outcome: str = "") -> str:
        return list_url("events", days=days, outcome=outcome, **{by: line.name})

    def shares(line: findings.FindingLine) -> list[charts.Share]:
        rest = charts.Share("", lines[0].total - line.total, tone="track")
        counts = [(outcome, line.outcomes.get(outcome, 0)) for outcome in OUTCOMES]
        return [*(charts.Share(o, n, url(line, o), _TONES[o]) for o, n in counts), rest]

    shown = [
        (line, url(line), charts.share_bar(shares(line), legend=False))
        for line in lines[:_LINES_SHOWN]
    ]
    return {"by": by, "lines": shown, "more": len(lines) - len(shown)}


@requires(VIEW)
def summary(request: HttpRequest) -> HttpResponse:
    days, context = _days_and_context(request)
    totals = findings.totals(days)
    series = [
        charts.Series(
            outcome.replace("-", " "),
            [day.outcomes.get(outcome, 0) for day in totals.by_day],
            list_url("events", days=days, outcome=outcome),
            _TONES[outcome],
        )
        for outcome in OUTCOMES
        if outcome in totals.outcomes
    ]
    context |= {
        "totals": totals,
        "monitored": findings.monitored(totals.outcomes),
        "chart": charts.columns(
            "Findings by day",
            [date.fromisoformat(day.name) for day in totals.by_day],
            series,
            urls=[list_url("events", since=day.name, until=day.name) for day in totals.by_day],
        ),
        "by_rule": _bar_table(totals.by_rule, "rule", days),
        "by_group": _bar_table(totals.by_group, "group", days),
        "by_agent": _bar_table(totals.by_agent, "agent", days),
    }
    return render(request, "reports/findings.html", context)


@requires(VIEW)
def rules(request: HttpRequest) -> HttpResponseBase:
    days, context = _days_and_context(request)
    chosen = RuleFilter.read(request.GET)
    uses = findings.rule_use(**chosen.params)
    if request.GET.get("format") == "csv":
        header = ["rule", "mode", "action", "total", *OUTCOMES, "last_fired"]
        header += ["exempted", "partial_findings"]
        rows = (
            [
                u.rule,
                u.mode,
                u.action,
                u.total,
                *(u.outcomes.get(o, 0) for o in OUTCOMES),
                u.last_fired,
                u.exempted,
                u.partial_findings,
            ]
            for u in uses
        )
        return spreadsheet.csv_response("rules.csv", header, rows, bom=True)
    menus = [Menu("show", "All rules", findings.RULE_VIEWS)]
    context |= filter_bar(request, chosen, menus, "-total") | {"page": page_of(request, uses)}
    context |= {"partial": findings.count_partial(days), "ever_partial": findings.count_partial()}
    return render(request, "reports/rules.html", context)


@requires(VIEW)
def health(request: HttpRequest) -> HttpResponse:
    days, context = _days_and_context(request)
    latencies = findings.latencies(days)
    bounds = sorted({bound for one in latencies for bound in one.buckets}, key=float)
    context |= {
        "latencies": latencies,
        "chart": charts.columns(
            "Calls of the gate by duration",
            ["slower" if bound == "inf" else f"≤ {bound} ms" for bound in bounds],
            [
                charts.Series(display_name(one.agent), [one.buckets.get(b, 0) for b in bounds])
                for one in latencies
            ],
        ),
        "page": page_of(request, findings.failure_rows(days)),
    }
    return render(request, "reports/health.html", context)


@requires(VIEW)
def supervision_effect(request: HttpRequest) -> HttpResponse:
    days, context = _days_and_context(request)
    return render(
        request, "reports/supervision.html", context | {"effect": supervision.effect(days)}
    )
