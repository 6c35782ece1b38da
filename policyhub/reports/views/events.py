"""The pages that show single events."""

import re

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.cache import never_cache

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import RESOLVE_USERS, VIEW, requires
from policyhub.fleet.models import Group
from policyhub.fleet.templatetags.fleet import AGENTS
from policyhub.policies.models import Release
from policyhub.reports import downloads, event_counts, events, findings, pseudonyms
from policyhub.reports.filters import OUTCOMES, EventFilter
from policyhub.reports.forms import ResolveForm
from policyhub.reports.live_rules import BUILT_IN
from policyhub.telemetry.models import Event, Kind
from policyhub.ui import show_once
from policyhub.ui.filter_bar import Menu, filter_bar
from policyhub.ui.paging import page_of


@requires(VIEW)
def event_list(request: HttpRequest) -> HttpResponseBase:
    chosen = EventFilter.read(request.GET)
    if request.GET.get("format") == "csv":
        return downloads.events_csv(chosen, default_order=events.NEWEST_FIRST, bom=True)
    params, page = chosen.params, page_of(request, event_counts.long_list(chosen))
    kinds = {kind: f"{label}s" for kind, label in Kind.choices if kind != Kind.FINDING}
    outcomes = {outcome: outcome.replace("-", " ") for outcome in OUTCOMES}
    outcomes |= {"monitored": "any in monitor mode", "allowed-once": "ask, allowed once"}
    kinds |= {Kind.EXEMPTED: "Exempted", Kind.SET_ASIDE: "Set aside", "all": "All events"}
    menus = [
        Menu("kind", "Findings", kinds),
        Menu("rule", "Any rule", {rule: rule for rule in findings.fired_rules()}),
        Menu("outcome", "Any outcome", outcomes),
        Menu("severity", "Any severity", {s: s for s in ("critical", "high", "medium", "low")}),
        Menu("agent", "Any agent", AGENTS),
        Menu("group", "Any group", {n: n for n in Group.objects.values_list("name", flat=True)}),
        Menu("days", "Any time", {"1": "Today", "7": "7 days", "30": "30 days", "90": "90 days"}),
    ]
    context = {
        "page": page,
        "events": [_with_first(events.row(event), params.get("rule")) for event in page],
        "total": page.paginator.count,
        "noun": "finding" if params.get("kind", Kind.FINDING) == Kind.FINDING else "event",
        "days": params.get("days"),
        **filter_bar(request, chosen, menus, events.NEWEST_FIRST),
    }
    return render(request, "reports/events.html", context)


def _with_first(row: events.EventRow, rule: str | None) -> events.EventRow:
    """Move this rule to the front of the other matches, of which a list shows only a few."""
    if row.other_matches:
        row.other_matches.sort(key=lambda match: match.rule != rule)
    return row


@requires(VIEW, write=RESOLVE_USERS)
def event(request: HttpRequest, pk: int) -> HttpResponse:
    found = _find(pk)
    form = ResolveForm(request.POST if request.method == "POST" else None)
    if found.user and form.is_valid():
        typed = form.cleaned_data
        candidates = re.split(r"[\n,;]", typed["candidates"])
        account = pseudonyms.resolve(
            Actor.of(request), found.device, found.user, typed["reason"], candidates
        )
        return show_once.redirect(request, "event-resolved", pk=pk, account=account, typed=typed)
    return _event_page(request, found, form)


@requires(RESOLVE_USERS)
@never_cache
def resolved(request: HttpRequest, key: str) -> HttpResponse:
    """The event again, with the account or with the candidates that did not fit."""
    shown = show_once.take(request, key)
    form = ResolveForm(initial=shown["typed"])
    return _event_page(request, _find(shown["pk"]), form, tried=True, account=shown["account"])


def _find(pk: int) -> Event:
    found: Event = get_object_or_404(EventFilter.read({"kind": "all"}).qs, pk=pk)
    return found


def _event_page(
    request: HttpRequest,
    found: Event,
    form: ResolveForm,
    *,
    tried: bool = False,
    account: str | None = None,
) -> HttpResponse:
    context = {
        "event": events.row(found),
        "release": Release.objects.filter(digest=found.release).select_related().first(),
        "built_in": BUILT_IN.get(found.rule, ""),
        "form": form,
        "tried": tried,
        "account": account,
    }
    return render(request, "reports/event.html", context)
