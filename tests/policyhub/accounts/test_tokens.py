import pytest
from django.test import Client
from django.utils import timezone

from policyhub.accounts import people
from policyhub.accounts.models import AuditEntry, Token


def caller(secret):
    return Client().get("/api/v1/", headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def secret(console):
    form = {"name": "ci", "role": "admin", "days": 7}
    return console("admin").post("/accounts/tokens/new/", form, follow=True).context["secret"]


def test_a_token_acts_for_its_owner_and_cannot_approve(secret):
    permissions = ["administer", "author", "operate", "view"]
    assert caller(secret).json() == {"name": "admin", "token": "ci", "permissions": permissions}


def test_the_secret_is_stored_nowhere(secret):
    assert secret not in f"{list(Token.objects.values())}{list(AuditEntry.objects.values())}"


def test_an_expired_revoked_or_unknown_token_is_refused_as_such(secret, console):
    assert "does not know" in caller(secret + "x").json()["detail"]
    Token.objects.update(expires=timezone.now())
    assert (caller(secret).status_code, "expired" in caller(secret).json()["detail"]) == (401, True)
    console("admin").post(f"/accounts/tokens/{Token.objects.get().pk}/revoke/")
    assert "revoked" in caller(secret).json()["detail"]


def test_a_token_loses_what_its_owner_loses(secret, actor, person):
    other = actor("admin", "other")
    people.change(other, person("admin"), {"roles": ["auditor"]})
    assert caller(secret).json()["permissions"] == ["view"]
    people.change(other, person("admin"), {"is_active": False})
    assert caller(secret).status_code == 401


def test_nobody_makes_a_token_above_their_role_or_with_a_token(console, api):
    body = {"name": "ci", "role": "admin"}
    assert console("author").post("/api/v1/tokens/", body).status_code == 400
    assert api("admin").post("/api/v1/tokens/", body).status_code == 403
    made = console("admin").post("/api/v1/tokens/", body)
    assert caller(made.json()["secret"]).status_code == 200


def test_only_an_admin_sees_or_revokes_other_peoples_tokens(secret, api):
    path = f"/api/v1/tokens/{Token.objects.get().pk}/revoke/"
    author = api("author")
    assert [row["owner"] for row in author.get("/api/v1/tokens/").json()["results"]] == ["author"]
    assert author.post(path).status_code == 404
    assert api("admin", "other").post(path).json()["state"] == "revoked"


def test_reactivating_a_person_revives_neither_tokens_nor_sessions(secret, console, actor, person):
    session = console("admin")
    for active in (False, True):
        people.change(actor("admin", "other"), person("admin"), {"is_active": active})
    assert caller(secret).status_code == 401
    assert session.get("/people/").status_code == 302
