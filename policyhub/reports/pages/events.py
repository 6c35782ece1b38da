"""The pages that show single events."""

import re

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import RESOLVE_USERS, VIEW, requires
from policyhub.fleet.models import Group
from policyhub.policies.models import Release
from policyhub.reports import events, exports, paging, pseudonyms
from policyhub.reports.filters import OUTCOMES, EventFilter
from policyhub.reports.pages.bars import Menu, bar
from policyhub.reports.templatetags.fleet import AGENTS
from policyhub.telemetry.models import Kind

_PAGE = 50


class ResolveForm(forms.Form):
    reason = forms.CharField(max_length=500, help_text="It goes into the audit trail.")
    candidates = forms.CharField(
        label="Account names to try",
        required=False,
        max_length=100_000,
        widget=forms.Textarea({"rows": 3}),
        help_text="The server never learns account names, so it tests candidates: these, the "
        "inventory's user of this device, and its host name.",
    )


@requires(VIEW)
def event_list(request: HttpRequest) -> HttpResponseBase:
    params = EventFilter.read(request.GET)
    if request.GET.get("format") == "csv":
        return exports.events_csv(params, bom=True)
    leaf = paging.leaf(events.matching(params), request.GET.get("page"), _PAGE)
    kinds = {kind: f"{label}s" for kind, label in Kind.choices if kind != Kind.FINDING}
    outcomes = {outcome: outcome.replace("-", " ") for outcome in OUTCOMES}
    menus = [
        Menu("kind", "Findings", kinds | {Kind.SET_ASIDE: "Set aside", "all": "All events"}),
        Menu("outcome", "Any outcome", outcomes | {"monitored": "any in monitor mode"}),
        Menu("severity", "Any severity", {s: s for s in ("critical", "high", "medium", "low")}),
        Menu("agent", "Any agent", AGENTS),
        Menu("group", "Any group", {n: n for n in Group.objects.values_list("name", flat=True)}),
        Menu("days", "Any time", {"1": "Today", "7": "7 days", "30": "30 days", "90": "90 days"}),
    ]
    context = {
        "leaf": leaf,
        "events": [events.row(event) for event in leaf.rows],
        "days": params.get("days"),
    }
    return render(request, "reports/events.html", context | bar(request, params, menus, "-time"))


@requires(VIEW, write=RESOLVE_USERS)
def event(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(events.matching({"kind": "all"}), pk=pk)
    form = ResolveForm(request.POST if request.method == "POST" else None)
    context: dict[str, object] = {
        "event": events.row(found),
        "release": Release.objects.filter(digest=found.release).select_related().first(),
        "form": form,
    }
    if found.user and form.is_valid():
        candidates = re.split(r"[\n,;]", form.cleaned_data["candidates"])
        reason = form.cleaned_data["reason"]
        account = pseudonyms.resolve(
            Actor.of(request), found.device, found.user, reason, candidates
        )
        context |= {"tried": True, "account": account}
    return render(request, "reports/event.html", context)
