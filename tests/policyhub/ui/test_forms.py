"""What holds for every form: a second click, a stale page, a session that ends."""

import pytest
from django.test import Client

from policyhub.accounts import audit, people
from policyhub.accounts.models import Token, User
from policyhub.devices import lifecycle
from policyhub.fleet.models import EnrollmentToken, Group
from policyhub.policies.models import PolicySet
from tests.support.fleet import make_device
from tests.support.pages import Form, text_of
from tests.support.policies import publish

ONCE = [
    ("/accounts/tokens/new/", "Create token", {"name": "ci"}, Token, "secret"),
    ("/enrollment/new/", "Create", {}, EnrollmentToken, "config"),
    ("/people/new/", "Add person", {"username": "new", "roles": "auditor"}, User, "password"),
]


@pytest.mark.parametrize(("address", "button", "typed", "model", "secret"), ONCE)
def test_a_secret_is_made_and_shown_once(console, address, button, typed, model, secret):
    client = console("admin")
    form, before = Form(client, address, button), model.objects.count()
    shown = form.send(typed)
    assert shown.redirect_chain and shown.context[secret]
    assert client.get(shown.redirect_chain[-1][0]).status_code == 410
    assert form.send(typed).status_code == 410
    assert model.objects.count() == before + 1


def test_a_secret_is_for_the_person_who_made_it(console):
    address = console("admin").post(
        "/accounts/tokens/new/", {"name": "a", "role": "admin", "days": 1}
    )
    assert console("admin", "other").get(address.url).status_code == 410


def test_reloading_a_new_password_does_not_make_another(console, person):
    form = Form(console("admin"), f"/people/{person('author').pk}/", "Reset sign-in")
    password = form.send().context["password"]
    form.send()
    assert User.objects.get(username="author").check_password(password)


def test_a_second_click_downloads_the_same_kit(console, settings):
    settings.PUBLIC_URL = "https://hub.example.com"
    form = Form(console("operator"), "/kits/", "Download the kit")
    assert form.send().getvalue() == form.send().getvalue()
    assert EnrollmentToken.objects.count() == 1


def test_a_button_on_a_stale_page_does_nothing(console, actor):
    device = make_device()
    lifecycle.change(actor("operator"), device, "revoke")
    form = Form(console("operator"), device.get_absolute_url(), "Reinstate")
    lifecycle.change(actor("admin"), device, "retire")
    assert "out of date: admin changed" in text_of(form.send())
    device.refresh_from_db()
    assert device.standing == "retired"


def test_shutting_out_a_device_or_a_person_is_never_stale(console, actor, person):
    device, author, client = make_device(), person("author"), console("admin")
    revoke = Form(client, device.get_absolute_url(), "Revoke")
    deactivate = Form(client, f"/people/{author.pk}/", "Deactivate")
    audit.record(actor("operator"), "device.groups", device)
    people.change(actor("admin", "other"), author, {"name": "Renamed"})
    revoke.send()
    deactivate.send()
    device.refresh_from_db()
    author.refresh_from_db()
    assert (device.standing, author.is_active, author.name) == ("revoked", False, "Renamed")


def test_only_a_second_rollback_in_a_row_asks_first(console):
    for program in ("rm", "dd", "mv"):
        publish(program=program)
    form = Form(console("author"), "/sets/base/", "Roll back to #2")
    assert "rolled back already" not in form.page.text
    assert 'data-confirm="This set has been rolled back already' in form.send().text


def test_a_retirement_does_not_take_a_release_that_the_person_has_not_seen(console):
    publish()
    form = Form(console("author"), "/sets/base/", "Retire")
    publish(program="dd")
    assert "out of date" in text_of(form.send()) and PolicySet.objects.get().stable.number == 2


def test_a_stale_person_form_does_not_give_back_a_role(console, actor, person):
    author = person("author")
    form = Form(console("admin"), f"/people/{author.pk}/", "Save")
    people.change(actor("admin", "other"), author, {"roles": ["auditor"]})
    form.send(name="Renamed")
    author.refresh_from_db()
    assert (author.name, author.roles) == ("Renamed", ["auditor"])


def test_a_form_outlives_its_session(console, person):
    client = console("operator")
    form = Form(client, "/groups/new/", "Create")
    client.logout()
    page = form.send(name="web", description="Typed with care")
    assert page.status_code == 401 and "Typed with care" in text_of(page)
    client.force_login(person("operator"))
    Form.on_error_page(client, page).send()
    assert Group.objects.get().description == "Typed with care"


def test_another_sites_form_is_never_offered_for_sending(db):
    page = Client(enforce_csrf_checks=True).post("/groups/new/", {"name": "planted"})
    assert page.status_code == 403 and "planted" not in page.text


def test_one_persons_form_cannot_be_sent_by_another(console):
    form = Form(console("operator"), "/groups/new/", "Create")
    form.client = console("admin")
    assert form.send(name="web").status_code == 403 and not Group.objects.exists()
