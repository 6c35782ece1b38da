import csv
import io
import json
import time
from datetime import date

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from policyhub.devices.filters import DEVICE_ORDERS
from policyhub.inventory.models import Asset, Source
from policyhub.reports import coverage
from tests.support.fleet import make_device
from tests.support.policies import publish
from tests.support.speaker import Speaker, agent, finding, later

pytestmark = pytest.mark.django_db


def text_of(response):
    return b"".join(response.streaming_content).decode()


@pytest.fixture
def fleet():
    publish("base", "rm")
    Speaker("ada", groups=["eng"], serial="A1").sync(agents=[agent(last_called=int(time.time()))])
    Speaker("cy", groups=["eng", "ops"], os="macos").sync(uncovered_wsl=["Ubuntu"])
    Speaker("=eve()", os="windows").sync(agents=[agent(), agent("codex", written="failed")])
    source = Source.objects.create(name="Jamf", vendor="jamf")
    Asset.objects.create(
        source=source, name="bo", os="macos", group="eng", last_seen=date(2020, 1, 2)
    )
    Asset.objects.create(source=source, name="dee")


def names(client, query=""):
    return [row["name"] for row in client.get(f"/api/v1/devices/?{query}").json()["results"]]


def test_the_report_counts_enrolled_and_missing_machines(fleet, api):
    report = json.loads(text_of(api("auditor").get("/api/v1/reports/coverage/")))
    counted = {state: n for state, n in report["summary"].items() if n}
    assert counted == {"missing": 2, "failing": 1, "installed": 1, "proven": 1}
    assert report["summary"] == coverage.summary().states
    ada = next(row for row in report["devices"] if row["name"] == "ada")
    assert (ada["serial"], ada["state"], ada["agents"]) == ("A1", "proven", {"cursor": "proven"})


def test_csv_cells_stay_text(fleet, api):
    text = text_of(api("auditor").get("/api/v1/reports/coverage/?format=csv&state=failing"))
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["name"], row["agents"]) == ("'=eve()", "codex: failing, cursor: installed")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("state=missing", {"bo", "dee"}),
        ("state=covered", {"ada", "cy"}),
        ("group=eng", {"ada", "bo", "cy"}),
        ("os=macos&state=", {"bo", "cy"}),
        ("agent=cursor&state=installed", {"cy", "=eve()"}),
        ("cause=write-failed", {"=eve()"}),
        ("flag=wsl", {"cy"}),
        ("q=a1", {"ada"}),
        ("q=%25", set()),
    ],
)
def test_the_list_is_filtered(fleet, api, query, found):
    assert set(names(api("auditor"), query)) == found


def test_every_order_pages_through_each_machine_once(fleet, api):
    client = api("auditor")
    for order in (sign + column for column in DEVICE_ORDERS for sign in ("", "-")):
        paged = [
            n for page in (1, 2, 3) for n in names(client, f"sort={order}&page_size=2&page={page}")
        ]
        assert paged == names(client, f"sort={order}")
        assert len(set(paged)) == 5
    assert names(client, "group=eng") == ["ada", "bo", "cy"]
    assert names(client, "sort=last_seen") == ["dee", "bo", "ada", "cy", "=eve()"]
    assert names(client, "sort=state")[2:] == ["=eve()", "cy", "ada"]


@pytest.mark.parametrize("query", ["state=green", "os=beos", "sort=secret", "token=1e99"])
def test_a_bad_filter_is_refused_by_name(api, query):
    answer = api("auditor").get(f"/api/v1/devices/?{query}")
    assert answer.status_code == 400
    assert answer.json()["detail"].startswith(query.partition("=")[0])


def test_every_count_equals_the_rows_behind_it(fleet, api):
    client, summary = api("auditor"), coverage.summary()
    counts = {f"cause={cause}": n for cause, n in summary.causes.items()}
    counts |= {f"flag={flag}": n for flag, n in summary.flags.items()}
    for dimension, values in summary.breakdowns.items():
        for value, states in values.items():
            counts |= {f"{dimension}={value}&state={state}": n for state, n in states.items()}
    assert len(counts) > 20
    assert {query: len(names(client, query)) for query in counts} == counts


def test_a_large_fleet_reads_its_census_until_that_is_too_old(fleet, api, monkeypatch):
    monkeypatch.setattr(coverage, "COUNTED_LIVE", 2)
    coverage.take_census()
    make_device(state="stale")
    assert coverage.summary().total == 5
    assert len(names(api("auditor"), "state=stale")) == 1
    with later(minutes=16):
        assert coverage.summary().total == 6


def test_the_trend_shows_a_day_without_a_census_as_unknown(fleet):
    coverage.take_census()
    with later(days=2):
        days = list(coverage.trend(coverage.summary(), 3).values())
    assert [day and day["proven"] for day in days] == [1, None, 1]


def test_the_number_of_queries_does_not_grow_with_the_fleet(fleet, api):
    client = api("auditor")

    def queries():
        with CaptureQueriesContext(connection) as captured:
            for path in ("devices/", "reports/overview/", "events/", "reports/findings/"):
                assert client.get(f"/api/v1/{path}").status_code == 200
        return len(captured)

    queries()
    few = queries()
    for n in range(10):
        Speaker(groups=[f"team-{n}"]).sync().send(finding(rule=f"base/{n}"))
    assert queries() == few
