import copy
import gzip
import time
import tracemalloc
from datetime import date

import msgspec
import pytest
from django.db.models import Sum
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentclient.policy.messages import Batch, Counts, Gap, HookFailure, Tamper
from policyhub.telemetry.models import Event, Tally
from tests.support.speaker import Speaker, finding

pytestmark = pytest.mark.django_db


def kinds():
    return list(Event.objects.order_by("id").values_list("kind", flat=True))


def total(measure):
    return Tally.objects.filter(measure=measure).aggregate(n=Sum("count"))["n"]


def counts(**fields):
    return Counts(**{"time": 1, "day": date.today().isoformat(), "agent": "cursor"} | fields)


def test_a_batch_that_arrives_twice_is_stored_and_counted_once():
    speaker = Speaker()
    links = speaker.chain(
        counts(actions=40, latency={"10": 39, "inf": 1}),
        finding(),
        HookFailure(time=1, hook="base/fmt", release="", outcome="exit 1"),
        Tamper(time=1, agent="cursor", layer="system", change="deleted"),
        Gap(time=1, dropped=7, cause="spool-quota"),
    )
    first, second = speaker.upload(links), speaker.upload(links)
    assert (first.name, first.stored, second.stored, second.set_aside) == ("batch", 5, 0, 0)
    assert kinds() == ["finding", "hook-failure", "tamper", "gap"]
    assert (total("actions"), total("latency"), total("rule")) == (40, 40, 1)


@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.integers(0, 11), st.integers(1, 5)), max_size=6))
def test_each_event_is_stored_once_whatever_the_order_and_overlap_of_batches(cuts):
    speaker = Speaker()
    links = speaker.chain(*(finding(reference=str(n)) for n in range(12)))
    for start, length in cuts:
        speaker.upload(links[start : start + length])
    speaker.upload(links)
    stored = speaker.record.events.exclude(kind="gap").values_list("reference", flat=True)
    assert sorted(stored) == sorted(map(str, range(12)))


@pytest.mark.parametrize(
    "bad",
    [
        "not json",
        '{"kind": "from-a-newer-client", "time": 1}',
        '{"kind": "finding", "time": "noon"}',
        '{"kind": "gap", "time": 1, "dropped": 99999999999999999999, "cause": "x"}',
        '{"kind": "counts", "time": 1, "day": "someday", "agent": "cursor"}',
        '{"kind": "gap", "time": 1, "dropped": 1, "cause": "\\ud800"}',
        '{"kind": "gap", "x": ' + "[" * 30_000,
        " " * 70_000,
    ],
    ids=lambda body: body[:40],
)
def test_one_bad_event_is_set_aside_and_the_chain_goes_on(bad):
    speaker = Speaker()
    receipt = speaker.send(finding(), bad, finding())
    assert (receipt.stored, receipt.set_aside) == (2, 1)
    assert speaker.send(finding()).stored == 1
    assert kinds() == ["finding", "set-aside", "finding", "finding"]


def test_a_hole_is_a_gap_and_not_a_break():
    speaker = Speaker()
    speaker.upload(speaker.chain(finding(), finding(), finding())[::2])
    assert kinds() == ["finding", "finding", "gap"]
    assert speaker.record.chains.get().broken is None


def test_a_rewritten_history_breaks_the_chain_and_the_first_word_stands():
    speaker = Speaker()
    rewriter = copy.copy(speaker)
    speaker.send(finding(rule="base/first"))
    links = rewriter.chain(finding(rule="base/rewritten"), finding(rule="base/next"))
    for _ in range(2):
        rewriter.upload(links)
    rules = Event.objects.filter(kind="finding").order_by("id").values_list("rule", flat=True)
    assert list(rules) == ["base/first", "base/next"]
    assert kinds().count("chain-break") == 1
    assert speaker.record.chains.get().broken


def test_an_altered_event_breaks_the_chain_and_jams_nothing():
    speaker = Speaker()
    links = speaker.chain(finding(), finding(), finding())
    links[1].body = links[1].body.replace("deny", "record")
    assert speaker.upload(links).set_aside == 1
    assert kinds() == ["finding", "finding", "set-aside", "chain-break"]


def test_a_clones_ledger_starts_with_no_gap():
    original = Speaker().sync()
    original.send(finding())
    clone = copy.copy(original)
    original.check_in()
    clone.check_in()
    clone.send(finding())
    assert kinds() == ["finding", "finding"]


def test_a_subject_is_dropped_below_the_commands_level():
    Speaker().send(finding(subject="rm -rf build"))
    assert Event.objects.get().detail == ""


@pytest.mark.parametrize(
    "clock", [0, -5, pytest.param(int(time.time()) + 5 * 86_400, id="days-ahead"), 10**30]
)
def test_an_impossible_time_becomes_the_time_of_arrival(clock):
    before = timezone.now()
    Speaker().send(finding(time=clock, rule="a\0" + "b" * 500))
    assert before <= Event.objects.get(kind="finding").time <= timezone.now()


def test_a_gzipped_batch_is_read_and_a_cut_off_one_is_not():
    speaker = Speaker()
    batch = Batch(name="b", epoch="e1", links=speaker.chain(finding()))
    packed = gzip.compress(msgspec.json.encode(batch))
    assert speaker.post("events", packed[:-6], **{"Content-Encoding": "gzip"}).status_code == 400
    assert speaker.post("events", packed, **{"Content-Encoding": "gzip"}).json()["stored"] == 1


def test_more_than_a_thousand_events_are_refused_whole():
    speaker = Speaker()
    links = speaker.chain(*[finding()] * 1_001)
    answer = speaker.post("events", Batch(name="b", epoch="e1", links=links))
    assert (answer.status_code, kinds()) == (413, [])
    assert "1,000 events" in answer.json()["detail"]
    assert speaker.upload(links[:1_000]).stored == 1_000


def test_a_body_that_unpacks_past_the_limit_is_refused_in_little_memory():
    speaker = Speaker()
    packed = gzip.compress(b" " * 100_000_000, 1)
    tracemalloc.start()
    try:
        answer = speaker.post("events", packed, **{"Content-Encoding": "gzip"})
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert answer.status_code == 413
    assert "10 MB" in answer.json()["detail"]
    assert peak < 40_000_000
