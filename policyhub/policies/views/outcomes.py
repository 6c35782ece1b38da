from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from policyhub.policies import delivery
from policyhub.policies.models import Change


def show_outcome(request: HttpRequest, change: Change | None, done: str) -> None:
    """Say what became of a change. `done` is said only once that is so."""
    if change is None:
        messages.info(request, "Nothing changed: that is how it is already.")
    elif change.state == Change.State.REVIEW:
        messages.success(request, "Sent for review. Nothing changes until someone else approves.")
    elif change.state == Change.State.SIGNING:
        # A set's pages say for themselves what devices get meanwhile.
        text = "Saved, for the key holder to sign." if change.policy_set else delivery.UNSIGNED
        messages.warning(request, text)
    else:
        messages.success(request, f"{done} {delivery.current().summary_of(change)}".strip())


def redirect_after(
    request: HttpRequest, change: Change | None, done: str, where: str
) -> HttpResponse:
    """`show_outcome`, and go to the change's page if it still needs an approver."""
    show_outcome(request, change, done)
    return redirect(change if change and change.state == Change.State.REVIEW else where)
