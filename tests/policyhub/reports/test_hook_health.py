"""The pages of totals stay small, whatever names and bounds a device makes up."""

import pytest
from django.utils import timezone

from agentclient.ledger.reader import LATENCY_BUCKETS
from agentclient.policy.messages import Counts, HookFailure, Signal
from policyhub.reports import findings, supervision
from policyhub.telemetry.models import Measure, Tally
from tests.support.speaker import Speaker

pytestmark = pytest.mark.django_db


def counts(agent, latency, errors=0):
    day = timezone.now().date().isoformat()
    return Counts(time=1, day=day, agent=agent, latency=latency, errors=errors)


def made_up(number):
    name = f"name-{number:04}"
    return [
        counts(name, {str(50 * number + n): 10**6 for n in range(5)}, errors=1),
        HookFailure(time=1, hook=name, release="", outcome=name),
        Signal(time=1, agent=name, signal=name, outcome="changed"),
        Signal(time=1, agent=name, signal="drift", outcome=name),
    ]


def test_a_device_cannot_add_latency_buckets():
    Speaker().send(counts("cursor", {str(1.3**n): 1 for n in range(50)}))
    stored = Tally.objects.filter(measure=Measure.LATENCY).values_list("key", flat=True)
    assert set(stored) == {*map(str, LATENCY_BUCKETS), "inf"}


def test_bounds_that_were_stored_as_sent_are_rounded_up():
    same = {"measure": Measure.LATENCY, "day": timezone.now().date(), "agent": "cursor", "count": 1}
    Tally.objects.bulk_create(Tally(key=key, **same) for key in ("1e+06", "11", "25", "0.5"))
    [latency] = findings.latencies(1)
    assert list(latency.buckets.items()) == [("10", 1), ("25", 2), ("inf", 1)]


@pytest.mark.parametrize("path", ["/findings/health/", "/findings/supervision/"])
def test_a_page_does_not_grow_with_one_devices_reports(console, path):
    device, auditor = Speaker(), console("auditor")
    device.send(*(event for n in range(120) for event in made_up(n)))
    before = len(auditor.get(path).content)
    device.send(*(event for n in range(120, 360) for event in made_up(n)))
    assert len(auditor.get(path).content) < 1.02 * before


def test_the_rest_are_counted_together_and_displace_no_built_in_agent():
    Speaker().send(counts("gemini", {"10": 1}), *(one for n in range(30) for one in made_up(n)))
    first, *_, last = findings.latencies(1)
    assert (first.agent, first.calls) == ("gemini", 1)
    assert (last.agent, last.calls, last.errors) == (findings.OTHERS, 10 * 5 * 10**6, 10)
    effect = supervision.effect(1)
    assert effect.by_signal[-1] == supervision.NudgeCounts(findings.OTHERS, 10, 10, 0)
    assert effect.overall.changed == sum(effect.drift.values()) == 30
