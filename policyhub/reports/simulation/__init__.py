"""A made-up fleet, so that a newcomer sees the views filled. Every part of it says so."""

from random import Random

from django.db import transaction
from django.utils import timezone

from policyhub.fleet.models import Device
from policyhub.reports.simulation import activity, machines


@transaction.atomic
def load(count: int = 400) -> None:
    """Add about `count` machines under the policy that is live, unless that was done before."""
    if Device.objects.filter(simulated=True).exists():
        return
    random, now = Random(count), timezone.now()
    devices = machines.add(range(1, count + 1), random, now)
    activity.add_events(devices, random, now)
    activity.add_past_censuses(random)
