from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import ADMINISTER, APPROVE, VIEW, requires
from policyhub.devices.filters import HookFilter
from policyhub.devices.forms import ApprovalForm
from policyhub.errors import Refused
from policyhub.fleet import foreign_hooks
from policyhub.fleet.models import Device, HookApproval
from policyhub.ui import spreadsheet
from policyhub.ui.filter_bar import Menu, filter_bar
from policyhub.ui.forms import flash
from policyhub.ui.paging import page_of

_COLUMNS = ("program", "digest", "devices", "flagged", "voiding")


@requires(VIEW)
def hooks(request: HttpRequest) -> HttpResponseBase:
    chosen = HookFilter.read(request.GET)
    grouped = foreign_hooks.grouped(**chosen.params)
    if request.GET.get("format") == "csv":
        approvers = dict(HookApproval.objects.values_list("digest", "approved_by"))
        rows = (
            [*(row[name] for name in _COLUMNS), approvers.get(row["digest"], "")]
            for row in grouped.iterator()
        )
        return spreadsheet.csv_response("hooks.csv", [*_COLUMNS, "approved_by"], rows, bom=True)
    page = page_of(request, grouped)
    context = {
        "page": page,
        "hooks": foreign_hooks.with_details(list(page)),
        "cut": Device.objects.counted().filter(hooks_cut=True).count(),
    }
    menus = [Menu("status", "Any status", foreign_hooks.STATUSES)]
    return render(request, "devices/hooks.html", context | filter_bar(request, chosen, menus, ""))


@requires((APPROVE, ADMINISTER))
@require_POST
def approve(request: HttpRequest) -> HttpResponse:
    form = ApprovalForm(request.POST)
    with flash(request, "Approved. A change to its command line will need a new approval."):
        if not form.is_valid():
            raise Refused("Choose a hook to approve.")
        foreign_hooks.approve(Actor.of(request), **form.cleaned_data)
    return redirect("foreign-hooks")


@requires((APPROVE, ADMINISTER))
@require_POST
def withdraw(request: HttpRequest, pk: int) -> HttpResponse:
    with flash(request, "The approval is withdrawn."):
        foreign_hooks.withdraw(Actor.of(request), get_object_or_404(HookApproval, pk=pk))
    return redirect("foreign-hooks")
