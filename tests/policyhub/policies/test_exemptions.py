from datetime import timedelta

import pytest
from django.utils import timezone

from agentclient.policy.messages import ExemptionRequest, RequestOutcome
from policyhub.policies import exemption_requests, exemptions
from policyhub.policies.models import Exemption, Request
from tests.support.pages import Form, text_of
from tests.support.policies import publish
from tests.support.speaker import Speaker, later


@pytest.fixture
def device(db):
    publish()
    publish("team", "dd")
    return Speaker("laptop", groups=["web"])


def tomorrow():
    return timezone.now() + timedelta(days=1)


def ask(device, **fields):
    usual = {"reference": "r1", "rule": "base/no-rm", "reason": "A migration", "user": "ab"}
    return device.ask("requests", ExemptionRequest(**usual | fields), RequestOutcome)


def lifted(device):
    device.pull()
    return sorted(entry["rule"] for entry in device.index["exemptions"])


@pytest.mark.parametrize(
    ("whom", "scope"),
    [
        ({"device": "LAPTOP"}, "device laptop"),
        ({"group": "web"}, "group web"),
        ({"repo": "git@Git.example.com:acme/shop.git"}, "repository git.example.com/acme/shop"),
    ],
)
def test_the_form_exempts_a_device_a_group_or_a_repository(device, console, whom, scope):
    form = Form(console("author"), "/exemptions/new/", "Exempt")
    assert f"{scope} active held by 0 of 1" in text_of(
        form.send(rule="base/no-rm", reason="Why", **whom)
    )
    assert lifted(device) == ["base/no-rm"]


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ({"rule": "no-rm"}, "Did you mean base/no-rm?"),
        ({"device": "laptop"}, "exactly one of"),
        ({"until": "2020-01-01"}, "must be in the future"),
    ],
)
def test_a_wrong_exemption_is_refused_with_its_cause(device, console, typed, error):
    form = Form(console("author"), "/exemptions/new/", "Exempt")
    page = text_of(form.send({"rule": "base/no-rm", "reason": "Kept", "group": "web"} | typed))
    assert error in page and "Kept" in page and not Exemption.objects.exists()


def test_the_state_filter_lists_each_state_and_a_revoked_one_has_no_expiry(device, actor, console):
    for rule in ("base/no-rm", "team/no-dd"):
        exemptions.propose(actor("author"), exemptions.Terms(rule, "Why", tomorrow(), group="web"))
    exemptions.revoke(actor("author"), Exemption.objects.get(rule="team/no-dd"))
    client = console("auditor")
    active = text_of(client.get("/exemptions/"))
    assert "active expired revoked" in active and "in 24 hours" in active and "no-dd" not in active
    revoked = text_of(client.get("/exemptions/?state=revoked"))
    assert "team/no-dd" in revoked and "in 24 hours" not in revoked
    with later(days=2):
        assert "base/no-rm" in text_of(console("auditor").get("/exemptions/?state=expired"))


def test_the_approver_sees_the_attached_command_as_text(device, console):
    ask(device, command="rm <b>old</b>\u202e.log")
    page = console("approver").get(Request.objects.get().get_absolute_url())
    assert "rm &lt;b&gt;old&lt;/b&gt;" in page.text and "\u202e" not in page.text


def test_one_request_and_one_grant_lift_every_rule_that_blocks_a_command(device, console):
    assert ask(device, other_rules=["team/no-dd"]).other_rules == ["team/no-dd"]
    form = Form(console("approver"), Request.objects.get().get_absolute_url(), "Grant")
    assert "The rule team/no-dd" in text_of(form.page)
    form.send()
    assert lifted(device) == ["base/no-rm", "team/no-dd"]
    assert [outcome.state for outcome in device.check_in().requests] == ["granted"]


def test_a_second_approver_cannot_overrule_the_first_from_a_stale_page(device, console):
    ask(device)
    address = Request.objects.get().get_absolute_url()
    stale = Form(console("approver", "second"), address, "Grant")
    Form(console("approver"), address, "Refuse").send(note="Not now")
    assert "already refused" in text_of(stale.send())
    assert lifted(device) == [] and device.check_in().requests[0].note == "Not now"


def test_an_approver_revokes_their_own_grant_and_nobody_elses(device, actor, console):
    ask(device)
    granted = exemption_requests.grant(
        actor("approver"), Request.objects.get(), tomorrow()
    ).exemption
    other = console("approver", "second")
    assert other.post(f"/api/v1/exemptions/{granted.pk}/revoke/").status_code == 403
    assert "Revoke" not in text_of(other.get("/exemptions/"))
    Form(console("approver"), "/exemptions/", "Revoke").send()
    assert lifted(device) == [] and device.check_in().requests[0].state == "refused"


def test_a_request_names_the_one_rule_that_was_revoked(device, actor, console):
    ask(device, other_rules=["team/no-dd"])
    exemption_requests.grant(actor("approver"), Request.objects.get(), tomorrow())
    exemptions.revoke(actor("author"), Exemption.objects.get(rule="team/no-dd"))
    assert lifted(device) == ["base/no-rm"]
    assert device.check_in().requests[0].note.endswith("later revoked for team/no-dd.")
    listed = text_of(console("auditor").get("/exemptions/requests/"))
    assert "revoked granted by approver" in listed
