import hashlib

import pytest
from django.core import serializers

from agentclient.policy.messages import Enrolled, Enrollment, Identity
from policyhub.devices import enrollment
from policyhub.fleet import duplicates
from policyhub.fleet.models import Device, EnrollmentToken, Heartbeat
from tests.support.speaker import Speaker, later

pytestmark = pytest.mark.django_db


def attempt(token, hostname="laptop"):
    request = Enrollment(
        token=token, identity=Identity(hostname=hostname, os="linux"), client_version="1"
    )
    return Speaker().post("enroll", request)


def test_the_configuration_enrolls_a_device_into_the_tokens_groups(api):
    config = (
        api("operator").post("/api/v1/enrollment-tokens/", {"groups": ["eng"]}).json()["config"]
    )
    speaker = Speaker(token=config["token"])
    assert speaker.check_in().groups == ["eng"]
    request = Enrollment(token=config["token"], identity=speaker.identity, client_version="1")
    root = speaker.ask("enroll", request, Enrolled).root
    assert hashlib.sha256(root.encode()).hexdigest() == config["root_sha256"]


def test_no_secret_is_stored(actor):
    _, secret = enrollment.create_token(actor("operator"))
    speaker = Speaker(token=secret)
    stored = serializers.serialize(
        "json", [*EnrollmentToken.objects.all(), *Heartbeat.objects.all()]
    )
    assert secret not in stored
    assert speaker.credential not in stored


def test_a_token_stops_at_its_quota_its_expiry_and_its_revocation(actor):
    operator = actor("operator")
    _, once = enrollment.create_token(operator, quota=1)
    _, brief = enrollment.create_token(operator, days=1)
    token, revoked = enrollment.create_token(operator)
    enrolled = Speaker(token=revoked)
    enrollment.revoke_token(operator, token)

    assert attempt(once).status_code == 200
    with later(days=2):
        refusals = [attempt(secret) for secret in (once, brief, revoked, "phe_invented")]
    assert {refusal.status_code for refusal in refusals} == {401}
    codes = [refusal.json()["code"] for refusal in refusals]
    assert codes == ["token-used-up", "token-expired", "token-revoked", "token-unknown"]
    assert enrolled.check_in().next_check_in == 60


def test_an_enrollment_token_is_no_credential(actor):
    speaker = Speaker()
    speaker.credential = enrollment.create_token(actor("operator"))[1]
    assert speaker.post("check-in", speaker.message()).status_code == 401


def test_an_odd_name_is_kept_as_far_as_it_fits(actor):
    answer = attempt(enrollment.create_token(actor("operator"))[1], "a\0" + "b" * 400)
    assert Device.objects.get(pk=answer.json()["device"]).name == "a\ufffd" + "b" * 253


def test_a_reimaged_laptop_counts_once():
    old, new = Speaker(serial="C02X"), Speaker(serial="c02x")
    assert list(Device.objects.counted()) == [new.record]
    assert old.record.superseded_by == new.record


def test_a_superseded_device_that_speaks_counts_again_and_both_are_flagged():
    old = Speaker(serial="C02X").sync()
    new = Speaker(serial="C02X")
    old.check_in()
    assert Device.objects.counted().filter(duplicate=True).count() == 2

    with later(days=2):
        new.check_in()
        duplicates.supersede_silent()
    assert list(Device.objects.counted()) == [new.record]
    assert not new.record.duplicate


def test_a_placeholder_serial_joins_nothing_but_the_hardware_uuid_does():
    uuid = "4c4c4544-0042-3510-8052-b4c04f4e3732"
    for _ in range(2):
        Speaker(serial="To Be Filled By O.E.M.")
        Speaker(serial="To Be Filled By O.E.M.", uuid=uuid)
    assert Device.objects.counted().count() == 3


def test_a_revoked_record_stays_shut_out_after_its_machine_enrolls_again(api):
    old = Speaker(serial="C02X")
    api("operator").post(f"/api/v1/devices/{old.id}/revoke/")
    new = Speaker(serial="C02X")
    assert old.post("check-in", old.message()).status_code == 401
    assert list(Device.objects.counted()) == [new.record]
