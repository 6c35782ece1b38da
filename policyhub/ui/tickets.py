"""The ticket in every form that changes something: who opened the form, and when.

`accounts.submissions` uses it to act on a form only once, and to refuse one that is out of date.
"""

import secrets
from dataclasses import dataclass, field
from typing import NamedTuple

from django.core import signing
from django.http import HttpRequest
from django.middleware.csrf import get_token
from django.utils.html import format_html

FIELD, CSRF_FIELD = "ticket", "csrfmiddlewaretoken"


@dataclass
class FormVersion:
    """What a form was opened on: everything up to one entry of the audit trail."""

    entry: int
    own: set[int] = field(default_factory=set)  # the entries that sending this form has added


class Ticket(NamedTuple):
    person: int
    version: int  # the newest entry of the audit trail when the page was made
    nonce: str


def prepare(request: HttpRequest, version: int) -> None:
    """Make the ticket for the forms on this request's page."""
    vars(request)["ticket"] = Ticket(request.user.pk or 0, version, secrets.token_urlsafe(12))


def act_on(request: HttpRequest, ticket: Ticket) -> None:
    """Have this request's changes refused where they meet one that is newer than the ticket."""
    vars(request)["form_version"] = FormVersion(ticket.version)


def renew(request: HttpRequest) -> None:
    """Treat the form as opened just now. It must itself have allowed for all earlier changes."""
    act_on(request, vars(request)["ticket"])


def fields(request: HttpRequest) -> str:
    html = '<input type="hidden" name="{}" value="{}"><input type="hidden" name="{}" value="{}">'
    ticket = signing.dumps(vars(request)["ticket"], salt=__name__)
    return format_html(html, CSRF_FIELD, get_token(request), FIELD, ticket)


def sent(request: HttpRequest) -> Ticket | None:
    """The ticket of the form that this request sends, if this server made it."""
    try:
        return Ticket(*signing.loads(request.POST.get(FIELD, ""), salt=__name__))
    except signing.BadSignature:
        return None
