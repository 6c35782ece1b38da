import pytest

from policyhub.errors import Conflict
from policyhub.fleet.models import Group
from policyhub.groups import editing, proposals
from policyhub.policies import changes, index, review, settings
from tests.support.fleet import make_device
from tests.support.pages import Form, text_of
from tests.support.policies import publish


def test_a_stale_form_keeps_what_a_colleague_changed_meanwhile(console, actor):
    form = Form(console("admin"), "/settings/", "Save")
    newer = {"on_error": "allow", "fail_closed": True, "agents": ["codex"]}
    settings.propose(actor("admin", "other"), newer)
    form.send(linger_ms=77)
    assert index.settings().items() >= (newer | {"linger_ms": 77}).items()


def test_a_setting_that_both_changed_is_shown_before_it_is_replaced(console, actor):
    client = console("admin")
    form = Form(client, "/settings/", "Save")
    settings.propose(actor("admin", "other"), {"linger_ms": 500})
    page = form.send(linger_ms=77)
    assert "changed this to “500”" in text_of(page) and index.settings()["linger_ms"] == 500
    Form(client, page, "Save").send()
    assert index.settings()["linger_ms"] == 77


def test_two_proposals_wait_side_by_side_and_only_an_overlap_is_voided(actor):
    settings.require_approvals(actor("admin"), True)
    proposed = [
        settings.propose(actor("admin"), values)
        for values in ({"linger_ms": 5}, {"on_error": "allow"}, {"linger_ms": 6})
    ]
    assert changes.waiting().count() == 3
    for change in proposed[:2]:
        review.approve(actor("approver"), change)
    assert index.settings().items() >= {"linger_ms": 5, "on_error": "allow"}.items()
    assert not changes.waiting().exists()


def test_moving_a_device_to_where_it_sends_its_commands_is_reviewed(actor):
    device, _ = make_device(), make_device(groups=["watched"])
    settings.propose(actor("admin"), {"telemetry": "commands", "telemetry_groups": ["watched"]})
    settings.require_approvals(actor("admin"), True)
    change = proposals.propose(actor("operator"), {device.pk: (["watched"], [])})
    device.refresh_from_db()
    assert (change.state, device.groups) == ("review", [])
    assert change.details["effects"] == ["starts to send its commands"]


@pytest.mark.parametrize("naming", ["set", "settings"])
def test_a_group_that_a_review_names_cannot_be_deleted(actor, naming):
    group = Group.objects.create(name="web")
    settings.require_approvals(actor("admin"), True)
    if naming == "set":
        publish(more="except_groups: [web]", by=actor("author"))
    else:
        settings.propose(actor("admin"), {"telemetry_groups": ["web"]})
    with pytest.raises(Conflict, match="the review of"):
        editing.delete(actor("operator"), group)


def test_leaving_an_agent_out_is_reviewed_and_until_then_the_index_does_not_name_it(api, actor):
    settings.require_approvals(actor("admin"), True)
    client = api("admin")
    assert client.get("/api/v1/settings/").json()["except_agents"] == []
    wrong = client.patch("/api/v1/settings/", {"except_agents": ["gemni"]}, format="json")
    assert wrong.status_code == 400 and "gemini" in wrong.json()["detail"]
    answer = client.patch("/api/v1/settings/", {"except_agents": ["gemini"]}, format="json")
    assert answer.status_code == 202 and "except_agents" not in index.build()["settings"]
    review.approve(actor("approver"), changes.waiting().get())
    assert index.build()["settings"]["except_agents"] == ["gemini"]
