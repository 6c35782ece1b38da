import pytest

from policyhub.accounts.models import AuditEntry
from policyhub.policies.models import Exemption
from tests.support.fleet import make_device
from tests.support.pages import Form, text_of
from tests.support.policies import exempt, exempted_rules, publish, require_approvals
from tests.support.speaker import Speaker

LIST, NEW = "/exemptions/", "/exemptions/new/"
TYPED = {"rule": "base/no-rm", "reason": "A migration"}


@pytest.fixture(autouse=True)
def live_set(db):
    publish()


def test_a_second_click_makes_no_second_exemption(console):
    device = make_device(serial="C02XYZ")
    form = Form(console("author"), NEW, "Exempt")
    for _ in range(2):
        form.send(TYPED, device="c02xyz")
    assert Exemption.objects.get().device == device


def test_a_name_that_two_devices_share_exempts_neither_until_an_id_is_given(console):
    first, second = make_device("laptop"), make_device("laptop")
    form = Form(console("author"), NEW, "Exempt")
    assert f"their ids: {first.pk}, {second.pk}." in text_of(form.send(TYPED, device="laptop"))
    assert "No active device has that name" in text_of(form.send(TYPED, device="desktop"))
    form.send(TYPED, device=second.pk)
    assert Exemption.objects.get().device == second


def test_with_approvals_on_it_waits_and_the_list_says_so(console):
    require_approvals()
    client = console("author")
    Form(client, NEW, "Send for review").send(TYPED, repo="git.example.com/acme/*")
    assert "1 exemption awaits approval" in text_of(client.get(LIST))
    assert exempted_rules() == []


def test_a_revocation_needs_no_approval_and_a_stale_page_does_not_repeat_it(console):
    exempt(repo="git.example.com/acme/shop")
    require_approvals()
    stale = Form(console("author", "second"), LIST, "Revoke")
    assert "Revoked." in text_of(Form(console("author"), LIST, "Revoke").send())
    assert exempted_rules() == []
    assert "already revoked" in text_of(stale.send())
    assert AuditEntry.objects.get(action="exemption.revoke").actor == "author"


def test_a_groups_exemption_counts_only_its_members_who_have_synced_since(console):
    member, late, outsider = Speaker(groups=["web"]), Speaker(groups=["web"]), Speaker()
    late.pull()
    exempt(group="web")
    member.pull()
    outsider.pull()
    assert "held by 1 of 2 devices" in text_of(console("auditor").get(LIST))


def test_the_search_leaves_out_what_does_not_match(console):
    for name in ("shop", "blog"):
        exempt(repo=f"git.example.com/acme/{name}")
    found = text_of(console("auditor").get(LIST, {"q": "SHOP"}))
    assert "acme/shop" in found and "acme/blog" not in found


def test_the_list_shows_only_the_requests_that_still_wait(console):
    device = Speaker()
    device.request_exemption(reason="Answered since")
    exempt(device=device.id)
    device.request_exemption(reference="r2", reason="Still open")
    listed = text_of(console("auditor").get(LIST))
    assert "Still open" in listed and "Answered since" not in listed
