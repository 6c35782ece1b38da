from django.test import Client

from policyhub.accounts.models import AuditEntry, User


def test_an_added_person_can_sign_in_with_the_password_shown(console):
    form = {"username": "second", "roles": ["approver"]}
    shown = console("admin").post("/people/new/", form, follow=True)
    assert "no-store" in shown["Cache-Control"]
    password = shown.context["password"]
    client = Client()
    client.post("/accounts/login/", {"login": "second", "password": password})
    assert client.get("/api/v1/").json()["permissions"] == ["approve", "view"]
    assert not AuditEntry.objects.filter(after_json__contains=password).exists()


def test_a_name_in_use_or_unfit_is_an_error_of_its_field(console):
    client = console("admin")
    for name in ("ADMIN", "[server]"):
        page = client.post("/people/new/", {"username": name, "roles": ["auditor"]})
        assert list(page.context["form"].errors) == ["username"]
    assert User.objects.count() == 1


def test_a_change_is_audited_with_before_and_after(console, person):
    client, author = console("admin"), person("author")
    client.post(f"/people/{author.pk}/", {"roles": ["operator"], "resolves_users": "on"})
    entry = AuditEntry.objects.get()
    assert (entry.before["roles"], entry.after["roles"]) == (["author"], ["operator"])
    assert "roles: author → operator" in client.get("/audit/").text


def test_the_last_admin_cannot_be_demoted_or_deactivated(api, person):
    client, path = api("admin"), f"/api/v1/people/{person('admin').pk}/"
    for change in ({"roles": ["auditor"]}, {"is_active": False}):
        assert "last admin" in client.patch(path, change).json()["detail"]
    person("admin", "other")
    assert client.patch(path, {"roles": ["auditor"]}).json()["roles"] == ["auditor"]


def test_a_token_can_add_a_person_but_never_gets_a_password(api):
    client = api("admin")
    added = client.post(
        "/api/v1/people/", {"username": "new", "roles": ["approver"], "password": "x"}
    )
    assert (added.status_code, added.json()["password"]) == (201, None)
    assert not User.objects.get(username="new").has_usable_password()
    assert client.post(f"/api/v1/people/{added.json()['id']}/reset-sign-in/").status_code == 403
