import pytest

from policyhub.accounts.models import AuditEntry, Mail
from policyhub.policies import exemption_requests
from policyhub.policies.models import Request
from tests.support.speaker import Speaker

pytestmark = pytest.mark.django_db


def test_a_request_that_is_sent_again_asks_nobody_twice(person):
    person("approver")
    device = Speaker()
    answers = [device.request_exemption(reason=reason).json() for reason in ("First", "Second")]
    assert answers[0] == answers[1] and answers[0]["state"] == "waiting"
    assert Request.objects.get().reason == "First"
    assert Mail.objects.count() == AuditEntry.objects.filter(action="request.create").count() == 1


def test_the_mail_names_the_rule_and_neither_the_reason_nor_the_command(person):
    person("approver")
    Speaker().request_exemption(reason="For the merger", command="rm payroll.csv")
    body = Mail.objects.get().body
    assert "base/no-rm" in body and "merger" not in body and "payroll" not in body


def test_the_next_check_in_tells_of_it_and_of_no_other_devices():
    asking, other = Speaker(), Speaker()
    asking.check_in()
    asking.request_exemption()
    assert [outcome.reference for outcome in asking.check_in().requests] == ["r1"]
    assert other.check_in().requests == []


def test_blank_and_repeated_rules_are_left_out():
    answer = Speaker().request_exemption(other_rules=["a/b", " ", "base/no-rm", "a/b"])
    assert answer.json()["other_rules"] == ["a/b"]


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"reason": " "}, 400),
        ({"reference": ""}, 400),
        ({"reason": "x" * 2_001}, 413),
        ({"other_rules": [f"base/r{n}" for n in range(21)]}, 413),
    ],
)
def test_a_request_that_is_blank_or_too_large_is_refused(fields, status):
    assert Speaker().request_exemption(**fields).status_code == status
    assert not Request.objects.exists()


def test_an_answered_request_makes_room_for_another(actor, monkeypatch):
    monkeypatch.setattr(exemption_requests, "MAX_WAITING", 1)
    device = Speaker()
    device.request_exemption()
    assert device.request_exemption(reference="r2").status_code == 409
    exemption_requests.refuse(actor("approver"), Request.objects.get())
    assert device.request_exemption(reference="r2").status_code == 200
