from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import AUTHOR, OPERATE, VIEW, requires
from policyhub.errors import Refused
from policyhub.policies import (
    bundles,
    changes,
    diffs,
    drafts,
    overview,
    publishing,
    reach,
    rollouts,
)
from policyhub.policies.forms import BundleForm, PublishForm, RevisionForm, RollbackForm
from policyhub.policies.models import PolicySet
from policyhub.policies.views.outcomes import NEXT_CHECK_IN, after
from policyhub.ui.forms import flash, refusal_into
from policyhub.ui.tables import page_of


@requires(VIEW)
def sets(request: HttpRequest) -> HttpResponse:
    rows = overview.sets().filter(name__icontains=request.GET.get("q", "").strip())
    context = {"page": page_of(request, rows, size=100), "approvals": changes.approvals_on()}
    return render(request, "policies/sets.html", context)


@requires(VIEW)
def detail(request: HttpRequest, name: str) -> HttpResponse:
    policy_set = get_object_or_404(PolicySet, name=name)
    stable = policy_set.stable
    context = {
        "set": policy_set,
        "rollout": policy_set.rollout,
        "newest": policy_set.newest,
        "reach": reach.of(stable.document) if stable else None,
        "in_review": changes.waiting().filter(policy_set=policy_set).first(),
        "fallback": rollouts.fallback(policy_set),
        "earlier": rollouts.earlier_releases(policy_set),
        "page": page_of(request, policy_set.releases.defer("source", "text"), size=20),
    }
    return render(request, "policies/set.html", context)


@requires(VIEW)
def release(request: HttpRequest, name: str, number: int) -> HttpResponse:
    policy_set = get_object_or_404(PolicySet, name=name)
    shown = get_object_or_404(policy_set.releases, number=number)
    previous = policy_set.releases.filter(number__lt=number).first()
    context = {
        "set": policy_set,
        "release": shown,
        "previous": previous,
        "parts": publishing.differences(previous, shown.source, shown.document),
        "source": "\n".join(map(diffs.visible, shown.source.split("\n"))),
    }
    return render(request, "policies/release.html", context)


@requires(VIEW, write=AUTHOR)
def publish(request: HttpRequest, name: str) -> HttpResponse:
    policy_set = get_object_or_404(PolicySet, name=name)
    form = PublishForm(
        request.POST or None, initial={"revision": policy_set.revision, "percent": 10}
    )
    if form.is_valid():
        with refusal_into(form):
            revision, note = form.cleaned_data["revision"], form.cleaned_data["note"]
            outcome = publishing.publish_draft(
                Actor.of(request), policy_set, revision, form.stage(), note
            )
            where = (policy_set.rollout or policy_set).get_absolute_url()
            done = f"Published {outcome.release}. {NEXT_CHECK_IN}"
            return after(request, outcome.change, done, where)
    context = {"set": policy_set, "form": form, "approvals": changes.approvals_on()}
    return render(request, "policies/publish.html", context | _preview(policy_set))


def _preview(policy_set: PolicySet) -> dict[str, Any]:
    try:
        checked = publishing.check_draft(policy_set)
    except Refused as error:
        return {"refusal": error.detail.splitlines()}
    newest = policy_set.newest
    return {
        "checked": checked,
        "newest": newest,
        "unchanged": checked.matches(newest),
        "overtaken": newest and policy_set.has_edits and policy_set.base != newest,
        "parts": publishing.differences(policy_set.stable, checked.source, checked.release),
    }


@requires(AUTHOR)
@require_POST
def roll_back(request: HttpRequest, name: str) -> HttpResponse:
    policy_set = get_object_or_404(PolicySet, name=name)
    form = RollbackForm(request.POST)
    if form.is_valid():
        with flash(request):
            to, undo = form.cleaned_data["to"], form.cleaned_data["undo"]
            change = rollouts.roll_back(Actor.of(request), policy_set, to, undo=undo)
            now = f"to {change.release}" if change.release else f"{policy_set}"
            done = f"Rolled back {now}. {NEXT_CHECK_IN}"
            return after(request, change, done, policy_set.get_absolute_url())
    return redirect(policy_set)


@requires(AUTHOR)
@require_POST
def retire(request: HttpRequest, name: str) -> HttpResponse:
    policy_set = get_object_or_404(PolicySet, name=name)
    with flash(request):
        change = rollouts.retire(Actor.of(request), policy_set)
        done = f"Retired {policy_set}. {NEXT_CHECK_IN}"
        return after(request, change, done, policy_set.get_absolute_url())
    return redirect(policy_set)


@requires(AUTHOR)
@require_POST
def discard(request: HttpRequest, name: str) -> HttpResponse:
    policy_set, form = get_object_or_404(PolicySet, name=name), RevisionForm(request.POST)
    if form.is_valid():
        with flash(request, "The draft is the newest release again."):
            drafts.discard(Actor.of(request), policy_set, form.cleaned_data["revision"])
    return redirect(policy_set)


@requires(AUTHOR)
@require_POST
def delete(request: HttpRequest, name: str) -> HttpResponse:
    with flash(request, f"Deleted {name}."):
        drafts.delete(Actor.of(request), get_object_or_404(PolicySet, name=name))
    return redirect("sets")


@requires(OPERATE)
def bundle(request: HttpRequest) -> HttpResponse:
    form = BundleForm(request.POST or None)
    if form.is_valid():
        with refusal_into(form):
            content = bundles.export(Actor.of(request), **form.cleaned_data)
            disposition = content_disposition_header(True, "policy-bundle.json")
            headers = {"Content-Type": "application/json", "Content-Disposition": disposition}
            return HttpResponse(content, headers=headers)
    context = {
        "title": "Offline bundle",
        "lead": "The signed policy as one file, for a machine with no network. "
        "Apply it there with `policyhub-agent sync --bundle FILE`.",
        "form": form,
        "submit": "Download",
        "cancel": reverse("sets"),
    }
    return render(request, "ui/form_page.html", context)
