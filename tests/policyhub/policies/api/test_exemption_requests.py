import pytest

from policyhub.accounts.models import AuditEntry
from policyhub.policies.models import Request
from tests.support.policies import exempt, exempted_rules, in_days, publish
from tests.support.speaker import Speaker


@pytest.fixture
def device(db):
    publish()
    publish("team", "dd")
    return Speaker()


def ask(device, **fields):
    """The API's address of a new request."""
    assert device.request_exemption(**fields).status_code == 200
    return f"/api/v1/exemption-requests/{Request.objects.first().pk}/"


def told(device):
    return {outcome.reference: outcome.state for outcome in device.check_in().requests}


def test_a_grant_is_made_once_and_audited(device, session_api):
    address, client, body = ask(device), session_api("approver"), {"expires": in_days(1)}
    assert client.post(f"{address}grant/", body).json()["state"] == "granted"
    assert client.post(f"{address}grant/", body).status_code == 409
    assert exempted_rules() == ["base/no-rm"]
    assert AuditEntry.objects.get(action="request.grant").actor == "approver"


def test_a_refusal_reaches_a_device_whose_report_has_not_changed(device, session_api):
    address = ask(device)
    assert told(device) == {"r1": "waiting"}
    session_api("approver").post(f"{address}refuse/", {"note": "Use the pipeline"})
    assert told(device) == {"r1": "refused"} and exempted_rules() == []
    assert AuditEntry.objects.get(action="request.refuse").after["note"] == "Use the pipeline"


def test_no_token_decides_a_request(device, api):
    address, client = ask(device), api("admin")
    assert client.post(f"{address}grant/", {"expires": in_days(1)}).status_code == 403
    assert client.post(f"{address}refuse/").status_code == 403


def test_a_grant_passes_over_a_rule_that_is_gone(device, session_api):
    address = ask(device, rule="base/gone", other_rules=["team/no-dd"])
    session_api("approver").post(f"{address}grant/", {"expires": in_days(1)})
    assert (exempted_rules(), told(device)) == (["team/no-dd"], {"r1": "granted"})


def test_an_exemption_grants_only_the_devices_waiting_requests_that_it_fully_covers(
    device, session_api
):
    session_api("approver").post(f"{ask(device, reference='refused')}refuse/")
    ask(device, reference="covered")
    ask(device, reference="wider", other_rules=["team/no-dd"])
    ask(device, reference="gone", rule="base/gone")
    ask(neighbour := Speaker())
    exempt("team/no-dd", device=neighbour.id)
    exempt(device=device.id)
    assert told(device) == {
        "refused": "refused",
        "covered": "granted",
        "wider": "waiting",
        "gone": "waiting",
    }
    assert told(neighbour) == {"r1": "waiting"}
