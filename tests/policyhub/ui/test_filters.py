"""A list's page, its API route and its export take the same filters, and give the same rows."""

import csv
import io
from datetime import UTC, datetime

import pytest

from policyhub.fleet.models import AgentState
from policyhub.inventory.models import Asset, Source
from tests.support.fleet import make_device, make_event

pytestmark = pytest.mark.django_db

DEVICES = {
    "": "ada bob cy",
    "q=&os=%20": "ada bob cy",
    "q=B": "bob",
    "os=macos": "bob cy",
    "group=web": "ada cy",
    "group=web&state=missing": "cy",
    "state=covered": "ada",
    "state=proven&agent=codex": "bob",
    "version=2.0": "bob",
    "standing=retired": "old",
    "sort=-name": "cy bob ada",
}
EVENTS = {
    "sort=rule": "a b",
    "sort=-rule&kind=all": "c b a",
    "outcome=would-deny": "b",
    "agent=cursor&rule=a": "a",
    "until=2020-05-01": "a",
    "until=2020-05-01T12:00": "",
    "since=2020-05-01T12:00&sort=time": "a b",
    "days=1": "b",
}


@pytest.fixture
def auditor(console):
    return console("auditor")


def column(response, name):
    text = b"".join(response.streaming_content).decode("utf-8-sig")
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


def everywhere(client, query, field, page, route, export):
    """One field of the rows that the page, its download, the API and the API's export give."""
    return [
        [getattr(row, field) for row in client.get(f"{page}?{query}").context["page"]],
        column(client.get(f"{page}?{query}&format=csv"), field),
        [row[field] for row in client.get(f"/api/v1/{route}?{query}").json()["results"]],
        column(client.get(f"/api/v1/{export}?{query}&format=csv"), field),
    ]


def test_devices_are_the_same_on_the_page_in_the_api_and_in_exports(auditor):
    make_device("ada", groups=["web"], state="proven")
    bob = make_device("bob", os="macos", state="failing", client_version="2.0")
    AgentState.objects.create(device=bob, agent="codex", state="proven", cause="called")
    make_device("old", standing="retired")
    Asset.objects.create(
        source=Source.objects.create(name="mdm"), name="cy", os="macos", group="web"
    )
    for query, names in DEVICES.items():
        found = everywhere(auditor, query, "name", "/devices/", "devices/", "reports/coverage/")
        assert found == [names.split()] * 4, query


def test_events_are_the_same_on_the_page_in_the_api_and_in_exports(auditor):
    device = make_device()
    make_event(device, rule="a", time=datetime(2020, 5, 1, 12, tzinfo=UTC))
    make_event(device, rule="b", enforced=False)
    make_event(device, "signal", rule="c")
    for query, rules in EVENTS.items():
        found = everywhere(
            auditor, query, "rule", "/findings/events/", "events/", "reports/events/"
        )
        assert found == [rules.split()] * 4, query


@pytest.mark.parametrize(
    ("query", "field", "problem"),
    [
        ("matches=some", "matches", "Use one of strictest, partial."),
        ("days=0", "days", "Ensure this value is greater than or equal to 1."),
        ("since=1900-01-01", "since", "Use a year from 1970 on."),
        ("days=x&device=x", "device", "A valid integer is required."),
    ],
)
def test_a_wrong_value_is_refused_in_the_same_words_everywhere(auditor, query, field, problem):
    detail = f"{field}: {problem}"
    for route in ("events/", "reports/events/"):
        answer = auditor.get(f"/api/v1/{route}?{query}")
        assert answer.status_code == 400
        assert answer.json() == {"code": "invalid", "detail": detail, "fields": {field: [detail]}}
    page = auditor.get(f"/findings/events/?{query}")
    assert page.status_code == 400
    assert detail in page.text
