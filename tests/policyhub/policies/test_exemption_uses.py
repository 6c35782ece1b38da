"""The uses of exemptions, from a device's upload to the console, the API and a SIEM."""

import time
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agentclient.policy.messages import (
    COUNTS_EXEMPTIONS,
    MAX_EXEMPTION_USES,
    Counts,
    ExemptionUse,
    Gap,
)
from policyhub.accounts.audit import Actor
from policyhub.exports.evidence import tables
from policyhub.exports.streams import STREAMS
from policyhub.policies import exemption_uses, exemptions
from policyhub.policies.models import Exemption
from policyhub.reports import findings
from policyhub.telemetry import retention
from policyhub.telemetry.models import Event, Tally
from tests.support.pages import markup_of
from tests.support.policies import publish
from tests.support.speaker import Speaker, later

pytestmark = pytest.mark.django_db

CURRENT, OLD = ["rule:shell", COUNTS_EXEMPTIONS], ["rule:shell"]


@pytest.fixture(autouse=True)
def policy():
    publish(more="hooks: {stop: [{id: say, command: notify-send done}]}")


def laptop(name=None, features=CURRENT, group="web"):
    return Speaker(name, groups=[group]).sync(features=features)


def exempt(rule="base/no-rm", **whom):
    until = timezone.now() + timedelta(days=200)
    terms = exemptions.Terms(rule, "A migration", until, **whom or {"group": "web"})
    exemptions.propose(Actor.system("test"), terms)
    return Exemption.objects.first()


def counts(*exemptions, **fields):
    now = int(time.time())
    return Counts(
        time=now, day=time.strftime("%F"), agent="cursor", exemptions=exemptions, **fields
    )


def use(exemption, count=1, ago=0):
    last = int(time.time()) - ago
    return ExemptionUse(exemption=str(exemption.pk), rule=exemption.rule, count=count, last=last)


def known(exemption):
    return exemption_uses.of([exemption])[exemption.pk]


def test_uses_show_how_often_when_and_where(api, console):
    ada, zed = laptop("ada"), laptop("zed")
    used, idle = exempt(), exempt(device=ada.id)
    ada.send(counts(use(used, 3, ago=60)), counts(use(used, 2, ago=30)))
    zed.send(counts(use(used)))
    get = api("auditor").get
    second, first = (row["uses"] for row in get("/api/v1/exemptions/").json()["results"])
    assert (first["count"], first["devices"], first["complete"]) == (6, 2, True)
    assert (second["count"], second["last"], second["complete"]) == (0, None, True)
    assert get(f"/api/v1/exemptions/{used.pk}/").json()["uses"] == first
    rows = get(f"/api/v1/exemptions/{used.pk}/uses/").json()["results"]
    assert [(row["device"], row["count"]) for row in rows] == [("zed", 1), ("ada", 5)]
    assert rows[0]["last"] == first["last"]
    behind = get("/api/v1/events/", {"kind": "exempted", "exemption": used.pk}).json()["results"]
    assert [row["count"] for row in behind] == [1, 2, 3]

    auditor = console("auditor")
    page = markup_of(auditor.get("/exemptions/", {"sort": "used"}))
    assert page.index("never used") < page.index(">6 uses<") < page.index(">2 devices<")
    assert f'device={ada.id}">5<' in markup_of(auditor.get(f"/exemptions/{used.pk}/uses/"))
    assert "No device has reported a use" in markup_of(auditor.get(f"/exemptions/{idle.pk}/uses/"))
    assert "All its uses" in markup_of(auditor.get(f"/findings/events/{behind[0]['id']}/"))


def test_a_use_is_no_finding_but_its_rule_is_not_silent():
    laptop().send(counts(use(exemption := exempt(), 4)))
    assert findings.totals(1).outcomes == {} and findings.rule_use(1, show="silent") == []
    assert [(it.total, it.exempted) for it in findings.rule_use(1)] == [(0, 4)]
    [(_, record)] = STREAMS["events"].after(0, 10)
    assert (record["message"], record["count"]) == ("An exemption was used", 4)
    assert (record["action_id"], record["disposition_id"], record["severity_id"]) == (1, 1, 1)
    assert record["unmapped"]["exemption"] == exemption.pk


@pytest.mark.parametrize("whom", ["device", "group", "repo"])
def test_an_old_clients_silence_is_unknown_even_after_its_upgrade(console, api, whom):
    old, elsewhere = laptop("old", OLD), laptop("elsewhere", OLD, "ops")
    exemption = exempt(**{whom: {"device": old.id, "group": "web", "repo": "x/y"}[whom]})
    assert known(exemption).complete  # Neither has been heard since, so neither has it.
    old.sync().send(counts(actions=1))
    elsewhere.sync()
    assert known(exemption).unknown_devices == 1 + (whom == "repo")
    for device in (old, elsewhere):
        device.sync(features=CURRENT)
    assert (known(exemption).unknown_devices, known(exemption).complete) == (1, False)
    page = markup_of(console("auditor").get("/exemptions/"))
    assert "never used" not in page and "1 device</a> could not report uses" in page
    [row] = api("auditor").get(f"/api/v1/exemptions/{exemption.pk}/uses/").json()["results"]
    assert (row["device"], row["count"], row["unknown"]) == ("old", None, True)
    assert known(exempt(repo="granted/later")).complete


def test_what_cannot_be_counted_or_is_no_longer_kept_is_not_never(console):
    device = laptop()
    verbatim, purged = exempt("base/say"), exempt()
    device.send(counts(use(purged)))
    assert (known(verbatim).countable, known(verbatim).complete) == (False, False)
    with later(days=100):
        retention.purge_events()
        assert (known(purged).count, known(purged).complete) == (0, False)
        page = markup_of(console("auditor").get("/exemptions/"))
    assert "never used" not in page and "not since" in page and "are not counted" in page


def test_evidence_has_the_uses_of_its_period():
    device, exemption = laptop(), exempt()
    device.send(counts(use(exemption, 2)), counts(use(exemption, 5, ago=3 * 86_400)))
    today = timezone.now().date()

    def row():
        table = tables._exemptions(tables.Span(today, today))
        [fields] = [dict(zip(table.header, one, strict=True)) for one in table.rows]
        return fields["uses"], fields["all_uses_known"]

    assert row() == (2, True)
    laptop(features=OLD)
    assert row() == (2, False)


def test_a_list_costs_the_same_queries_however_long(api):
    get = api("auditor").get

    def queries():
        exempt(device=laptop().id)
        with CaptureQueriesContext(connection) as made:
            assert get("/api/v1/exemptions/").status_code == 200
        return sum("telemetry" in query["sql"] for query in made)

    assert queries() == queries() == queries()


@pytest.mark.parametrize(
    ("exemption", "count", "times"),
    [("x", 1, 1), ("9" * 30, 1, 1), ("1", 0, 1), ("1", -1, 1), ("1", 1, MAX_EXEMPTION_USES + 1)],
)
def test_counts_with_a_bad_use_are_set_aside_whole(exemption, count, times):
    bad = ExemptionUse(exemption=exemption, rule="base/no-rm", count=count, last=0)
    assert laptop().send(counts(*[bad] * times, actions=5)).set_aside == 1
    assert Event.objects.get().kind == "set-aside" and not Tally.objects.exists()


def test_lost_records_may_have_held_a_use_of_what_was_signed_before():
    device, earlier = laptop(), exempt()
    device.send(Gap(time=int(time.time()), dropped=1, cause="unreadable"))
    assert (known(earlier).complete, known(earlier).unknown_devices) == (False, 1)
    assert known(exempt(device=device.id)).complete


def test_a_hook_is_among_the_rules_once_it_is_exempted_and_is_not_called_gone():
    device, lifting = laptop(), exempt("base/say")
    assert [it.rule for it in findings.rule_use(30)] == ["base/no-rm"]
    device.send(counts(use(lifting, 2)))
    [hook] = findings.rule_use(30, q="say")
    assert (hook.mode, hook.action, hook.exempted) == ("enforce", "hook", 2)
