"""Recording whether a send to a destination worked. Its state follows from that alone."""

from datetime import timedelta

from django.db.models import F, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils import timezone

from policyhub.exports.models import Destination
from policyhub.exports.posting import Undelivered

_NO_FAILURE = {"failures": 0, "failing_since": None, "retry_at": None, "error": ""}


def unchanged(destination: Destination) -> QuerySet[Destination]:
    """Its row, unless an admin has since changed where or how it is sent to."""
    same = {name: getattr(destination, name) for name in ("pk", "kind", "url", "secret")}
    return Destination.objects.filter(**same)


def record_success(destination: Destination) -> None:
    unchanged(destination).update(last_sent=timezone.now(), **_NO_FAILURE)


def record_failure(destination: Destination, failure: Undelivered, *, wait: int = 0) -> None:
    """Count a failure, and have the forwarding job wait `wait` seconds before it tries again."""
    now = timezone.now()
    unchanged(destination).update(
        failures=F("failures") + 1,
        failing_since=Coalesce("failing_since", Value(now)),
        retry_at=now + timedelta(seconds=wait) if wait else F("retry_at"),
        error=str(failure),
    )


def reset(destination: Destination) -> None:
    """Set its state to untried, without saving it."""
    vars(destination).update(_NO_FAILURE, last_sent=None)
