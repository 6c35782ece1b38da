import csv
import io
import re
import time
from itertools import product

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agentclient.ledger.findings import pseudonym
from agentclient.policy.messages import Counts, Gap, HookFailure, Signal, Tamper
from policyhub.accounts.models import AuditEntry
from policyhub.reports import event_counts, events
from policyhub.reports.filters import EVENT_ORDERS, EventFilter
from policyhub.telemetry.models import Event
from tests.support.policies import publish
from tests.support.speaker import Speaker, finding

pytestmark = pytest.mark.django_db

LIST, EXPORT = "/findings/events/", "/api/v1/reports/events/"
TABS = ("", "events/", "rules/", "health/", "supervision/")


@pytest.fixture
def found():
    """32 findings, whose times tie, and do not follow their ids."""
    now = int(time.time())
    for name, group in (("zed", "web"), ("ada", "ops")):
        ways = product(("base/no-rm", "base/no-rm-rf"), ("cursor", "codex"), (True, False), (0, 3))
        Speaker(name, groups=[group]).send(
            *(
                finding(rule=rule, agent=agent, enforced=enforced, time=now - 86_400 * age)
                for rule, agent, enforced, age in ways
            )
        )


def rows(response):
    return list(csv.DictReader(io.StringIO(response.getvalue().decode("utf-8-sig"))))


def listed(page):
    return re.findall(r'href="/findings/events/(\d+)/"', page.text)


def test_the_rule_filter_is_exact_and_every_list_has_a_total(found, console, api):
    auditor, query = console("auditor"), {"rule": "base/no-rm"}
    assert '<option value="base/no-rm">' in auditor.get(LIST).text
    page = auditor.get(LIST, query)
    assert ">16 findings<" in page.text and len(listed(page)) == 16
    assert {row["rule"] for row in rows(auditor.get(LIST, query | {"format": "csv"}))} == {
        "base/no-rm"
    }
    answer = api("auditor").get("/api/v1/events/", query | {"page_size": 5}).json()
    assert (answer["count"], len(answer["results"])) == (16, 5)


def test_a_rule_links_to_its_findings(found, console):
    event = Event.objects.filter(rule="base/no-rm").first()
    for path in ("/findings/", LIST, f"{LIST}{event.pk}/", "/findings/rules/"):
        assert 'rule=base%2Fno-rm">base/no-rm<' in console("auditor").get(path).text, path


def test_a_large_total_comes_from_the_daily_totals_and_is_the_same(found, monkeypatch):
    monkeypatch.setattr(event_counts, "COUNTED_LIVE", 0)
    subjects = [{}, {"rule": "base/no-rm"}, {"agent": "codex"}, {"group": "web"}]
    outcomes = [{}, {"outcome": "deny"}, {"outcome": "would-deny"}, {"outcome": "monitored"}]
    for subject, outcome, days in product(subjects, outcomes, [{}, {"days": 2}]):
        params = subject | outcome | days
        with CaptureQueriesContext(connection) as queries:
            total = event_counts.count(EventFilter.read(params))
        assert "telemetry_tally" in queries[-1]["sql"]
        assert total == EventFilter.read(params).qs.count(), params
    assert event_counts.count(EventFilter.read({"group": "web", "agent": "codex"})) == 8
    assert event_counts.count(EventFilter.read({"q": "ada"})) == 16


@pytest.mark.parametrize("sort", ["", *EVENT_ORDERS, *(f"-{one}" for one in EVENT_ORDERS)])
def test_the_csv_follows_the_lists_order(found, console, monkeypatch, sort):
    monkeypatch.setattr(events, "_CHUNK", 3)
    auditor = console("auditor")
    exported = rows(auditor.get(LIST, {"sort": sort, "format": "csv"}))
    assert [row["id"] for row in exported] == listed(auditor.get(LIST, {"sort": sort}))


def test_the_apis_export_is_oldest_first_unless_sorted(found, api):
    def column(name, **query):
        return [row[name] for row in rows(api("auditor").get(EXPORT, {"format": "csv", **query}))]

    assert column("time") == sorted(column("time"))
    assert column("device", sort="device") == ["ada"] * 16 + ["zed"] * 16


def test_every_page_opens_when_empty_and_with_every_kind_of_event(console):
    auditor = console("auditor")
    assert {auditor.get(f"/findings/{tab}").status_code for tab in TABS} == {200}
    at, release = {"time": int(time.time())}, publish().release.digest
    Speaker(groups=["web"]).send(
        finding(rule="base/no-rm", release=release),
        finding(enforced=False),
        Counts(**at, day=time.strftime("%F"), agent="cursor", errors=1, latency={"10": 1}),
        HookFailure(**at, hook="base/fmt", release="", outcome="timeout"),
        Tamper(**at, agent="cursor", layer="system", change="deleted"),
        Signal(**at, agent="cursor", signal="repeat", outcome="changed"),
        Signal(**at, agent="cursor", signal="drift", outcome="on-track"),
        Gap(**at, dropped=7, cause="spool-quota"),
        "unreadable",
    )
    singles = [f"events/{event.pk}/" for event in Event.objects.all()]
    for tab in (*TABS, *singles, "events/?kind=all", "events/?rule=none", "rules/?q=none"):
        page = auditor.get(f"/findings/{tab}")
        assert page.status_code == 200 and "`" not in page.text, tab


def test_a_resolved_pseudonym_shows_once_after_a_redirect(console):
    device, resolver = Speaker(), console("auditor", "ana", resolves_users=True)
    device.send(finding(user=pseudonym(device.pseudonym_key, "quentin")))
    path = f"{LIST}{Event.objects.get().pk}/"
    missed = resolver.post(path, {"reason": "Incident", "candidates": "rosalind"}, follow=True).text
    assert "None of the candidates" in missed and "rosalind" in missed
    assert f'action="{path}"' in missed
    answer = resolver.post(path, {"reason": "Incident", "candidates": "quentin"}).url
    assert console("admin").get(answer).status_code == 403
    assert "<strong>quentin</strong>" in resolver.get(answer).text
    assert resolver.get(answer).status_code == 410
    assert AuditEntry.objects.filter(action="pseudonym.resolve").count() == 2
