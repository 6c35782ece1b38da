from django.conf import settings

from policyhub.fleet import twins
from policyhub.fleet.models import COUNTED, Device, Period
from policyhub.jobs import periodic
from policyhub.policies.models import Request
from policyhub.reports import coverage, reviewing
from policyhub.reports.models import Census
from policyhub.telemetry import retention


@periodic(min(settings.CHECK_IN_SECONDS, 15))
def review_devices() -> None:
    reviewing.sweep()


@periodic(coverage.CENSUS_SECONDS)
def take_census() -> None:
    twins.settle()
    coverage.take_census()


@periodic(3600)
def apply_retention() -> None:
    old_requests = Request.objects.filter(created__lt=retention.cutoff(settings.RETENTION_DAYS))
    retention.blank(old_requests.exclude(command=""), "command")
    retention.purge_events()
    oldest = retention.cutoff(settings.HISTORY_DAYS)
    retention.erase(Period.objects.filter(end__lt=oldest))
    retention.erase(Census.objects.filter(day__lt=oldest.date()))
    gone = Device.objects.exclude(standing__in=COUNTED).filter(heartbeat__time__lt=oldest)
    # An exemption is part of the policy's history, and keeps the name of its device.
    retention.erase(gone.filter(exemptions=None))
