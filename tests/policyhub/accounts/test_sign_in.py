import re
import time

import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client

from policyhub.accounts import people
from policyhub.accounts.models import AuditEntry
from tests.support.accounts import PASSWORD


def sign_in(client, password=PASSWORD, username="author", **headers):
    form = {"login": username, "password": password, "next": "/accounts/"}
    return client.post("/accounts/login/", form, **headers)


def signed_in(client):
    return client.get("/accounts/").status_code == 200


def code(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time() // 30) + steps_ahead))


def set_up_authenticator(client):
    page = client.get("/accounts/2fa/activate/", follow=True)
    if "reauthenticate" in page.request["PATH_INFO"]:
        page = client.post(page.redirect_chain[-1][0], {"password": PASSWORD}, follow=True)
    secret = page.context["form"].secret
    done = client.post("/accounts/2fa/activate/", {"code": code(secret)}, follow=True)
    return secret, re.findall(r"\b\d{8}\b", done.text.partition("<pre")[2])


def test_a_sign_in_is_audited_and_signing_out_ends_it(client, person):
    person("author")
    assert sign_in(client, username="AUTHOR").url == "/accounts/"
    entry = AuditEntry.objects.get()
    assert (entry.actor, entry.action, entry.after) == (
        "author",
        "person.sign-in",
        {"from": "127.0.0.1"},
    )
    client.post("/accounts/logout/")
    assert not signed_in(client)


def test_a_sign_in_never_leads_to_another_site(client, person):
    person("author")
    form = {"login": "author", "password": PASSWORD, "next": "https://elsewhere.example/"}
    assert client.post("/accounts/login/", form).url == "/"


def test_five_wrong_guesses_lock_the_name_from_every_address_and_host(client, person):
    person("author")
    for n in range(5):
        wrong = sign_in(client, "guess", REMOTE_ADDR=f"192.0.2.{n}", HTTP_HOST=f"localhost:{n + 1}")
        assert "not correct" in wrong.text
    assert "Too many failed login attempts" in sign_in(client).text
    assert not signed_in(client)


def test_one_address_that_keeps_trying_is_told_to_wait(client, db):
    answers = [sign_in(client, username=f"name{n}") for n in range(31)]
    assert answers[-1].status_code == 429
    assert answers[-1]["Retry-After"]


def test_a_deactivated_person_loses_their_session_and_cannot_return(client, person, actor):
    author = person("author")
    sign_in(client)
    people.change(actor("admin"), author, {"is_active": False})
    assert not signed_in(client)
    assert "deactivated" in sign_in(client).text
    assert not signed_in(client)


@pytest.mark.parametrize("route", ["signup", "password/reset", "email", "3rdparty"])
def test_nobody_can_sign_up_or_reset_a_password_unaided(client, route):
    assert client.get(f"/accounts/{route}/").status_code == 404


def test_a_changed_password_must_be_strong_and_is_audited(console):
    client = console("author")
    assert client.get("/accounts/password/").status_code == 200
    form = {"oldpassword": PASSWORD, "password1": "short", "password2": "short"}
    assert "too short" in client.post("/accounts/password/", form).text
    form["password1"] = form["password2"] = "a much longer phrase"
    assert client.post("/accounts/password/", form).url == "/accounts/"
    assert AuditEntry.objects.first().action == "person.change-password"
    assert sign_in(Client(), "a much longer phrase").status_code == 302


@pytest.mark.django_db(transaction=True)
def test_with_an_authenticator_the_password_is_not_enough_and_a_code_works_once(client, person):
    person("author")
    sign_in(client)
    secret, recovery = set_up_authenticator(client)
    assert AuditEntry.objects.filter(action="person.set-second-factor").exists()
    assert len(recovery) == 10
    fresh = code(secret, 1)
    for attempt, works in [
        ("000000", 0),
        (fresh, 1),
        (fresh, 0),
        (recovery[0], 1),
        (recovery[0], 0),
    ]:
        other = Client()
        assert other.get(sign_in(other).url).status_code == 200
        assert not signed_in(other)
        other.post("/accounts/2fa/authenticate/", {"code": attempt})
        assert signed_in(other) == works


def test_a_reset_removes_the_second_factor_and_ends_sessions(client, person, actor):
    author = person("author")
    sign_in(client)
    set_up_authenticator(client)
    password = people.reset_sign_in(actor("admin"), author)
    assert not signed_in(client)
    sign_in(client, password)
    assert signed_in(client)


def test_a_required_second_factor_comes_before_every_page_and_the_api(
    client, person, api, settings
):
    settings.REQUIRE_TOTP = True
    person("author")
    sign_in(client)
    for path in ("/people/", "/api/v1/people/", "/accounts/tokens/new/"):
        assert client.get(path).url == "/accounts/2fa/activate/"
    assert api("auditor").get("/api/v1/people/").status_code == 200
    set_up_authenticator(client)
    assert client.get("/people/").status_code == 200


def test_a_reset_lifts_the_lockout(client, person, actor):
    author = person("author")
    for _ in range(6):
        sign_in(client, "wrong")
    sign_in(client)
    assert not signed_in(client)
    sign_in(client, people.reset_sign_in(actor("admin"), author))
    assert signed_in(client)


def test_a_scanned_key_still_works_after_another_tab_was_sent_to_the_set_up(
    client, person, settings
):
    settings.REQUIRE_TOTP = True
    person("author")
    sign_in(client)
    page = client.get("/accounts/2fa/activate/", follow=True)
    page = client.post(page.redirect_chain[-1][0], {"password": PASSWORD}, follow=True)
    assert "Sign out" in page.text
    client.get("/devices/", follow=True)
    client.post("/accounts/2fa/activate/", {"code": code(page.context["form"].secret)})
    assert signed_in(client)
