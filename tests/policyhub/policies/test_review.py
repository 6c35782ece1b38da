from datetime import timedelta

import pytest
from django.utils import timezone

from policyhub.errors import Conflict, Forbidden
from policyhub.groups import proposals
from policyhub.policies import (
    bundles,
    delivery,
    drafts,
    exemption_requests,
    publishing,
    review,
    rollback,
    settings,
)
from policyhub.policies.models import Change, PolicySet, Request
from policyhub.policies.stages import EVERYONE
from tests.support.fleet import make_device
from tests.support.policies import exempt, in_days, publish, set_text, stable_number
from tests.support.speaker import Speaker


@pytest.fixture(autouse=True)
def approvals(actor):
    publish(more="except_groups: [lab]")
    publish(program="dd", more="except_groups: [lab]")
    settings.require_approvals(actor("admin"), True, "")


def test_only_a_second_person_can_approve_and_never_with_a_token(actor, api):
    change = publish(program="mv", by=actor("admin")).change
    assert stable_number() == 2
    with pytest.raises(Forbidden, match="someone else"):
        review.approve(actor("admin"), change)
    assert api("admin", "second").post(f"/api/v1/changes/{change.pk}/approve/").status_code == 403
    review.approve(actor("approver"), change)
    assert (stable_number(), PolicySet.objects.get().stable.approved_by) == (3, "approver")


def test_whoever_edited_the_draft_cannot_approve_and_a_later_edit_voids_the_review(actor):
    def edit(who, program):
        draft = PolicySet.objects.get()
        return drafts.save(actor(*who), draft, set_text(program=program), draft.revision)

    draft = edit(("admin", "editor"), "mv")
    change = publishing.publish_draft(actor("author"), draft, draft.revision, EVERYONE, "").change
    with pytest.raises(Forbidden):
        review.approve(actor("admin", "editor"), change)
    edit(("author",), "cp")
    with pytest.raises(Conflict, match="voided"):
        review.approve(actor("approver"), change)
    assert stable_number() == 2


def test_the_diff_shows_script_bodies_and_expanded_packs(actor, api):
    more = "packs: [git]\nhooks: {stop: [{script: a.sh, os: linux}]}\n"
    more += "scripts: {a.sh: echo in-the-body}"
    change = publish(more=more, by=actor("author")).change
    shown = str(api("auditor").get(f"/api/v1/changes/{change.pk}/").json()["parts"])
    assert "+echo in-the-body" in shown and "git.force-push" in shown and "no-dd" in shown


def test_every_way_of_loosening_waits_for_review(actor, api):
    admin, device = api("admin"), make_device()
    before = delivery.current().index
    terms = {"rule": "base/no-dd", "device": device.pk, "reason": "x"}
    answers = [
        admin.patch("/api/v1/settings/", {"on_error": "allow"}),
        admin.put("/api/v1/settings/approvals/", {"approvals": False}),
        admin.post("/api/v1/exemptions/", terms | {"expires": timezone.now() + timedelta(days=1)}),
        admin.post("/api/v1/sets/base/retire/"),
    ]
    assert [answer.status_code for answer in answers] == [202] * 4
    assert proposals.propose(actor("operator"), {device.pk: (["harmless"], [])}) is None
    move = proposals.propose(actor("operator"), {device.pk: (["lab"], [])})
    device.refresh_from_db()
    assert (delivery.current().index, device.groups) == (before, ["harmless"])
    assert move.details["effects"] == ["loses the set base"]
    for change in Change.objects.filter(state="review").order_by("id"):
        review.approve(actor("approver"), change)
    device.refresh_from_db()
    after = delivery.current().index
    assert (stable_number(), after["settings"]["on_error"], len(after["exemptions"])) == (
        None,
        "allow",
        1,
    )
    assert device.groups == ["harmless", "lab"]


def test_a_rollback_needs_no_second_person(actor):
    rollback.roll_back(actor("author"), PolicySet.objects.get(), None)
    assert stable_number() == 1


def test_discarding_a_drafts_edits(actor, console):
    draft = PolicySet.objects.get()
    draft = drafts.save(actor("author"), draft, "broken: [", draft.revision)
    assert "/sets/base/discard/" in console("author").get("/sets/base/").text
    console("author").post("/sets/base/discard/", {"revision": draft.revision})
    assert PolicySet.objects.get().draft == draft.stable.source


def test_a_proposal_says_when_the_same_was_rejected(actor, console):
    review.reject(actor("approver"), publish(program="mv").change, "Too broad.")
    again = publish(program="mv")
    assert "approver rejected the same" in again.effects[0]
    assert "Too broad." in console("approver").get(again.change.get_absolute_url()).text
    assert not publish(program="cp").effects


def test_each_function_checks_the_role_itself_whatever_route_calls_it(actor):
    auditor, change, policy_set = actor("auditor"), publish().change, PolicySet.objects.get()
    Speaker().request_exemption(rule="base/no-dd")
    for attempt in (
        lambda: review.approve(auditor, change),
        lambda: review.reject(auditor, change),
        lambda: publishing.publish_draft(auditor, policy_set, policy_set.revision),
        lambda: settings.propose(auditor, {"on_error": "allow"}),
        lambda: settings.require_approvals(auditor, False),
        lambda: exempt("base/no-dd", repo="example.com/shop", by=auditor),
        lambda: exemption_requests.grant(auditor, Request.objects.get(), in_days(1)),
        lambda: exemption_requests.refuse(auditor, Request.objects.get()),
        lambda: bundles.export(auditor, []),
    ):
        with pytest.raises(Forbidden):
            attempt()
