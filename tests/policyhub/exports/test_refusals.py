"""Receivers that refuse records, and Splunk with indexer acknowledgement."""

import json
import re
import uuid

import pytest

from policyhub.exports import alerts, forwarding
from policyhub.exports.models import Alert, Destination
from tests.support import ocsf_schema
from tests.support.speaker import Speaker, finding, later


def refuse(receiver, word, status=400, body='{"message": "Too old", "text": "Too old"}'):
    usual = receiver.answer
    receiver.answer = lambda request: (status, body, {}) if word in request.body else usual(request)
    return usual


def arrived(receiver, pattern=r"base/\w+"):
    bodies = "".join(request.body.decode() for request in receiver.taken)
    return [*dict.fromkeys(re.findall(pattern, bodies))]


def send(*names):
    Speaker().send(*(finding(rule=f"base/{name}") for name in names))


def firing():
    alerts.open_and_resolve()
    return [alert.detail for alert in Alert.objects.filter(kind="rejections", resolved=None)]


@pytest.mark.parametrize("status", [400, 413, 422])
@pytest.mark.parametrize("kind", ["otlp", "splunk", "webhook"])
def test_a_refused_record_is_left_out_and_named_and_the_rest_arrive(
    integration, receiver, api, kind, status
):
    path = integration(kind)
    send("a", "b", "bad1", "c", "bad2", "bad3", "d")
    refuse(receiver, b"base/bad", status)
    forwarding.forward_all()
    assert arrived(receiver) == ["base/a", "base/b", "base/c", "base/d"]
    *_, last = uids = arrived(receiver, r"rejected-(event-[\d-]+)")
    shown = api("auditor").get(path).json()
    assert (len(uids), shown["sent"], shown["rejected"], shown["state"]) == (3, 7, 3, "delivering")
    assert last in shown["rejection"] and str(status) in shown["rejection"]
    receiver.answer = None  # Nothing is left to send.
    with later(hours=1):
        forwarding.forward_all()
    assert Destination.objects.get().state == "delivering"


def test_a_rejection_is_shown_and_announced_and_a_backfill_makes_up_for_it(
    integration, receiver, api, console
):
    path = integration("otlp")
    send("bad")
    works = refuse(receiver, b"base/bad")
    forwarding.forward_all()
    assert Destination.objects.get().state == "failing"
    assert "Too old" in console("auditor").get("/integrations/").text
    assert "Too old" in firing()[0]
    with later(days=2):
        assert firing() == []
    receiver.answer, admin = works, api("admin")
    admin.put(path, admin.get(path).json() | {"backfill": True}, format="json")
    forwarding.forward_all()
    assert arrived(receiver) == ["base/bad"]


def test_what_otlp_takes_and_then_drops_is_announced_too(integration, receiver):
    integration("otlp")
    send("a", "b")
    receiver.answer = lambda _: (200, '{"partialSuccess": {"rejectedLogRecords": 1}}', {})
    forwarding.forward_all()
    assert "dropped 1" in firing()[0]


@pytest.mark.parametrize("kind", ["otlp", "splunk"])
def test_a_receiver_that_refuses_everything_loses_nothing_and_its_reason_is_shown(
    integration, receiver, kind
):
    integration(kind)
    send("a", "b", "c")
    said = "Incorrect index\0 for s3cret"
    works = refuse(receiver, b"", body=json.dumps({"text": said, "message": said, "code": 7}))
    forwarding.forward_all()
    row = Destination.objects.get()
    assert (row.state, row.rejected) == ("failing", 0)
    assert "Incorrect index" in row.error and "s3cret" not in row.error and row.error.isprintable()
    receiver.answer = works
    with later(minutes=1):
        forwarding.forward_all()
    assert arrived(receiver) == ["base/a", "base/b", "base/c"]


def test_a_turn_that_is_over_before_the_record_is_found_still_gets_somewhere(
    integration, receiver, monkeypatch
):
    monkeypatch.setattr(forwarding, "_SECONDS_A_STREAM", 0)
    integration()
    send("bad", "a", "b", "c")
    refuse(receiver, b"base/bad")
    forwarding.forward_all()
    [notice] = receiver.records()
    ocsf_schema.validate(notice, "entity_management")


def test_splunk_with_acknowledgement_gets_a_channel_and_a_new_one_each_day(integration, receiver):
    def as_splunk(request):
        if "X-Splunk-Request-Channel" not in request.headers:
            return 400, '{"text": "Data channel is missing", "code": 10}', {}
        return 200, '{"text": "Success", "code": 0, "ackId": 0}', {}

    integration("splunk")
    receiver.answer = as_splunk
    for days in (0, 1):
        send("a")
        with later(days=days):
            forwarding.forward_all()
    first, second = (uuid.UUID(it.headers["X-Splunk-Request-Channel"]) for it in receiver.taken)
    assert first != second and Destination.objects.get().state == "delivering"
