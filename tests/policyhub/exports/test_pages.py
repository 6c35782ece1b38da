import hmac
import html
import re

import pytest

from policyhub.accounts.models import AuditEntry
from policyhub.exports import alerts, forwarding
from policyhub.exports.models import Destination
from tests.support.fleet import make_device
from tests.support.pages import markup_of
from tests.support.speaker import Speaker, finding


def hidden(client, path):
    """What a form that is opened now carries besides the typed values."""
    page = markup_of(client.get(path))
    found = re.findall(r'type="hidden" name="(ticket|opened)" value="([^"]*)"', page)
    return {name: html.unescape(value) for name, value in found}


@pytest.fixture
def admin(console):
    return console("admin")


@pytest.fixture
def typed(receiver):
    what = {"streams": ["events"], "enabled": "on"}
    return {"name": "webhook", "kind": "webhook", "url": f"{receiver.url}/", **what}


@pytest.mark.parametrize("role", ["admin", "auditor"])
def test_the_pages_open_when_empty_and_when_full(console, integration, receiver, role):
    client, paths = console(role), ("/alerts/", "/integrations/", "/evidence/")
    assert [client.get(path).status_code for path in paths] == [200] * 3
    integration(streams=["alerts"])
    integration(name="paused", enabled=False)
    receiver.answer = lambda _: (503, "", {})
    make_device(state="drifted")
    alerts.open_and_resolve()
    alerts.mail_bulletins()
    forwarding.forward_all()
    shown = "".join(markup_of(client.get(path)) for path in paths)
    assert "webhook</a> (failing)" in shown and "It answered 503. Next try" in shown
    assert "`" not in shown


def test_a_webhook_with_no_secret_is_given_one_that_shows_once(admin, typed, receiver):
    form = hidden(admin, "/integrations/new/") | typed
    first, second = (admin.post("/integrations/new/", form) for _ in range(2))
    assert first.url == second.url
    row = Destination.objects.get()
    assert row.secret in admin.get(first.url).text
    assert admin.get(first.url).status_code == 410
    assert row.secret not in str([*AuditEntry.objects.values()])
    assert admin.post(f"/integrations/{row.pk}/test/").url == "/integrations/"
    [request] = receiver.taken
    signed = f"{request.headers['Policyhub-Timestamp']}.".encode() + request.body
    expected = hmac.new(row.secret.encode(), signed, "sha256").hexdigest()
    assert request.headers["Policyhub-Signature"] == f"sha256={expected}"


def test_no_secret_is_made_up_for_splunk(admin, typed):
    assert "Give the secret" in admin.post("/integrations/new/", typed | {"kind": "splunk"}).text


def test_an_edit_honours_backfill_and_keeps_a_colleagues_change(
    admin, console, integration, typed, receiver
):
    Speaker().send(finding())
    path = integration().removeprefix("/api/v1")
    opened = hidden(admin, path)
    console("admin", "ana").post(path, typed | {"streams": ["events", "alerts"]})
    saved = admin.post(path, opened | typed | {"name": "mine", "backfill": "on"})
    assert saved.url == "/integrations/"
    row = Destination.objects.get()
    assert (row.name, row.streams, row.secret) == ("mine", ["alerts", "events"], "s3cret")
    forwarding.forward_all()
    assert len(receiver.records()) == 1


def test_stale_alert_settings_revert_nothing(admin, actor):
    path = "/alerts/settings/"
    opened = hidden(admin, path)
    alerts.configure(actor("admin", "ana"), coverage_below=50, recipients=[])
    assert "Someone has changed" in admin.post(path, opened | {"coverage_below": 70}).text
    saved = admin.post(path, opened | {"coverage_below": 90, "recipients": "soc@example.com"})
    assert saved.url == "/alerts/"
    now = alerts.preferences()
    assert (now.coverage_below, now.recipients) == (50, ["soc@example.com"])
