"""Records that the server writes about an integration, for that integration alone."""

import secrets

from django.utils import timezone

from policyhub.accounts.audit import Actor
from policyhub.exports.models import Destination
from policyhub.reports import ocsf

_READ, _OTHER = 2, 99


def test(destination: Destination, actor: Actor) -> ocsf.Record:
    uid = f"test-{secrets.token_hex(8)}"
    return _notice(destination, _READ, uid, "info", f"{actor} sent a test")


def left_out(destination: Destination, uid: str, status: int) -> ocsf.Record:
    """Build the record that stands in for a refused one. It holds only that record's uid."""
    message = f"The record {uid} was refused with HTTP {status}, and is left out"
    return _notice(destination, _OTHER, f"rejected-{uid}", "medium", message)


def _notice(
    destination: Destination, activity: int, uid: str, severity: str, message: str
) -> ocsf.Record:
    now, entity = timezone.now(), {"name": destination.name}
    return ocsf.record(ocsf.ENTITY_MANAGEMENT, activity, uid, now, severity, message, entity=entity)
