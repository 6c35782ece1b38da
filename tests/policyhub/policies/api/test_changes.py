import pytest

from policyhub.accounts.models import AuditEntry, Mail
from policyhub.policies import drafts, publishing, review
from policyhub.policies.models import PolicySet
from tests.support.policies import publish, require_approvals, set_text, stable_number


@pytest.fixture(autouse=True)
def approvals(db):
    publish()
    require_approvals()


def propose(client, program="dd", **more):
    """The address of the change that this client proposes."""
    body = {"files": [{"text": set_text(program=program)}], **more}
    return f"/api/v1/changes/{client.post('/api/v1/publish/', body).json()[0]['change']}/"


def test_a_proposal_is_audited_and_mailed_to_the_other_approvers_once(api, person):
    person("approver"), person("author")
    client = api("admin")
    assert propose(client, note="No more dd") == propose(client, note="No more dd")
    mail = Mail.objects.get()
    assert mail.to == ["approver@example.com"] and "No more dd" in mail.body
    assert AuditEntry.objects.get(action="change.propose").actor == "admin"


def test_approving_publishes_once(api, session_api):
    address, client = propose(api("author")), session_api("approver")
    assert client.get(address).json()["reach"]["devices"] == 0
    made = client.post(f"{address}approve/", {"note": "Fine"}).json()
    assert (made["state"], made["release"], made["approved_by"]) == ("live", 2, "approver")
    assert made["signed"] and client.get(address).json()["reach"] is None
    assert client.post(f"{address}approve/").status_code == 409 and stable_number() == 2


def test_the_owner_of_the_token_that_proposed_it_cannot_approve_it(api, session_api):
    refusal = session_api("admin").post(f"{propose(api('admin'))}approve/")
    assert (refusal.status_code, refusal.json()["code"]) == (403, "own-change")


def test_whoever_wrote_an_unrelated_draft_may_approve_a_file(api, session_api, actor):
    policy_set = PolicySet.objects.get()
    drafts.save(actor("admin"), policy_set, set_text(program="mv"), policy_set.revision)
    assert session_api("admin").post(f"{propose(api('author'))}approve/").status_code == 200


def test_a_token_cannot_reject_and_a_person_can(api, session_api):
    address = propose(api("author"))
    assert api("approver").post(f"{address}reject/").status_code == 403
    made = session_api("approver").post(f"{address}reject/", {"note": "No"}).json()
    assert (made["state"], made["closed_by"], made["closing_note"]) == (
        "rejected",
        "approver",
        "No",
    )


def test_only_the_token_of_its_author_withdraws_it(api):
    client = api("author")
    address = propose(client)
    assert api("author", "colleague").post(f"{address}withdraw/").status_code == 403
    assert client.post(f"{address}withdraw/").json()["state"] == "withdrawn"


def test_the_same_text_for_another_audience_is_a_new_review(api):
    client = api("author")
    first, second = propose(client, rollout={"percent": 10}), propose(client)
    assert [client.get(it).json()["state"] for it in (first, second)] == ["voided", "review"]


def test_an_approved_pilot_goes_no_further_than_was_proposed(api, session_api):
    address = propose(api("author"), rollout={"percent": 10})
    made = session_api("approver").post(f"{address}approve/").json()
    assert made["title"] == "Publish base to 10% of devices, then everyone"
    assert (stable_number(), PolicySet.objects.get().rollout.percent) == (1, 10)


def test_deleting_a_new_set_voids_its_review(actor, api):
    policy_set = drafts.create(actor("author"), "new", set_text("new"))
    change = publishing.publish_draft(actor("author"), policy_set, policy_set.revision).change
    client = api("author")
    assert client.delete("/api/v1/sets/new/").status_code == 204
    assert client.get(f"/api/v1/changes/{change.pk}/").json()["state"] == "voided"


def test_the_retirements_of_two_sets_are_two_reviews(api, actor):
    review.approve(actor("approver"), publish("team").change)
    client = api("author")
    first, second, again = (
        client.post(f"/api/v1/sets/{name}/retire/").json()["id"]
        for name in ("base", "team", "base")
    )
    assert first == again != second
