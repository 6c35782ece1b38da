"""Findings in which several rules matched."""

import csv
import html
import io
import json
import re
import time
from itertools import product

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentclient.policy.messages import MAX_OTHER_MATCHES, Counts, Gap, Match
from policyhub.exports.streams import STREAMS
from policyhub.policies.models import Rollout
from policyhub.policies.rollouts import halting, health
from policyhub.policies.stages import Stage
from policyhub.reports import event_counts, filters, findings
from policyhub.reports.filters import EventFilter
from policyhub.telemetry import retention, tallies
from policyhub.telemetry.models import Event, OtherMatch, Tally
from tests.support.pages import markup_of
from tests.support.policies import publish
from tests.support.speaker import Speaker, finding, later

pytestmark = pytest.mark.django_db

RULES = "/findings/rules/"


def match(rule="watch/no-rm", **fields):
    usual = {"verdict": "deny", "enforced": False, "severity": "low", "release": "1" * 64}
    return Match(rule=rule, **usual | fields)


def whole(*others, **fields):
    return finding(**{"rule": "base/no-rm", "reference": "r1"} | fields, other_matches=[*others])


def milder(amendment):
    return Counts(time=amendment.time, day=time.strftime("%F"), agent="cursor", amendment=amendment)


def counted():
    return {use.rule: use.outcomes for use in findings.rule_use(30) if use.total}


@pytest.fixture
def device():
    publish()
    publish("watch", more="mode: monitor")
    publish("idle", "dd")
    return Speaker(groups=["web"])


def test_each_rule_counts_and_the_action_counts_once(device, api):
    device.send(whole(match()), whole())
    assert counted() == {"base/no-rm": {"deny": 2}, "watch/no-rm": {"would-deny": 1}}
    totals = api("auditor").get("/api/v1/reports/findings/").json()
    assert totals["outcomes"] == {"deny": 2} and totals["partial_findings"] == 0
    lines = {by: [it["total"] for it in totals[f"by_{by}"]] for by in ("rule", "group", "agent")}
    assert lines == {"rule": [2, 1], "group": [2], "agent": [2]}
    assert [use.rule for use in findings.rule_use(30, show="silent")] == ["idle/no-dd"]
    assert "watch/no-rm" in findings.fired_rules()


def test_each_number_links_to_as_many_findings(device, console):
    device.send(whole(match()), whole(match(), match("a/noted", verdict="record")), finding())
    auditor = console("auditor")
    pages = markup_of(auditor.get(RULES)) + markup_of(auditor.get("/findings/"))
    pattern = r'href="(/findings/events/\?days[^"]*)"[^>]*>(?:<span[^>]*>[^<]*</span>\s*)?(\d+)[< ]'
    links = re.findall(pattern, pages)
    assert {"watch%2Fno-rm", "a%2Fnoted", "partial"} <= {url.split("=")[-1] for url, _ in links}
    for url, number in links:
        assert f">{number} finding" in markup_of(auditor.get(html.unescape(url))), url


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({"rule": "watch/no-rm"}, 1),
        ({"rule": "watch/no-rm", "outcome": "would-deny", "severity": "low"}, 1),
        ({"rule": "watch/no-rm", "outcome": "deny"}, 0),
        ({"rule": "watch/no-rm", "matches": "strictest"}, 0),
        ({"rule": "base/no-rm", "outcome": "would-deny"}, 0),
        ({"outcome": "monitored"}, 0),
        ({"release": "1" * 64}, 1),
        ({"q": "WATCH/"}, 1),
    ],
)
@pytest.mark.parametrize("frequent", [1, 100], ids=["frequent", "rare"])
def test_filters_find_a_finding_once_by_any_of_its_rules(
    device, api, monkeypatch, frequent, query, found
):
    monkeypatch.setattr(filters, "_FREQUENT", frequent)
    device.send(whole(match(), match("watch/too")))
    answer = api("auditor").get("/api/v1/events/", query).json()
    assert answer["count"] == len(answer["results"]) == found


def test_a_large_total_is_the_same_from_the_daily_totals(device, monkeypatch):
    device.send(whole(match()), whole(rule="watch/no-rm", enforced=False), finding())
    monkeypatch.setattr(event_counts, "COUNTED_LIVE", 0)
    subjects = [{}, {"rule": "watch/no-rm"}, {"agent": "cursor"}, {"matches": "partial"}]
    for subject, outcome in product(subjects, [{}, {"outcome": "monitored"}]):
        assert (
            event_counts.count(EventFilter.read(subject | outcome))
            == EventFilter.read(subject | outcome).qs.count()
        )


def test_every_export_has_one_row_with_the_other_matches(device, api):
    device.send(whole(match(), omitted_matches=3), whole(), finding())

    def export(format):
        return api("auditor").get("/api/v1/reports/events/", {"format": format}).getvalue().decode()

    listed = [row["other_matches"] for row in csv.DictReader(io.StringIO(export("csv")))]
    assert listed == ["watch/no-rm: would-deny", "", "unknown"]
    several, one, old = map(json.loads, export("ndjson").splitlines())
    assert (several["other_matches"][0]["rule"], several["omitted_matches"]) == ("watch/no-rm", 3)
    assert (one["other_matches"], old["other_matches"]) == ([], None)
    *_, oldest = api("auditor").get("/api/v1/events/").json()["results"]
    assert oldest["other_matches"] == several["other_matches"]
    record, _, _ = map(json.loads, export("ocsf").splitlines())
    assert [it["name"] for it in record["finding_info"]["related_analytics"]] == ["watch/no-rm"]
    assert record["unmapped"]["other_matches"] == several["other_matches"]
    assert record["unmapped"]["omitted_matches"] == 3


@pytest.mark.parametrize("hiding", [finding(), whole(omitted_matches=1)], ids=["old", "cut"])
def test_never_is_said_only_while_every_finding_lists_all_its_rules(device, console, hiding):
    auditor = console("auditor")
    device.send(whole())
    assert ">never<" in markup_of(auditor.get(RULES))
    device.send(hiding)
    page = markup_of(auditor.get(RULES, {"show": "silent"}))
    assert ">never<" not in page and ">unknown<" in page and "may not list every rule" in page
    assert {use.partial_findings for use in findings.rule_use(30)} == {1}
    with later(days=2):
        page = markup_of(console("auditor").get(RULES, {"days": 1}))
    assert ">not in this time<" in page and "may not list every rule" not in page


@pytest.mark.parametrize("together", [True, False], ids=["one upload", "three uploads"])
def test_amendments_leave_one_finding_and_count_each_rule_once(device, together):
    first = whole(match("a/asked", verdict="ask"), rule="watch/no-rm", enforced=False)
    stricter = whole(match("a/asked", enforced=True), reference="r2", amends="r1")
    noted = whole(match(), rule="a/noted", verdict="record", reference="r3", amends="r2")
    links = device.chain(first, stricter, milder(noted))
    for some in [links] if together else [[link] for link in links]:
        device.upload(some)
    assert device.upload(links).set_aside == 0
    event = Event.objects.get()
    assert (event.rule, event.reference, OtherMatch.objects.count()) == ("base/no-rm", "r2", 3)
    assert counted() == {
        "base/no-rm": {"deny": 1},
        "a/asked": {"deny": 1},
        "watch/no-rm": {"would-deny": 1},
        "a/noted": {"record": 1},
    }
    assert findings.totals(1).outcomes == {"deny": 1}
    kept = Tally.objects.exclude(count=0).values_list(*tallies.TallyKey._fields, "count")
    assert {row[:-1]: row[-1] for row in kept} == tallies.of_events([event])


def test_a_siem_gets_an_amendment_as_an_update_of_the_same_finding(device):
    device.send(whole(rule="watch/no-rm", enforced=False))
    [(cursor, created)] = STREAMS["events"].after(0, 10)
    device.send(whole(reference="r2", amends="r1"))
    device.send(milder(whole(rule="a/noted", verdict="record", amends="r2")))
    [(_, updated)] = STREAMS["events"].after(cursor, 10)
    assert (created["activity_id"], updated["activity_id"]) == (1, 2)
    assert updated["finding_info"]["uid"] == created["finding_info"]["uid"]
    assert updated["metadata"]["uid"] != created["metadata"]["uid"]
    assert updated["message"] == "base/no-rm: deny"


def test_an_amendment_touches_only_the_latest_of_its_own_users_findings(device):
    device.send(whole(), whole(), whole(user="another"))
    Speaker().send(whole())
    before = [*Event.objects.order_by("id").values_list("pk", flat=True)]
    device.send(milder(whole(rule="a/noted", verdict="record", amends="r1")))
    *untouched, amended = Event.objects.order_by("id")
    assert amended.first_id == before.pop(1) and [event.pk for event in untouched] == before


def test_an_amendment_whose_finding_was_lost_stands_alone(device):
    device.send(milder(whole(amends="lost")))
    assert counted() == {"base/no-rm": {"deny": 1}}


def test_a_devices_list_is_bounded_and_has_each_rule_once(device, console):
    many = [match(f"a/{n}") for n in range(150)]
    odd = match("<b>\0" + "x" * 400, severity="s" * 50, release="r" * 99)
    device.send(whole(odd, match("base/no-rm"), *many, *many), whole(omitted_matches=-1))
    event, set_aside = Event.objects.order_by("id")
    assert (len(event.other_matches), event.omitted_matches) == (MAX_OTHER_MATCHES, 51)
    assert set_aside.kind == "set-aside" and counted()["base/no-rm"] == {"deny": 1}
    auditor = console("auditor")
    page = markup_of(auditor.get(f"/findings/events/{event.pk}/"))
    assert "and 51 more" in page and "<b>" not in page
    page = markup_of(auditor.get("/findings/events/", {"rule": "a/70"}))
    assert ">a/70</a>" in page and ">149 more<" in page


def test_the_queries_of_an_upload_do_not_grow_with_its_findings(device):
    def queries(count):
        device.send(*(whole(reference=f"{count}-{n}") for n in range(count)))
        amendments = [whole(match(), amends=f"{count}-{n}") for n in range(count)]
        with CaptureQueriesContext(connection) as made:
            device.send(*amendments)
        return len(made)

    assert queries(2) == queries(30)


def test_other_matches_go_with_their_findings(device):
    device.send(whole(match()))
    with later(days=100):
        retention.purge_events()
    assert not OtherMatch.objects.exists() and not Tally.objects.exists()


def test_an_action_counts_against_only_the_rollout_that_blocked_it(console):
    pilots = [Speaker(groups=["pilot"]) for _ in range(3)]
    first, second = (publish(name, stage=Stage(("pilot",), 0)).release for name in "ab")
    others = [
        match(f"{it}/{n}", enforced=True, release=it.digest) for it in (first, second) for n in "xy"
    ]
    for pilot in pilots:
        pilot.sync().send(*[whole(*others, release=first.digest)] * 3)
    blocking, beside = Rollout.objects.order_by("pk")
    for rollout, blocks in ((blocking, 9), (beside, 0)):
        assert health.of(rollout).candidate.block_count == blocks
        page = markup_of(console("auditor").get(rollout.get_absolute_url()))
        link = html.unescape(re.search(r'href="([^"]*outcome=deny&amp;since[^"]*)', page)[1])
        assert markup_of(console("auditor").get(link)).count('badge bad">deny') == 3 * blocks
    halting.watch()
    assert [one.state for one in Rollout.objects.order_by("pk")] == ["halted", "running"]


def test_only_a_finding_can_be_partial(device):
    device.send(finding(), Gap(time=int(time.time()), dropped=1, cause="unreadable"))
    assert [it.kind for it in EventFilter.read({"kind": "all", "matches": "partial"}).qs] == [
        "finding"
    ]
