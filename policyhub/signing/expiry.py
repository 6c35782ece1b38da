"""Warnings of metadata that will expire."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from policyhub.signing.models import Metadata

_JOB = "The server renews it daily, so check that its background jobs run and can reach the key."
# Snapshot and timestamp never have 90 days, and are signed together: warn once they are overdue.
_WATCHED = {
    "root": (timedelta(days=90), "Renew it with `policyhub sign --renew-root`."),
    "targets": (timedelta(days=90), "Renew it with `policyhub sign`."),
    "timestamp": (timedelta(days=11), _JOB),
}


@dataclass(frozen=True)
class Expiring:
    role: str
    expires: datetime
    advice: str

    def __str__(self) -> str:
        what = "index (targets metadata)" if self.role == "targets" else f"{self.role} metadata"
        verb = "expires" if self.expires > timezone.now() else "expired"
        return (
            f"The signed {what} {verb} on {self.expires:%Y-%m-%d}. After that, devices keep "
            f"enforcing but take no new policy. {self.advice}"
        )


def warnings() -> list[Expiring]:
    expiries = dict(Metadata.objects.order_by("version").values_list("role", "expires"))
    return [
        Expiring(role, expiries[role], advice)
        for role, (notice, advice) in _WATCHED.items()
        if role in expiries and expiries[role] - timezone.now() <= notice
    ]
