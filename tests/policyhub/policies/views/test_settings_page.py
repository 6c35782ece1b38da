import pytest

from policyhub.policies import changes, review
from policyhub.policies.models import Change
from tests.support.pages import Form, text_of
from tests.support.policies import publish, require_approvals, signed_index
from tests.support.speaker import Speaker

PAGE = "/settings/"


def test_it_counts_the_devices_that_hold_the_signed_settings(console):
    quick, slow = Speaker(), Speaker()
    slow.pull()
    client = console("admin")
    Form(client, PAGE, "Save").send(on_error="allow")
    quick.pull()
    publish()
    assert "1 of 2 devices hold the signed ones" in text_of(client.get(PAGE))


def test_saving_it_untouched_proposes_nothing(console):
    assert "Nothing changed" in text_of(Form(console("admin"), PAGE, "Save").send())
    assert not Change.objects.exists()


def test_an_event_that_clients_know_is_refused_and_the_rest_is_not_saved(console):
    page = Form(console("admin"), PAGE, "Save").send(extra_events="newEvent; STOP", linger_ms=7)
    assert "Clients already know the event stop." in text_of(page)
    assert signed_index()["settings"]["linger_ms"] == 50


def test_approvals_go_on_at_once_and_off_only_with_a_second_person(console, actor):
    client = console("admin")
    Form(client, PAGE, "Turn approvals on").send()
    assert changes.approvals_on()
    Form(client, PAGE, "Propose to turn them off").send()
    assert "A change awaits approval: Turn approvals off" in text_of(client.get(PAGE))
    assert changes.approvals_on()
    assert review.approve(actor("approver"), changes.waiting().get()).state == "live"
    assert not changes.approvals_on()


def test_a_stale_button_does_not_ask_for_approvals_that_are_on_already(console):
    stale = Form(console("admin"), PAGE, "Turn approvals on")
    require_approvals()
    assert "Nothing changed" in text_of(stale.send()) and not changes.waiting().exists()


def test_the_reviewer_sees_the_old_and_the_new_value(console):
    require_approvals()
    page = text_of(Form(console("admin"), PAGE, "Send for review").send(on_error="allow"))
    assert "on_error: deny" in page and "on_error: allow" in page and "linger_ms" not in page


@pytest.mark.parametrize("role", ["author", "approver"])
def test_only_an_admin_changes_anything_here(console, role):
    client = console(role)
    assert "Turn approvals on" not in text_of(client.get(PAGE))
    assert client.post(PAGE, {"on_error": "allow"}).status_code == 403
    assert client.post(f"{PAGE}approvals/", {"approvals": "on"}).status_code == 403
