"""A device that has left, or has been shut out, is not shown as guarded."""

import pytest

from agentclient.policy.messages import ForeignHook
from policyhub.devices import lifecycle
from policyhub.fleet.models import HookApproval
from tests.support.pages import Form, text_of
from tests.support.policies import publish
from tests.support.speaker import Speaker


@pytest.fixture
def device(db):
    publish()
    return Speaker().sync()


def timeline(api, device):
    entries = api("auditor").get(f"/api/v1/devices/{device.id}/timeline/").json()
    return [(it["state"], len(it["releases"])) for it in entries if it["state"] != "unknown"]


def test_an_uninstalled_laptop_holds_nothing_and_passed_no_test(device, api, console):
    device.check_in(uninstalled=True)
    told = api("auditor").get(f"/api/v1/devices/{device.id}/").json()
    assert told["releases"] == [] and told["report"]["agents"][0]["self_test"] == "skipped"
    assert timeline(api, device)[:2] == [("unprotected", 0), ("installed", 1)]
    page = text_of(console("auditor").get(f"/devices/{device.id}/"))
    assert "passed" not in page and "base nothing" in page


def test_a_revocation_is_in_the_timeline_and_the_device_is_offered_nothing(device, api, actor):
    lifecycle.change(actor("operator"), device.record, "revoke")
    (newest, *_) = api("auditor").get(f"/api/v1/devices/{device.id}/timeline/").json()
    assert newest["reason"].startswith("Revoked") and not newest["reported"]
    assert api("auditor").get(f"/api/v1/devices/{device.id}/").json()["offered"] == {}
    lifecycle.change(actor("operator"), device.record, "reinstate")
    device.sync()
    assert timeline(api, device)[:3] == [("installed", 1), ("unprotected", 0), ("installed", 1)]


def test_the_count_of_holders_leads_to_those_devices(device, api):
    Speaker()
    (counts,) = api("auditor").get("/api/v1/sets/base/holdings/").json()
    assert (counts["offered"], counts["held"]) == (2, 1)
    rows = api("auditor").get("/api/v1/devices/", {"release": counts["digest"]}).json()["results"]
    assert [row["id"] for row in rows] == [device.id]


def test_an_approver_can_approve_a_foreign_hook(device, console):
    hook = ForeignHook(agent="cursor", layer="user", event="stop", program="x", digest="a" * 64)
    device.sync(foreign_hooks=[hook])
    Form(console("approver"), "/other-hooks/", "Approve").send()
    assert HookApproval.objects.get().approved_by == "approver"
