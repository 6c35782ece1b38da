from agentclient.policy.messages import ExemptionRequest
from policyhub.policies import exemption_requests
from tests.support.policies import publish
from tests.support.speaker import Speaker


def test_one_users_requests_leave_room_for_others_up_to_the_devices_limit(db, monkeypatch):
    monkeypatch.setattr(exemption_requests, "MAX_WAITING_ON_DEVICE", 12)
    publish()
    device = Speaker()
    asked = [
        ExemptionRequest(reference=str(n), rule="base/no-rm", reason="A hotfix", user=user)
        for n, user in enumerate("a" * 11 + "bcd")
    ]
    statuses = [device.post("requests", request).status_code for request in asked]
    assert statuses == [200] * 10 + [409, 200, 200, 409]
