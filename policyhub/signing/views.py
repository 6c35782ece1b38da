from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from policyhub.accounts.audit import Actor
from policyhub.accounts.permissions import ADMINISTER, VIEW, requires
from policyhub.signing import rotation, signatures, status
from policyhub.signing.models import KeyChange
from policyhub.ui.forms import flash
from policyhub.ui.paging import page_of


@requires(VIEW)
def keys(request: HttpRequest) -> HttpResponse:
    context = {
        "status": status.current(),
        "wanted": signatures.wanted(),
        "page": page_of(request, KeyChange.objects.all(), size=20),
    }
    return render(request, "signing/keys.html", context)


@requires(ADMINISTER)
@require_POST
def rotate(request: HttpRequest) -> HttpResponse:
    with flash(request):
        if rotation.rotate(Actor.of(request), {request.POST.get("role", ""): rotation.NewKeys()}):
            messages.success(request, "Rotated. Devices follow at their next check-in.")
    return redirect("keys")


@requires(ADMINISTER)
@require_POST
def cancel(request: HttpRequest) -> HttpResponse:
    with flash(request, "Cancelled. The keys stay as they were."):
        rotation.cancel(Actor.of(request))
    return redirect("keys")
