"""One part of a draft, in its form."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import AUTHOR, VIEW, requires
from policyhub.authoring import editing, places, writing
from policyhub.authoring.problems import Path
from policyhub.editor import workbench
from policyhub.editor.forms import SECTIONS
from policyhub.editor.forms.part import PartForm, fingerprint
from policyhub.editor.views.draft import frame, is_live_check
from policyhub.errors import Refused
from policyhub.policies.models import PolicySet
from policyhub.ui.forms import refusal_into


@requires(VIEW, write=AUTHOR)
def edit(request: HttpRequest, name: str, section: str, number: int | None = None) -> HttpResponse:
    policy_set = get_object_or_404(PolicySet, name=name)
    if section not in SECTIONS:
        raise Http404
    form_class, draft = SECTIONS[section], editing.data_of(policy_set.draft)
    path = _locate(request, form_class, draft, number)
    kind = request.POST.get("kind") or request.GET.get("kind", "")
    post = request.POST.copy() if request.method == "POST" else None
    form = form_class(post, draft, path, kind)
    stale = post is not None and post.get("seen") != form.initial["seen"]
    if is_live_check(request):
        context = _checked(policy_set, form) | {"stale": stale}
        return render(request, "editor/parts/check.html", context)
    if post is not None and stale:
        post["seen"] = form.initial["seen"]  # now that they are shown it, they may replace it
    elif post is not None and _saved(request, policy_set, form):
        return redirect("editor", name)
    theirs = writing.document(form.part) if stale else None
    context = _checked(policy_set, form) | {"form": form, "conflict": stale, "theirs": theirs}
    return render(request, "editor/part.html", context | {"section": section})


def _locate(
    request: HttpRequest, form_class: type[PartForm], draft: dict[str, Any], number: int | None
) -> Path | None:
    """Someone else may have moved the entry since the form was opened. None is a new entry."""
    entries = form_class.entries(draft)
    if form_class.owns or number is None:
        return () if form_class.owns else None
    numbered = entries[number - 1 : number]
    if request.method != "POST":
        if not numbered:
            raise Http404
        return numbered[0]
    seen = request.POST.get("seen")
    same = (it for it in numbered + entries if fingerprint(form_class.part_at(draft, it)) == seen)
    return next(same, numbered[0] if numbered else None)


def _saved(request: HttpRequest, policy_set: PolicySet, form: PartForm) -> bool:
    valid, path = form.is_valid(), form.path
    with refusal_into(form):
        if "remove" in request.POST and path:
            _change(request, policy_set, lambda draft: places.drop(draft, path), "Removed")
            return True
        if valid:
            _change(request, policy_set, form.write, "Saved")
            return True
    return False


def _change(
    request: HttpRequest, policy_set: PolicySet, edit: Callable[[dict[str, Any]], object], done: str
) -> None:
    workbench.change(Actor.of(request), policy_set, policy_set.revision, edit)
    messages.success(request, f"{done} in the draft. Devices get it once it is published.")


def _checked(policy_set: PolicySet, form: PartForm) -> dict[str, Any]:
    """The check of the draft as it would be with what has been typed."""
    text, rule_id = policy_set.draft, form.part.get("id")
    if form.is_bound:
        form.is_valid()
        try:
            text, rule_id = editing.edit(text, form.write), form.cleaned_data.get("id")
        except Refused as error:
            if error.detail not in form.non_field_errors():
                form.add_error(None, error.detail)
    report = workbench.check(text, policy_set.name)
    own = [grade for grade in report.grades if grade.rule == f"{policy_set.name}/{rule_id}"]
    typos = [(form[key].label, errors) for key, errors in form.errors.items() if key in form.fields]
    return frame(policy_set, report) | {"rule_grades": own, "typos": typos}
