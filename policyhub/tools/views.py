from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import AUTHOR, VIEW, requires
from policyhub.authoring import yaml_writer
from policyhub.errors import Refused
from policyhub.fleet.models import Device
from policyhub.fleet.templatetags.fleet import AGENTS
from policyhub.policies import delivery
from policyhub.tools import approvals, block_rules, blocking, calls, downloads, listing, visibility
from policyhub.tools.filters import STATUSES, ToolFilter
from policyhub.tools.forms import NEW_SET, ApprovalForm, BlockForm
from policyhub.tools.models import KINDS, DeviceTool
from policyhub.ui import spreadsheet
from policyhub.ui.filter_bar import Menu, filter_bar
from policyhub.ui.forms import flash, refusal_into
from policyhub.ui.paging import page_of

_DEVICES_SHOWN = 10
_RELATED_SHOWN = 20


@requires(VIEW)
def tools(request: HttpRequest) -> HttpResponseBase:
    chosen = ToolFilter.read(request.GET)
    if request.GET.get("format") == "csv":
        rows = downloads.details(chosen)
        return spreadsheet.csv_response("tools.csv", downloads.DETAILS, rows, bom=True)
    page = page_of(request, chosen.qs)
    menus = [
        Menu("kind", "Any kind", KINDS),
        Menu("agent", "Any agent", AGENTS),
        Menu("status", "Any status", STATUSES),
    ]
    present = listing.known().filter(devices__gt=0)
    context = {
        "page": page,
        "tools": listing.rows(page),
        "totals": present.aggregate(
            all=Count("pk"),
            unreviewed=Count("pk", filter=Q(is_approved=False)),
            changed=Count("pk", filter=Q(is_changed=True)),
        ),
        "seen": visibility.of_fleet(),
        "simulated": Device.objects.counted().filter(simulated=True).exists(),
        "is_unsigned": "collect_tools" in delivery.unsigned_settings(),
        "days": calls.DAYS,
    }
    return render(request, "tools/tools.html", context | filter_bar(request, chosen, menus, ""))


@requires(VIEW)
def tool(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(listing.counted(), pk=pk)
    alike = Q(name=found.name) | (Q(identity=found.identity) if found.identity else Q())
    related = listing.known().filter(alike, kind=found.kind, devices__gt=0).exclude(pk=pk)
    row, *others = listing.rows([found, *related.order_by("-devices", "id")[:_RELATED_SHOWN]])
    entries = DeviceTool.objects.filter(tool=found).select_related("device")
    context = {
        "tool": row,
        "related": others,
        "more_related": related.count() - len(others),
        "entries": entries.defer("device__report_json").order_by("-device")[:_DEVICES_SHOWN],
        "form": ApprovalForm(),
        "days": calls.DAYS,
    }
    return render(request, "tools/tool.html", context)


@requires(approvals.APPROVERS)
@require_POST
def approve(request: HttpRequest, pk: int) -> HttpResponse:
    form = ApprovalForm(request.POST)
    with flash(request, "Approved. A change of its identity or digest will need a new approval."):
        if not form.is_valid():
            raise Refused(f"Nothing was approved. The note: {form.errors['note'][0]}")
        approvals.approve(Actor.of(request), pk, form.cleaned_data["note"])
    return _back(request)


@requires(approvals.APPROVERS)
@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    with flash(request, "The approval is withdrawn."):
        approvals.withdraw(Actor.of(request), pk)
    return _back(request)


def _back(request: HttpRequest) -> HttpResponse:
    """Lead to the page that the button was on, with its filters."""
    page = request.POST.get("back", "")
    is_ours = page.startswith(reverse("tools")) and url_has_allowed_host_and_scheme(page, None)
    return redirect(page if is_ours and delivery.current().collects_tools else "tools")


@requires(AUTHOR)
def block(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(listing.counted(), pk=pk, kind="mcp")
    form = BlockForm(request.POST if request.method == "POST" else None, found)
    if form.is_valid():
        with refusal_into(form):
            given = form.cleaned_data
            is_new = given["set"] == NEW_SET
            name = given["name" if is_new else "set"]
            made = blocking.draft(Actor.of(request), found, name, given["by"], is_new=is_new)
            added = " and ".join(made.rules)
            messages.success(request, f"Drafted {added}. Nothing is blocked until it is published.")
            return redirect("editor", made.set)
    servers = listing.known().filter(kind="mcp", devices__gt=0)
    others = servers.filter(Q(name=found.name) | Q(identity=found.identity, identity__gt=""))
    others = others.exclude(name=found.name, identity=found.identity).values("name", "identity")
    ways = block_rules.possible(found)
    rules = [block_rules.rule(found, way) for way in ways]
    context = {
        "tool": found,
        "form": form,
        "others": others.distinct().order_by("name", "identity")[:_RELATED_SHOWN],
        "rules": [yaml_writer.document(rule) for rule in rules],
    }
    return render(request, "tools/block.html", context)
