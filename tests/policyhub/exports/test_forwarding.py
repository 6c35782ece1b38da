import hmac
import json

import pytest
from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from policyhub.accounts.models import AuditEntry
from policyhub.exports import alerts, forwarding
from policyhub.reports import coverage
from policyhub.telemetry.models import Kind
from tests.support import ocsf_schema
from tests.support.fleet import make_device, make_event
from tests.support.processes import free_port
from tests.support.speaker import Speaker, finding, later

CLASSES = {2003: "compliance_finding", 2004: "detection_finding", 3004: "entity_management"}


def rules(receiver):
    return [record["finding_info"]["analytic"]["name"] for record in receiver.records()]


def test_every_record_fits_the_published_ocsf_schema(integration, receiver):
    integration(streams=["events", "audit", "coverage", "alerts"], backfill=True)
    device = make_device()
    for kind in Kind:
        make_event(device, kind=kind)
    coverage.take_census()
    alerts.open_and_resolve()
    with later(days=1):
        forwarding.forward_all()
    for record in receiver.records():
        profiles = record["metadata"].get("profiles", [])
        ocsf_schema.validate(record, CLASSES[record["class_uid"]], profiles)
    assert {record["class_uid"] for record in receiver.records()} == set(CLASSES)


def test_the_report_gives_the_same_records_as_a_destination(integration, receiver, api):
    integration()
    Speaker().send(finding(), finding(enforced=False))
    forwarding.forward_all()
    body = api("auditor").get("/api/v1/reports/events/?format=ocsf").getvalue()
    blocked, monitored = map(json.loads, body.splitlines())
    assert [blocked, monitored] == receiver.records()
    assert (blocked["type_uid"], blocked["action_id"], monitored["action_id"]) == (200401, 2, 1)


def test_splunk_gets_its_token_path_and_seconds(integration, receiver):
    integration("splunk")
    Speaker().send(finding(), finding())
    forwarding.forward_all()
    [request] = receiver.taken
    assert request.path == "/services/collector/event"
    assert request.headers["Authorization"] == "Splunk s3cret"
    first, _ = map(json.loads, request.body.splitlines())
    assert first["time"] * 1000 == first["event"]["time"]


def test_otlp_parses_as_the_protocols_message_and_rejections_are_counted(
    integration, receiver, api
):
    path = integration("otlp")
    receiver.answer = lambda _: (200, '{"partialSuccess": {"rejectedLogRecords": "1"}}', {})
    Speaker().send(finding(), finding())
    forwarding.forward_all()
    forwarding.forward_all()
    [request] = receiver.taken
    logs = json_format.Parse(request.body, ExportLogsServiceRequest())
    assert (request.path, len(logs.resource_logs[0].scope_logs[0].log_records)) == ("/v1/logs", 2)
    assert api("auditor").get(path).json()["rejected"] == 1


def test_a_webhook_is_signed_and_its_secret_is_shown_nowhere(integration, receiver, api, console):
    path = integration(url=f"{receiver.url}/hidden-path")
    assert api("admin").post(f"{path}test/").status_code == 204
    [request] = receiver.taken
    signed = f"{request.headers['Policyhub-Timestamp']}.".encode() + request.body
    expected = hmac.new(b"s3cret", signed, "sha256").hexdigest()
    assert request.headers["Policyhub-Signature"] == f"sha256={expected}"
    shown = [api("admin").get(path).text, console("auditor").get("/integrations/").text]
    for text in (*shown, str(request.headers), str([*AuditEntry.objects.values()])):
        assert "s3cret" not in text and "hidden-path" not in text


def test_what_a_get_gave_can_be_put_back_and_keeps_the_address(integration, receiver, api):
    path, admin = integration(), api("admin")
    saved = admin.put(path, admin.get(path).json() | {"name": "SIEM"}, format="json")
    assert saved.json()["name"] == "SIEM"
    assert admin.post(f"{path}test/").status_code == 204 and len(receiver.taken) == 1


@pytest.mark.parametrize(
    ("kind", "answer"),
    [
        ("webhook", (503, "", {})),
        ("webhook", (400, "", {})),
        ("webhook", (302, "", {"Location": "/elsewhere"})),
        ("splunk", (200, "<html>Sign in</html>", {})),
        ("splunk", (200, '{"code": 7}', {})),
        ("otlp", (200, "<html>Sign in</html>", {})),
    ],
)
def test_nothing_is_lost_to_a_receiver_that_fails(integration, receiver, api, kind, answer):
    path, works = integration(kind), receiver.answer
    Speaker().send(finding(rule="base/kept"))
    receiver.answer = lambda _: answer
    forwarding.forward_all()
    assert api("auditor").get(path).json()["state"] == "failing"
    receiver.answer, receiver.taken = works, []
    forwarding.forward_all()
    assert receiver.taken == []
    with later(minutes=1):
        forwarding.forward_all()
        forwarding.forward_all()
    [request] = receiver.taken
    assert b"base/kept" in request.body
    assert api("auditor").get(path).json()["state"] == "delivering"


def test_a_receiver_that_is_down_holds_up_no_other(integration, receiver):
    integration(name="down", url=f"http://127.0.0.1:{free_port()}")
    integration()
    Speaker().send(finding())
    forwarding.forward_all()
    assert rules(receiver) == ["base/no"]


def test_retry_after_is_obeyed_and_a_batch_that_is_too_large_is_split(integration, receiver):
    integration()
    names = [f"base/{n}" for n in range(7)]
    Speaker().send(*(finding(rule=name) for name in names))
    receiver.answer = lambda _: (429, "", {"Retry-After": "300"})
    forwarding.forward_all()
    receiver.answer = lambda r: (413 if r.body.count(b"type_uid") > 2 else 200, "", {})
    for minutes, expected in ((4, []), (6, names)):
        with later(minutes=minutes):
            forwarding.forward_all()
        assert rules(receiver) == expected


def test_a_new_integration_starts_now_and_keeps_its_place_when_edited(integration, receiver, api):
    device = Speaker()
    device.send(finding(rule="base/before"))
    path = integration()
    device.send(finding(rule="base/after"))
    body = {"name": "renamed", "kind": "webhook", "url": receiver.url, "streams": ["events"]}
    assert "secret" in api("admin").put(path, body | {"url": f"{receiver.url}/x"}).json()["fields"]
    assert api("admin").put(path, body).status_code == 200
    forwarding.forward_all()
    assert rules(receiver) == ["base/after"]


@pytest.mark.parametrize(
    "url",
    [
        "siem",
        "ftp://x",
        "https://[",
        "https://x:y",
        "https://a:b@x",
        "http://siem.example.com",
        "https://[fe80::1]",
    ],
)
def test_a_bad_address_is_refused(api, url):
    body = {"name": "x", "kind": "splunk", "url": url, "secret": "token"}
    assert list(api("admin").post("/api/v1/integrations/", body).json()["fields"]) == ["url"]
