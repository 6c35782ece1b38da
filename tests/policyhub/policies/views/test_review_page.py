import pytest

from policyhub.accounts.models import AuditEntry
from policyhub.policies import settings
from policyhub.policies.models import Change, Release
from policyhub.policies.stages import Stage
from tests.support.fleet import make_device
from tests.support.pages import Form, text_of
from tests.support.policies import (
    exempt,
    exempted_rules,
    publish,
    require_approvals,
    stable_number,
)
from tests.support.speaker import later

APPROVE = "Approve and publish"


@pytest.fixture
def page(actor):
    """The address of a release that `author` has sent for review."""
    publish()
    require_approvals()
    return publish(program="dd", by=actor("author")).change.get_absolute_url()


def test_an_approver_sees_the_diff_and_its_reach_and_publishes_it(page, console):
    make_device()
    form = Form(console("approver"), page, APPROVE)
    shown = text_of(form.page)
    assert "Against base #1" in shown and "base/no-dd" in shown and "1 enrolled device" in shown
    after = text_of(form.send(note="Checked with the team"))
    assert "Approved. At their next check-in, #2 goes to everyone." in after
    assert "Checked with the team" in after and "Against base #1" in after
    assert stable_number() == 2
    entry = AuditEntry.objects.get(action="change.approve")
    assert (entry.actor, entry.after) == ("approver", {"note": "Checked with the team"})


def test_a_second_click_on_approve_makes_no_second_release(page, console):
    form = Form(console("approver"), page, APPROVE)
    form.send()
    assert "nothing was done twice" in text_of(form.send())
    assert Release.objects.count() == 2


def test_a_rejection_publishes_nothing_and_a_stale_page_cannot_undo_it(page, console):
    stale = Form(console("approver", "second"), page, APPROVE)
    Form(console("approver"), page, "Reject").send(note="Too broad.")
    assert "no longer in review: rejected. Too broad." in text_of(stale.send())
    assert stable_number() == 1
    assert AuditEntry.objects.get(action="change.reject").after == {"note": "Too broad."}


@pytest.mark.parametrize(("role", "button"), [("admin", "Reject"), ("author", "Withdraw")])
def test_a_stale_page_cannot_take_back_an_approval(page, console, role, button):
    stale = Form(console(role), page, button)
    Form(console("approver"), page, APPROVE).send()
    assert "no longer in review: published" in text_of(stale.send())
    assert Change.objects.first().state == "live"


def test_a_page_cannot_approve_a_text_that_a_newer_one_has_replaced(page, console, actor):
    stale = Form(console("approver"), page, APPROVE)
    publish(program="mv", by=actor("author"))
    assert "A later change took its place" in text_of(stale.send())
    assert stable_number() == 1


def test_whoever_sends_the_same_text_again_becomes_an_author_who_cannot_approve(
    page, console, actor
):
    assert publish(program="dd", by=actor("admin")).change.get_absolute_url() == page
    client = console("admin")
    shown = text_of(client.get(page))
    assert "someone else must approve it" in shown and APPROVE not in shown
    client.post(f"{page}approve/")
    assert stable_number() == 1


@pytest.mark.parametrize("who", ["author", "admin"])
def test_its_author_or_an_admin_withdraws_it(page, console, who):
    assert "Withdrawn." in text_of(Form(console(who), page, "Withdraw").send())
    assert (Change.objects.first().state, stable_number()) == ("withdrawn", 1)


def test_another_author_can_neither_decide_nor_withdraw_it(page, console):
    client = console("author", "colleague")
    shown = text_of(client.get(page))
    assert "It waits for someone with the approver" in shown and "Withdraw" not in shown
    assert [client.post(f"{page}{verb}/").status_code for verb in ("approve", "reject")] == [
        403
    ] * 2
    assert "Only an admin or the people" in text_of(client.post(f"{page}withdraw/", follow=True))
    assert Change.objects.first().state == "review"


def test_a_note_that_is_too_long_approves_nothing(page, console):
    refused = Form(console("approver"), page, APPROVE).send(note="x" * 2_001)
    assert "at most 2000 characters" in text_of(refused) and stable_number() == 1


def test_an_exemption_that_expired_while_it_waited_cannot_be_approved(page, console):
    address = exempt(repo="git.example.com/acme/shop").get_absolute_url()
    with later(days=2):
        form = Form(console("approver"), address, APPROVE)
        assert "git.example.com/acme/shop" in text_of(form.page)
        assert "has expired while it waited" in text_of(form.send())
    assert exempted_rules() == [] and Change.objects.first().state == "review"


def test_the_list_keeps_what_waits_apart_from_the_history(page, console):
    waiting, history = text_of(console("auditor").get("/reviews/")).split("History")
    assert waiting.count("Publish base") == history.count("Publish base") == 1


def test_an_approved_pilot_shows_its_own_rollout_and_a_setting_shows_none(page, console, actor):
    pilot = publish(program="mv", stage=Stage((), 10)).change.get_absolute_url()
    shown = text_of(Form(console("approver"), pilot, APPROVE).send())
    assert "Rollout Running" in shown and "On devices now" in shown
    setting = settings.propose(actor("admin"), {"linger_ms": 7}).get_absolute_url()
    shown = text_of(Form(console("approver"), setting, APPROVE).send())
    assert "Approved. Devices follow at their next check-in." in shown and "Rollout" not in shown
