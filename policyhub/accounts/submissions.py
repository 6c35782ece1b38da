"""Handling a form that is sent twice or from a stale page, before its view sees it.

Each form carries a ticket, which says whose page it was on and how far the audit trail had come
when the page was made. `audit.record` refuses a change to anything that has changed since. The
ticket is also new on every page, which tells a second click from a new submission.
"""

import hashlib
import time
from collections.abc import Callable
from datetime import timedelta

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from policyhub.accounts import audit
from policyhub.accounts.models import Submission
from policyhub.errors import Conflict, Forbidden
from policyhub.ui import tickets

_REMEMBERED = timedelta(days=7)
_WAIT_SECONDS = 30


def handle(request: HttpRequest, view: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """Run a page's view for a signed-in person."""
    # Read before the view reads anything, so that the page cannot be older than its ticket.
    tickets.prepare(request, audit.head()[0])
    ticket = tickets.sent(request)
    if ticket is None or "HX-Request" in request.headers:
        return view()
    if ticket.person != request.user.pk:
        raise Forbidden("This form was opened by another account. Sign in as that one.")
    tickets.act_on(request, ticket)
    digest = _digest(request)
    if location := _claim(digest):
        messages.info(request, "That form had been sent already, so nothing was done twice.")
        return redirect(location)
    try:
        response = view()
        location = response.get("Location", "")
        return response
    finally:
        # A form that did not lead on was refused, and may be sent again.
        own = Submission.objects.filter(pk=digest)
        if location:
            own.update(location=location)
        else:
            own.delete()


def forget_old() -> None:
    Submission.objects.filter(time__lt=timezone.now() - _REMEMBERED).delete()


def _digest(request: HttpRequest) -> str:
    fields = sorted(item for item in request.POST.lists() if item[0] != tickets.CSRF_FIELD)
    files = []
    for name, uploads in request.FILES.lists():
        for upload in uploads:
            content = hashlib.sha256()
            for chunk in upload.chunks():
                content.update(chunk)
            upload.seek(0)
            files.append((name, content.hexdigest()))
    content_text = ascii((request.get_full_path(), fields, files))
    return salted_hmac(__name__, content_text, algorithm="sha256").hexdigest()


def _claim(digest: str) -> str:
    """Mark the form as sent. Returns where its first submission led, or "" if this is the first."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        first, is_ours = Submission.objects.get_or_create(pk=digest)
        if is_ours or first.location:
            return first.location
        time.sleep(0.1)
    raise Conflict(
        "This form was sent before, and the server has not finished with it. Look at what came of "
        "it, and open the form anew if nothing did."
    )
