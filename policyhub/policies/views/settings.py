from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.models import User
from policyhub.accounts.permissions import ADMINISTER, APPROVE, VIEW, requires
from policyhub.policies import changes, delivery, settings
from policyhub.policies.forms import SettingsForm
from policyhub.policies.models import Change
from policyhub.policies.views.outcomes import redirect_after
from policyhub.ui.forms import refusal_into


@requires(VIEW, write=ADMINISTER)
def page(request: HttpRequest) -> HttpResponse:
    approved = settings.approved()
    form = SettingsForm(request, {**approved, "extra_events": ", ".join(approved["extra_events"])})
    if form.is_valid():
        with refusal_into(form):
            values = dict(form.cleaned_data)
            note = values.pop("note")
            change = settings.propose(Actor.of(request), values, note)
            return redirect_after(request, change, "Saved.", request.path)
    context = {
        "form": form,
        "approvals": changes.approvals_on(),
        "approvers": User.objects.holding(APPROVE),
        "waiting": changes.waiting().filter(kind__in=[Change.Kind.SETTINGS, Change.Kind.APPROVALS]),
        "unsigned": delivery.unsigned_settings(),
        "counts": delivery.of_settings(),
    }
    return render(request, "policies/settings.html", context)


@requires(ADMINISTER)
@require_POST
def approvals(request: HttpRequest) -> HttpResponse:
    change = settings.require_approvals(Actor.of(request), request.POST.get("approvals") != "off")
    return redirect_after(request, change, "Approvals are on.", reverse("settings"))
