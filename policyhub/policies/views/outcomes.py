from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from policyhub.policies.models import Change

NEXT_CHECK_IN = "Devices follow at their next check-in."


def after(request: HttpRequest, change: Change | None, done: str, where: str) -> HttpResponse:
    """Say what became of a change, and go to its page if it still needs someone."""
    if change is None:
        messages.info(request, "Nothing changed: that is how it is already.")
    elif change.state == Change.State.REVIEW:
        messages.success(request, "Sent for review. Nothing changes until someone else approves.")
        return redirect(change)
    elif change.state == Change.State.SIGNING:
        messages.info(request, "Devices get this once the key holder has run `policyhub sign`.")
    else:
        messages.success(request, done)
    return redirect(where)
