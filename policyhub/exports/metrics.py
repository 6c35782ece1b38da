"""The server's figures in Prometheus's text format. They come from the database, so every web
process gives the same answer.
"""

from collections.abc import Iterator, Mapping

from django.utils import timezone

from policyhub.exports.models import Alert, Destination
from policyhub.policies.models import Change, Exemption, Rollout
from policyhub.reports import coverage, findings
from policyhub.signing.models import Metadata

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


def text() -> str:
    return "".join(f"{line}\n" for line in _lines())


def _lines() -> Iterator[str]:
    fleet, today = coverage.summary(), findings.totals(1)
    yield from _by("devices", "Devices by state.", "state", fleet.states)
    yield from _by("devices_flagged", "Devices that need a look.", "flag", fleet.flags)
    yield from _one("actions_today", "Actions judged since midnight UTC.", today.actions)
    yield from _by("findings_today", "Findings since midnight UTC.", "outcome", today.outcomes)
    yield from _one("alerts_firing", "Open alerts.", Alert.objects.filter(resolved=None).count())
    halted = Rollout.objects.filter(state=Rollout.State.HALTED).count()
    yield from _one("rollouts_halted", "Halted rollouts.", halted)
    waiting = Change.objects.filter(state__in=[Change.State.REVIEW, Change.State.SIGNING]).count()
    yield from _one("changes_waiting", "Changes that await approval or a signature.", waiting)
    in_force = Exemption.objects.in_force().count()
    yield from _one("exemptions_active", "Exemptions in force.", in_force)
    expiries = Metadata.objects.order_by("version").values_list("role", "expires")
    left = {role: int((expires - timezone.now()).total_seconds()) for role, expires in expiries}
    yield from _by("metadata_valid_seconds", "Time until signed metadata expires.", "role", left)
    failures = dict(Destination.objects.values_list("name", "failures"))
    yield from _by("integration_failures", "Failed deliveries in a row.", "integration", failures)


def _head(name: str, meaning: str) -> tuple[str, str]:
    return f"# HELP policyhub_{name} {meaning}", f"# TYPE policyhub_{name} gauge"


def _one(name: str, meaning: str, value: int) -> Iterator[str]:
    yield from _head(name, meaning)
    yield f"policyhub_{name} {value}"


def _by(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Iterator[str]:
    yield from _head(name, meaning)
    for key, value in values.items():
        yield f'policyhub_{name}{{{label}="{key.translate(_ESCAPES)}"}} {value}'
