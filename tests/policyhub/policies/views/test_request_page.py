from datetime import UTC, datetime, time

import pytest

from policyhub.policies.models import Exemption, Request
from tests.support.pages import Form, text_of
from tests.support.policies import exempted_rules, in_days, publish, require_approvals
from tests.support.speaker import Speaker


@pytest.fixture
def device(db):
    publish()
    return Speaker()


@pytest.fixture
def page(device):
    device.request_exemption()
    return Request.objects.get().get_absolute_url()


def test_a_grant_is_for_that_device_until_that_day_and_needs_no_third_person(device, page, console):
    require_approvals()
    day = in_days(3).date()
    form = Form(console("approver"), page, "Grant")
    for _ in range(2):
        form.send(until=day, note="Until Friday")
    end = int(datetime.combine(day, time(23, 59, 59), UTC).timestamp())
    device.pull()
    assert [(it["device"], it["expires"]) for it in device.index["exemptions"]] == [
        (str(device.id), end)
    ]
    (outcome,) = device.check_in().requests
    assert (outcome.state, outcome.expires, outcome.note) == ("granted", end, "Until Friday")


@pytest.mark.parametrize("typed", [{"until": "2020-01-01"}, {"until": "2999-01-01"}, {"hours": ""}])
def test_a_grant_with_no_sound_end_leaves_the_request_waiting(page, console, typed):
    refused = Form(console("approver"), page, "Grant").send(typed)
    assert "must be in the future, and within a year" in text_of(refused)
    assert Request.objects.get().state == "waiting" and not Exemption.objects.exists()


def test_a_stale_page_cannot_refuse_what_was_granted(page, console):
    stale = Form(console("approver", "second"), page, "Refuse")
    Form(console("approver"), page, "Grant").send()
    assert "approver has already granted" in text_of(stale.send())
    assert Request.objects.get().state == "granted"


def test_a_request_for_a_rule_that_is_gone_says_so_and_cannot_be_granted(page, console):
    publish(program="dd")
    form = Form(console("approver"), page, "Grant")
    assert "No release has it any more" in text_of(form.page)
    assert "No live rule or hook has the id base/no-rm" in text_of(form.send())
    assert Request.objects.get().state == "waiting"


def test_an_author_may_read_it_and_not_grant_it(page, console):
    client = console("author")
    assert "program: [rm]" in text_of(client.get(page))
    assert client.post(page, {"decision": "grant", "hours": 1}).status_code == 403
    assert exempted_rules() == []
