"""What an integration's state claims, and what moves its cursors."""

import pytest
from django.db import connection

from policyhub.accounts.audit import Actor
from policyhub.exports import destinations, forwarding
from policyhub.exports.models import Destination
from tests.support.speaker import Speaker, finding, later

DOWN = (503, "", {})
REJECTS_ONE = (200, '{"partialSuccess": {"rejectedLogRecords": "1"}}', {})


def state():
    return Destination.objects.get().state


def rules(receiver):
    return [record["finding_info"]["analytic"]["name"] for record in receiver.records()]


def edit(**changes):
    row = Destination.objects.get()
    same = {name: getattr(row, name) for name in ("name", "kind", "url", "streams", "secret")}
    destinations.save(Actor.system(), row.pk, **same | changes)


def edit_during_the_next_request(receiver, answer=None, **changes):
    usual = receiver.answer

    def meanwhile(request):
        receiver.answer = usual
        edit(**changes)
        connection.close()
        return answer or usual(request)

    receiver.answer = meanwhile


def test_it_is_untried_until_the_receiver_takes_something(integration, api, console):
    path = integration()
    forwarding.forward_all()
    assert api("auditor").get(path).json()["state"] == "untried"
    assert "delivering" not in console("auditor").get("/integrations/").text
    Speaker().send(finding())
    forwarding.forward_all()
    assert api("auditor").get(path).json()["state"] == "delivering"


@pytest.mark.parametrize("answer", [DOWN, REJECTS_ONE])
def test_a_failed_test_stands_until_a_success(integration, receiver, api, answer):
    path, works, admin = integration("otlp"), receiver.answer, api("admin")
    receiver.answer = lambda _: answer
    assert admin.post(f"{path}test/").json()["code"] == "undelivered"
    edit(name="renamed")
    with later(hours=1):
        forwarding.forward_all()
    assert state() == "failing"
    receiver.answer = works
    assert admin.post(f"{path}test/").status_code == 204
    assert (state(), admin.get(path).json()["error"]) == ("delivering", "")


def test_a_batch_that_is_rejected_in_full_is_a_failure(integration, receiver):
    integration("otlp")
    receiver.answer, device = lambda _: REJECTS_ONE, Speaker()
    device.send(finding())
    for minutes in (0, 1):
        with later(minutes=minutes):
            forwarding.forward_all()
        assert (state(), Destination.objects.get().last_sent) == ("failing", None)
    assert len(receiver.taken) == 1
    device.send(finding(), finding())
    with later(minutes=2):
        forwarding.forward_all()
    assert state() == "delivering"


@pytest.mark.parametrize("status", [200, 503])
def test_a_new_address_is_untried(integration, receiver, api, status):
    path = integration()
    receiver.answer = lambda _: (status, "", {})
    api("admin").post(f"{path}test/")
    edit(url=f"{receiver.url}/elsewhere")
    shown = api("auditor").get(path).json()
    assert (shown["state"], shown["error"], shown["failing_since"]) == ("untried", "", None)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("answer", [None, DOWN])
def test_a_late_answer_from_the_old_address_says_nothing_of_the_new(integration, receiver, answer):
    integration()
    Speaker().send(finding())
    edit_during_the_next_request(receiver, answer, url=f"{receiver.url}/new")
    forwarding.forward_all()
    assert state() == "untried"
    forwarding.forward_all()
    assert (state(), receiver.taken[-1].path) == ("delivering", "/new")


def test_an_edit_with_backfill_sends_what_is_stored(integration, receiver, api):
    Speaker().send(finding(rule="base/before"))
    body = {"name": "hook", "kind": "webhook", "url": receiver.url, "streams": ["events"]}
    assert api("admin").put(integration(), body | {"backfill": True}).status_code == 200
    forwarding.forward_all()
    assert rules(receiver) == ["base/before"]


@pytest.mark.django_db(transaction=True)
def test_a_batch_under_way_does_not_undo_a_backfill(integration, receiver):
    device = Speaker()
    device.send(finding(rule="base/before"))
    integration()
    device.send(finding(rule="base/after"))
    edit_during_the_next_request(receiver, backfill=True)
    forwarding.forward_all()
    forwarding.forward_all()
    assert rules(receiver) == ["base/after", "base/before", "base/after"]
