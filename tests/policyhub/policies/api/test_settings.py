import pytest

from policyhub.accounts.models import AuditEntry
from policyhub.policies.models import Change
from tests.support.policies import require_approvals, signed_index
from tests.support.trust import go_offline

SETTINGS, APPROVALS = "/api/v1/settings/", "/api/v1/settings/approvals/"


def test_a_patch_signs_what_differs_and_a_repeat_does_nothing(api):
    client, body = api("admin"), {"on_error": "allow", "linger_ms": 50, "note": "An outage"}
    first, again = client.patch(SETTINGS, body), client.patch(SETTINGS, body)
    assert (first.status_code, first.json()["change"]["note"]) == (200, "An outage")
    assert (again.status_code, again.json()["change"]) == (200, None)
    assert signed_index()["settings"]["on_error"] == "allow"
    entry = AuditEntry.objects.get(action="settings.change")
    assert (entry.before, entry.after) == ({"on_error": "deny"}, {"on_error": "allow"})


def test_lists_are_signed_in_order_and_without_repeats(api):
    api("admin").patch(SETTINGS, {"agents": ["gemini", "cursor", "codex", "gemini"]})
    assert signed_index()["settings"]["agents"] == ["codex", "gemini"]


@pytest.mark.parametrize(
    "body",
    [
        {"telemetry_groups": ["nobody"]},
        {"extra_events": ["before file move"]},
        {"extra_events": [f"event{n}" for n in range(51)]},
        {"agents": ["no-such-agent"]},
        {"linger_ms": 1_001},
    ],
    ids=lambda body: next(iter(body)),
)
def test_a_wrong_value_is_refused_by_its_field(api, body):
    refusal = api("admin").patch(SETTINGS, body)
    assert (refusal.status_code, refusal.json()["fields"].keys()) == (400, body.keys())
    assert not Change.objects.exists()


def test_a_patch_that_is_undone_before_the_signature_is_voided(api, actor, tmp_path):
    holder, client = go_offline(tmp_path, actor("admin")), api("admin")
    assert [client.patch(SETTINGS, {"linger_ms": n}).status_code for n in (1, 2)] == [202, 202]
    holder.sign(actor("admin"))
    assert [change.state for change in Change.objects.all()] == ["live", "voided"]


def test_turning_approvals_on_needs_no_signature_and_is_audited(api, actor, tmp_path):
    go_offline(tmp_path, actor("admin"))
    client = api("admin")
    client.patch(SETTINGS, {"linger_ms": 1})
    answer = client.put(APPROVALS, {"approvals": True})
    assert (answer.status_code, answer.json()["approvals"]) == (200, True)
    assert AuditEntry.objects.get(action="approvals.change").after == {"approvals": True}


def test_an_admin_cannot_turn_approvals_off_alone(session_api):
    require_approvals()
    client = session_api("admin")
    change = client.put(APPROVALS, {"approvals": False}).json()["change"]
    assert client.post(f"/api/v1/changes/{change['id']}/approve/").status_code == 403
    assert client.get(SETTINGS).json()["approvals"] is True
