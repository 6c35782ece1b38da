"""A made-up fleet, so that a newcomer sees the views filled. Every part of it says so."""

from datetime import timedelta
from random import Random

from django.db import transaction
from django.utils import timezone

from policyhub.accounts.audit import Actor
from policyhub.demo.simulation import activity, machines, tools
from policyhub.fleet.models import Device
from policyhub.groups import membership
from policyhub.policies import delivery, exemptions

_EXEMPT_TEAM = "data"


@transaction.atomic
def load(count: int = 400) -> None:
    """Add about `count` machines under the policy that is live, unless that was done before."""
    if Device.objects.filter(simulated=True).exists():
        return
    _add_exemption()
    random, now = Random(count), timezone.now()
    devices = machines.add(range(1, count + 1), random, now)
    activity.add_events(devices, random, now)
    if delivery.current().collects_tools:
        tools.add(devices, random, now)
    activity.add_past_censuses(random)


def _add_exemption() -> None:
    """Exempt one of the simulated teams from a rule, so that there are uses to show."""
    if rules := exemptions.live_ids():
        membership.ensure([_EXEMPT_TEAM])
        until = timezone.now() + timedelta(days=14)
        terms = exemptions.Terms(rules[0], "Simulated: a migration", until, group=_EXEMPT_TEAM)
        exemptions.propose(Actor.system("demo"), terms)
