from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db.models import F
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.models import Mail
from policyhub.accounts.permissions import ADMINISTER, VIEW, requires
from policyhub.exports import alerts, destinations, receivers
from policyhub.exports.evidence import export
from policyhub.exports.forms import AlertSettingsForm, DestinationForm, PeriodForm
from policyhub.exports.models import Alert, Destination
from policyhub.signing import repository
from policyhub.ui import show_once
from policyhub.ui.forms import flash, refusal_into
from policyhub.ui.links import public_url
from policyhub.ui.paging import page_of

_MAILS_SHOWN = 10


@requires(VIEW)
def alert_list(request: HttpRequest) -> HttpResponse:
    context = {
        "page": page_of(
            request, Alert.objects.order_by(F("resolved").desc(nulls_first=True), "-id")
        ),
        "firing": Alert.objects.filter(resolved=None).count(),
        "preferences": alerts.preferences(),
        "addresses": alerts.addresses(),
        "can_mail": settings.EMAIL_ENABLED,
        "unsent": Mail.objects.defer("body")[:_MAILS_SHOWN],
        "unsent_count": Mail.objects.count(),
        "hooks": [
            one for one in Destination.objects.filter(enabled=True) if "alerts" in one.cursors
        ],
    }
    return render(request, "exports/alerts.html", context)


@requires(ADMINISTER)
def alert_settings(request: HttpRequest) -> HttpResponse:
    now = alerts.preferences()
    stored = {
        "coverage_below": now.coverage_below,
        "recipients": ", ".join(now.recipients),
        "changed_tools": now.changed_tools,
    }
    form = AlertSettingsForm(request, stored)
    if form.is_valid():
        with refusal_into(form):
            alerts.configure(Actor.of(request), **form.cleaned_data)
            messages.success(request, "Saved the alert settings.")
            return redirect("alerts")
    context = {
        "title": "Alert settings",
        "lead": "Every admin who has an email address is mailed.",
        "form": form,
        "submit": "Save",
        "cancel": reverse("alerts"),
    }
    return render(request, "ui/form_page.html", context)


@requires(VIEW)
def destination_list(request: HttpRequest) -> HttpResponse:
    rows = [
        (one, receivers.kinds()[one.kind].LABEL, destinations.origin(one))
        for one in Destination.objects.all()
    ]
    context = {"rows": rows, "metrics": f"{public_url(request)}/metrics"}
    return render(request, "exports/destinations.html", context)


@requires(ADMINISTER)
def destination_form(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    row = None if pk is None else get_object_or_404(Destination, pk=pk)
    shown = ("name", "kind", "url", "streams", "enabled") if row else ()
    form = DestinationForm(request, {name: getattr(row, name) for name in shown})
    if form.is_valid():
        with refusal_into(form):
            return _save_destination(request, pk, form.cleaned_data)
    context = {
        "title": row or "New integration",
        "lead": "Where OCSF records go, and which.",
        "form": form,
        "submit": "Save",
        "cancel": reverse("destinations"),
    }
    return render(request, "ui/form_page.html", context)


def _save_destination(request: HttpRequest, pk: int | None, typed: dict[str, Any]) -> HttpResponse:
    made = "" if pk or typed["secret"] else destinations.new_secret(typed["kind"])
    typed["secret"] = typed["secret"] or made
    saved = destinations.save(Actor.of(request), pk, **typed)
    if made:
        return show_once.redirect(request, "destination-secret", name=saved.name, secret=made)
    messages.success(request, f"Saved {saved}.")
    return redirect("destinations")


@requires(ADMINISTER)
@never_cache
def destination_secret(request: HttpRequest, key: str) -> HttpResponse:
    return render(request, "exports/secret.html", show_once.take(request, key))


@requires(ADMINISTER)
@require_POST
def destination_test(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Destination, pk=pk)
    with flash(request, f"{row} took the test record."):
        destinations.send_test(Actor.of(request), row)
    return redirect("destinations")


@requires(ADMINISTER)
@require_POST
def destination_delete(request: HttpRequest, pk: int) -> HttpResponse:
    row = get_object_or_404(Destination, pk=pk)
    with flash(request, f"Removed {row}."):
        destinations.delete(Actor.of(request), row)
    return redirect("destinations")


@requires(VIEW)
def evidence(request: HttpRequest) -> HttpResponseBase:
    today = timezone.now().date()
    form = PeriodForm(
        request.GET or None, initial={"since": today - timedelta(days=29), "until": today}
    )
    if form.is_valid():
        with refusal_into(form):
            return export.download(Actor.of(request), **form.cleaned_data)
    check = f"policyhub evidence verify evidence.zip --root-sha256 {repository.root_sha256()}"
    return render(request, "exports/evidence.html", {"form": form, "check": check})
