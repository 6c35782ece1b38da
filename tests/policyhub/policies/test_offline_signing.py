"""While a change waits for the key holder, nothing claims that devices have it."""

from datetime import timedelta

import pytest
from django.utils import timezone

from agentclient.policy.messages import ExemptionRequest, RequestOutcome
from policyhub.policies import exemption_requests, exemptions, rollback, settings
from policyhub.policies.models import Exemption, PolicySet, Request, Rollout
from policyhub.policies.rollouts import control
from policyhub.policies.stages import EVERYONE, Stage
from tests.support.pages import Form, markup_of, text_of
from tests.support.policies import publish
from tests.support.speaker import Speaker
from tests.support.trust import go_offline


@pytest.fixture
def sign(actor, tmp_path):
    publish()
    holder = go_offline(tmp_path, actor("admin"))
    return lambda: holder.sign(actor("admin"))


@pytest.fixture
def read(console):
    return lambda path: text_of(console("auditor").get(path))


def tomorrow():
    return timezone.now() + timedelta(days=1)


def test_devices_keep_a_finished_rollout_and_a_rollback_returns_to_it(sign, actor):
    device = Speaker()
    publish(program="dd", stage=Stage((), 10))
    sign()
    control.advance(actor("author"), Rollout.objects.get(), EVERYONE)
    assert device.pull() == {"base": 2}
    publish(program="mkfs")
    assert device.pull() == {"base": 2}
    sign()
    assert device.pull() == {"base": 3}
    rollback.roll_back(actor("author"), PolicySet.objects.get())
    sign()
    assert device.pull() == {"base": 2}


def test_an_unsigned_release_is_not_called_live(sign, read):
    change = publish(program="dd").change
    assert "#2 awaits signature #1 live until signed" in read("/sets/")
    for path in ("/sets/base/", change.get_absolute_url()):
        assert "Until then, #1 goes to everyone. After it, #2 goes to everyone." in read(path)
    sign()
    assert "#2 live" in read("/sets/") and "#1" not in read("/sets/")
    assert "Signed" in read(change.get_absolute_url())


def test_an_unsigned_rollout_goes_to_nobody(sign, read, console, api):
    Speaker()
    publish(program="dd", stage=Stage((), 99))
    address = Rollout.objects.get().get_absolute_url()
    assert "awaits signature" in read("/rollouts/") and "No device has it yet" in read(address)
    assert api("auditor").get(f"/api/v1{address}health/").json()["candidate"]["devices"] == 0
    page = Form(console("author"), address, "Roll out").send(percent=100)
    assert "Until then, #1 goes to everyone." in text_of(page)


def test_halting_an_unsigned_rollout_says_that_it_halts_the_one_before(sign, console):
    publish(program="dd", stage=Stage((), 50))
    sign()
    client = console("author")
    assert "Halt that too" not in markup_of(client.get(Rollout.objects.get().get_absolute_url()))
    publish(program="mv", stage=Stage((), 50))
    page = client.get(Rollout.objects.first().get_absolute_url())
    assert "its devices have #2. Halt that too" in page.text


def test_a_retired_set_is_live_until_that_is_signed(sign, read, console):
    form = Form(console("author"), "/sets/base/", "Retire")
    assert "Once the key holder has signed, each device drops" in form.page.text
    assert "Retired" not in text_of(form.send())
    assert "#1 live until signed" in read("/sets/")
    sign()
    assert "base retired" in read("/sets/")


def test_an_exemption_follows_the_signature_and_then_the_device(sign, read, actor, console):
    device = Speaker()
    terms = exemptions.Terms("base/no-rm", "Why", tomorrow(), device=device.id)
    exemptions.propose(actor("author"), terms)
    assert "awaits signature" in read("/exemptions/")
    sign()
    assert "active held by 0 of 1 device" in read("/exemptions/")
    device.pull()
    assert "active held by 1 of 1 device" in read("/exemptions/")
    page = text_of(Form(console("author"), "/exemptions/", "Revoke").send())
    assert "in force until signed" in page and "Revoked" not in page
    sign()
    assert "revoked still held by 1 device" in read("/exemptions/?state=revoked")
    assert "revoked The device holds it" in read(f"/devices/{device.id}/")
    device.pull()
    assert "still held" not in read("/exemptions/?state=revoked")


def test_a_developer_is_not_told_of_a_grant_that_is_unsigned(sign, read, actor):
    device = Speaker()
    asked = ExemptionRequest(reference="r1", rule="base/no-rm", reason="Why", user="ab")
    device.ask("requests", asked, RequestOutcome)
    exemption_requests.grant(actor("approver"), Request.objects.get(), tomorrow())
    assert device.check_in().requests[0].state == "waiting"
    assert "awaits signature" in read("/exemptions/requests/")
    sign()
    assert device.check_in().requests[0].state == "granted" and Exemption.objects.get().in_force


def test_unsigned_settings_are_named(sign, read, actor, api):
    settings.propose(actor("admin"), {"on_error": "allow"})
    assert "Devices keep the earlier on_error" in read("/settings/")
    assert api("auditor").get("/api/v1/settings/").json()["unsigned"] == ["on_error"]
    sign()
    assert "Devices keep" not in read("/settings/")


def test_a_change_that_is_overtaken_before_the_signature_is_never_called_published(sign):
    first, second = publish(program="dd").change, publish(program="mkfs").change
    sign()
    first.refresh_from_db()
    second.refresh_from_db()
    assert (first.state, second.state) == ("voided", "live")


def test_an_overtaken_rollback_is_voided(sign, actor):
    for program in ("dd", "mkfs"):
        publish(program=program)
        sign()
    for _ in range(2):
        rollback.roll_back(actor("author"), PolicySet.objects.get())
    sign()
    made = PolicySet.objects.get().changes.filter(kind="rollback")
    assert [(one.release.number, one.state) for one in made] == [(1, "live"), (2, "voided")]
