from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import OPERATE, VIEW, requires
from policyhub.fleet.models import Group
from policyhub.groups import editing, members
from policyhub.groups.filters import GroupFilter
from policyhub.groups.forms import DescriptionForm, GroupForm, MembersForm
from policyhub.policies import delivery
from policyhub.policies.models import Change
from policyhub.ui.filter_bar import filter_bar
from policyhub.ui.forms import flash, refusal_into
from policyhub.ui.paging import page_of


def announce_move(request: HttpRequest, change: Change | None) -> None:
    """Tell the person whether their change of groups is saved, or waits for a review."""
    if change is not None and change.state == Change.State.REVIEW:
        messages.warning(request, "This loosens a device's policy, so it waits under Reviews.")
    else:
        messages.success(request, f"Saved. {delivery.OFFERED}")


@requires(VIEW)
def group_list(request: HttpRequest) -> HttpResponse:
    chosen = GroupFilter.read(request.GET)
    page = page_of(request, chosen.qs)
    context = {"page": page}
    return render(request, "groups/groups.html", context | filter_bar(request, chosen, [], "name"))


@requires(OPERATE)
def new_group(request: HttpRequest) -> HttpResponse:
    form = GroupForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusal_into(form):
            return redirect("group", editing.create(Actor.of(request), **form.cleaned_data).pk)
    context = {
        "title": "New group",
        "lead": "",
        "form": form,
        "submit": "Create",
        "cancel": reverse("groups"),
    }
    return render(request, "ui/form_page.html", context)


@requires(VIEW, write=OPERATE)
def group(request: HttpRequest, pk: int) -> HttpResponse:
    found, actor = get_object_or_404(Group, pk=pk), Actor.of(request)
    action = request.POST.get("action")
    moving = MembersForm(request.POST if action in ("add", "remove") else None)
    about = DescriptionForm(request, {"description": found.description}, sent=action == "describe")
    if moving.is_valid():
        with refusal_into(moving):
            add, remove = ([found.name], []) if action == "add" else ([], [found.name])
            ids = members.ids_by_name_or_serial(moving.cleaned_data["devices"])
            announce_move(request, members.move(actor, ids, add, remove))
            return redirect("group", pk)
    if about.is_valid():
        with flash(request, "Saved."):
            editing.describe(actor, found, **about.cleaned_data)
        return redirect("group", pk)
    context = {
        "group": found,
        "sets": _sets_naming(found.name),
        "moving": moving,
        "about": about,
    }
    return render(request, "groups/group.html", context)


@requires(OPERATE)
@require_POST
def delete_group(request: HttpRequest, pk: int) -> HttpResponse:
    found = get_object_or_404(Group, pk=pk)
    with flash(request, f"Deleted {found}."):
        editing.delete(Actor.of(request), found)
        return redirect("groups")
    return redirect("group", pk)


def _sets_naming(name: str) -> list[tuple[str, bool]]:
    """Each live set that names the group, and whether it does so to leave it out."""
    return [
        (set_name, name in devices["except_groups"])
        for set_name, live in sorted(delivery.current().index["sets"].items())
        if (pointer := live["candidate"] or live["stable"])
        and name in (devices := pointer["devices"])["groups"] + devices["except_groups"]
    ]
