from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.models import User
from policyhub.accounts.permissions import ADMINISTER, APPROVE, VIEW, requires
from policyhub.policies import changes, index, settings
from policyhub.policies.forms import SettingsForm
from policyhub.policies.views.outcomes import NEXT_CHECK_IN, after
from policyhub.ui.forms import refusal_into


@requires(VIEW, write=ADMINISTER)
def page(request: HttpRequest) -> HttpResponse:
    live = index.settings()
    initial = {**live, "extra_events": ", ".join(live["extra_events"])}
    form = SettingsForm(request.POST or None, initial=initial)
    if form.is_valid():
        with refusal_into(form):
            values = dict(form.cleaned_data)
            note = values.pop("note")
            change = settings.propose(Actor.of(request), values, note)
            return after(request, change, f"Saved. {NEXT_CHECK_IN}", request.path)
    context = {
        "form": form,
        "approvals": changes.approvals_on(),
        "approvers": User.objects.holding(APPROVE),
        "waiting": changes.waiting().filter(subject__in=["settings", "approvals"]),
    }
    return render(request, "policies/settings.html", context)


@requires(ADMINISTER)
@require_POST
def approvals(request: HttpRequest) -> HttpResponse:
    change = settings.require_approvals(Actor.of(request), request.POST.get("approvals") != "off")
    return after(request, change, "Approvals are on.", reverse("settings"))
