import email
import email.policy

import pytest
from aiosmtpd.controller import Controller
from prometheus_client.parser import text_string_to_metric_families
from rest_framework.test import APIClient

from policyhub.accounts.audit import Actor
from policyhub.accounts.mail import send_waiting
from policyhub.devices import enrollment
from policyhub.exports import alerts, conditions, forwarding
from policyhub.exports.models import Alert
from policyhub.fleet.models import Device
from policyhub.policies.models import Rollout
from policyhub.policies.rollouts import control
from policyhub.policies.stages import Stage
from policyhub.signing import repository
from tests.support.fleet import make_device
from tests.support.pages import markup_of
from tests.support.policies import publish
from tests.support.processes import free_port
from tests.support.speaker import Speaker, finding, later


class Inbox(list):
    async def handle_DATA(self, server, session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def firing():
    alerts.open_and_resolve()
    return sorted(Alert.objects.filter(resolved=None).values_list("kind", flat=True))


def test_low_coverage_is_announced_once_and_so_is_its_end(integration, receiver, api):
    integration(streams=["alerts"])
    make_device(state="proven")
    make_device(state="stale")
    assert firing() == firing() == ["coverage"]
    api("admin").put("/api/v1/alerts/settings/", {"coverage_below": 50})
    assert firing() == []
    forwarding.forward_all()
    began, ended = receiver.records()
    assert began["finding_info"]["desc"].startswith("1 of 2 devices")
    assert (began["activity_id"], ended["activity_id"]) == (1, 3)
    assert began["finding_info"]["uid"] == ended["finding_info"]["uid"]


@pytest.fixture
def quiet_coverage(actor):
    alerts.configure(actor("admin"), coverage_below=0, recipients=["soc@example.com"])


def test_tampering_names_devices_up_to_a_limit(quiet_coverage, monkeypatch):
    monkeypatch.setattr(conditions, "NAMED_DEVICES", 2)
    for _ in range(5):
        make_device(state="drifted")
    assert firing() == ["tampering"] * 3
    Device.objects.update(state="proven")
    assert firing() == []


def test_a_broken_chain(quiet_coverage):
    device = Speaker()
    device.send(finding())
    assert firing() == []
    device.seq, device.hash = 0, ""
    device.send(finding(rule="base/rewritten"))
    assert firing() == ["chain"]


def test_a_halted_rollout(quiet_coverage, actor):
    publish(stage=Stage((), 10))
    assert firing() == []
    with repository.locked():
        control.halt(actor("admin"), Rollout.objects.get(), "It blocks too much.")
    assert firing() == ["rollout"]


def test_keys_and_tokens_near_expiry(quiet_coverage):
    repository.initialize()
    enrollment.create_token(Actor.system(), days=4)
    assert firing() == []
    with later(days=3, hours=1):
        assert "token" in firing()
    with later(days=300):
        assert set(firing()) == {"keys"}


def test_mail_waits_on_the_alerts_page_for_a_mail_server_that_is_down(
    quiet_coverage, settings, console
):
    inbox, port, auditor = Inbox(), free_port(), console("auditor")
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_ENABLED, settings.EMAIL_HOST, settings.EMAIL_PORT = True, "127.0.0.1", port
    make_device("mac\r\nBcc: thief@example.com", state="drifted")
    alerts.open_and_resolve()
    alerts.mail_bulletins()
    assert "1 mail has not been sent" in markup_of(auditor.get("/alerts/"))
    send_waiting()
    assert "Connection refused" in markup_of(auditor.get("/alerts/"))
    server = Controller(inbox, "127.0.0.1", port)
    server.start()
    try:
        with later(minutes=1):
            alerts.mail_bulletins()
            send_waiting()
            send_waiting()
    finally:
        server.stop()
    assert "not been sent" not in markup_of(auditor.get("/alerts/"))
    [mail] = inbox
    assert (mail["To"], mail["Bcc"]) == ("admin@example.com, soc@example.com", None)
    assert "Hook files keep being changed on mac" in mail["Subject"]


def test_metrics_need_a_token_and_parse(api, integration):
    integration(name='a "quoted" \\ name')
    make_device(state="proven")
    assert APIClient().get("/metrics").status_code == 401
    text = api("auditor").get("/metrics", headers={"Accept": "application/openmetrics-text"}).text
    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["policyhub_devices", "proven"] == 1
    assert samples["policyhub_integration_failures", 'a "quoted" \\ name'] == 0
