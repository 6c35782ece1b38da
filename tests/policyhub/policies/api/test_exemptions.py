import pytest

from policyhub.accounts.models import AuditEntry
from policyhub.policies import changes, review
from policyhub.policies.models import Exemption
from policyhub.policies.stages import Stage
from tests.support.fleet import make_device
from tests.support.policies import (
    exempt,
    exempted_rules,
    in_days,
    publish,
    require_approvals,
    signed_index,
)
from tests.support.speaker import later
from tests.support.trust import go_offline

URL, SHOP = "/api/v1/exemptions/", "git.example.com/acme/shop"


@pytest.fixture(autouse=True)
def live_set(db):
    publish()


def terms(**fields):
    return {"rule": "base/no-rm", "reason": "A migration", "expires": in_days(1)} | fields


@pytest.mark.parametrize("scope", ["device", "group", "repo"])
def test_the_index_names_one_scope_and_never_the_reason(api, scope):
    device = make_device(groups=["web"])
    value, expires = {"device": str(device.pk), "group": "web", "repo": SHOP}[scope], in_days(1)
    made = api("author").post(URL, terms(expires=expires, **{scope: value}))
    assert made.status_code == 201
    entry = {"id": str(made.json()["exemption"]), "rule": "base/no-rm", scope: value}
    assert signed_index()["exemptions"] == [entry | {"expires": int(expires.timestamp())}]
    assert AuditEntry.objects.get(action="exemption.create").after["reason"] == "A migration"


def test_each_form_of_a_clone_address_names_the_same_repository(api):
    client = api("author")
    for address in (f"https://me@{SHOP}.git/", "ssh://git@git.example.com:2222/Acme/Shop"):
        client.post(URL, terms(repo=address))
    assert [entry["repo"] for entry in signed_index()["exemptions"]] == [SHOP, SHOP]


@pytest.mark.parametrize(
    ("fields", "detail"),
    [
        ({}, "exactly one of"),
        ({"repo": "git.example.com"}, "as host/path"),
        ({"repo": "git.example.com/acme/my shop"}, "as host/path"),
        ({"repo": "/acme/shop"}, "as host/path"),
        ({"group": "nobody"}, "no group named nobody"),
        ({"device": 999_999}, "No active device"),
        ({"repo": SHOP, "expires": "2999-01-01T00:00:00Z"}, "within a year"),
        ({"repo": SHOP, "rule": "base/no-rn"}, "Did you mean base/no-rm?"),
    ],
)
def test_wrong_terms_are_refused_with_their_cause(api, fields, detail):
    refusal = api("author").post(URL, terms(**fields))
    assert refusal.status_code == 400 and detail in refusal.json()["detail"]
    assert not Exemption.objects.exists()


def test_a_revoked_device_cannot_be_exempted(api):
    device, _ = make_device(standing="revoked"), make_device()
    assert api("author").post(URL, terms(device=device.pk)).status_code == 400


def test_a_hook_or_a_rule_that_only_pilots_have_can_be_lifted(api):
    hooks = "hooks: {stop: [{id: scan, run: [scanner]}]}"
    publish(program="dd", more=hooks, stage=Stage((), 10))
    client = api("author")
    for rule in ("base/no-dd", "base/scan"):
        client.post(URL, terms(rule=rule, repo=SHOP))
    assert exempted_rules() == ["base/no-dd", "base/scan"]


def test_new_terms_replace_the_review_of_the_same_scope_and_no_other(api, actor):
    require_approvals()
    client = api("author")
    for repo, days in ((SHOP, 1), (f"{SHOP}2", 1), (SHOP, 2)):
        assert client.post(URL, terms(repo=repo, expires=in_days(days))).status_code == 202
    assert changes.waiting().count() == 2
    granted = review.approve(actor("approver"), changes.waiting().first()).exemption
    assert (granted.repo, granted.created_by, granted.approved_by) == (SHOP, "author", "approver")


def test_an_expired_one_leaves_the_next_index_and_cannot_be_revoked(api):
    client, exemption = api("author"), exempt(repo=SHOP).exemption
    with later(days=2):
        assert not client.get(f"{URL}{exemption.pk}/").json()["in_force"]
        assert client.get(URL, {"state": "active"}).json()["results"] == []
        assert "already expired" in client.post(f"{URL}{exemption.pk}/revoke/").json()["detail"]
        publish(program="dd")
        assert exempted_rules() == []


def test_revoking_one_leaves_the_others_in_force(api):
    first, _ = exempt(repo=SHOP).exemption, exempt(repo=f"{SHOP}2")
    client = api("author")
    revoked = client.post(f"{URL}{first.pk}/revoke/").json()
    assert (revoked["state"], revoked["in_force"]) == ("revoked", False)
    assert [row["in_force"] for row in client.get(URL).json()["results"]] == [True, False]


def test_a_revocation_that_awaits_the_signature_says_so_each_time(api, actor, tmp_path):
    address = f"{URL}{exempt(repo=SHOP).exemption.pk}/revoke/"
    go_offline(tmp_path, actor("admin"))
    client = api("author")
    revoked = client.post(address).json()
    assert revoked["in_force"] and revoked["awaits_signature"]
    assert "already awaits the key holder" in client.post(address).json()["detail"]


def test_one_that_is_revoked_before_the_signature_never_reaches_a_device(api, actor, tmp_path):
    holder = go_offline(tmp_path, actor("admin"))
    dropped, kept = exempt(repo=SHOP), exempt(repo=f"{SHOP}2")
    client = api("author")
    client.post(f"{URL}{dropped.exemption.pk}/revoke/")
    holder.sign(actor("admin"))
    assert [entry["repo"] for entry in signed_index()["exemptions"]] == [f"{SHOP}2"]
    states = [client.get(f"/api/v1/changes/{it.pk}/").json()["state"] for it in (dropped, kept)]
    assert states == ["voided", "live"]
