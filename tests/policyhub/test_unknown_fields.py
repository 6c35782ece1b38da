"""A write that can grant or loosen refuses a field that the API does not have."""

from datetime import timedelta

import pytest
from django.utils import timezone
from drf_spectacular.generators import SchemaGenerator

from agentclient.policy.messages import ExemptionRequest, RequestOutcome
from policyhub.accounts.models import User
from policyhub.fleet.models import Device, Group
from policyhub.policies.models import Change, Exemption, Release, Request, Rollout
from policyhub.policies.stages import Stage
from tests.support.policies import publish, set_text
from tests.support.speaker import Speaker

# Writes that only tighten, or change nothing on devices. Programs may have sent these anything.
LENIENT = {
    *("sets/", "sets/{name}/draft/", "sets/{name}/draft/discard/", "sets/{name}/draft/fields/"),
    *("diff/", "check/", "import/", "try/", "try/files/", "groups/", "groups/{id}/"),
    *("changes/{id}/reject/", "changes/{id}/withdraw/", "exemption-requests/{id}/refuse/"),
    *("rollouts/{id}/halt/", "devices/{id}/revoke/", "devices/{id}/resolve/"),
    *("keys/renew/", "keys/signatures/", "installers/"),
}


@pytest.fixture
def client(console):
    publish()
    publish(program="dd", stage=Stage((), 10))
    asked = ExemptionRequest(reference="r", rule="base/no-rm", reason="Why", user="ab")
    Speaker(groups=["web"]).ask("requests", asked, RequestOutcome)
    return console("admin")


def send(client, path, body, method="post"):
    return getattr(client, method)(f"/api/v1/{path}", body, "application/json")


def terms(**more):
    until = (timezone.now() + timedelta(days=1)).isoformat()
    return {"rule": "base/no-rm", "reason": "Why", "expires": until, **more}


def test_every_other_write_with_a_body_refuses_an_unknown_field(client):
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    writes = [
        (method, path.removeprefix("/api/v1/"), operation["requestBody"]["content"])
        for path, operations in paths.items()
        for method, operation in operations.items()
        if "requestBody" in operation
    ]
    assert len(writes) > 40 and {path for _, path, _ in writes} >= LENIENT
    stored = {"people": User, "devices": Device, "groups": Group, "changes": Change}
    stored |= {"rollouts": Rollout, "exemption-requests": Request}
    ids = {collection: model.objects.first().pk for collection, model in stored.items()}
    let_through = []
    for method, path, kinds in writes:
        pk = ids.get(path.partition("/")[0], 1)
        address, body = path.format(id=pk, name="base"), {"unheard_of": 1}
        if "application/json" in kinds:
            answer = send(client, address, body, method)
        else:
            answer = client.post(f"/api/v1/{address}", body)
        if "no field unheard_of" not in answer.text or answer.status_code != 400:
            let_through.append(path)
    assert set(let_through) == LENIENT


def test_a_misnamed_repository_does_not_exempt_the_whole_group(client):
    answer = send(client, "exemptions/", terms(group="web", repository="git.example.com/a/b"))
    assert (answer.status_code, list(answer.json()["fields"])) == (400, ["repository"])
    assert "repo" in answer.json()["detail"].partition(". ")[2] and not Exemption.objects.exists()


@pytest.mark.parametrize("stage", [{"percent": 10}, {"rollout": {"groups": ["web"], "pct": 10}}])
def test_a_misplaced_stage_does_not_publish(client, stage):
    answer = send(client, "publish/", {"files": [{"text": set_text("other")}], **stage})
    assert answer.status_code == 400 and Release.objects.count() == 2


def test_what_a_get_gave_can_be_sent_back(client, person):
    send(client, "exemptions/", terms(group="web"))
    echoes = [
        (f"exemptions/{Exemption.objects.get().pk}/", "post", "exemptions/"),
        ("settings/", "patch", "settings/"),
        ("settings/", "put", "settings/approvals/"),
        (me := f"people/{person('admin').pk}/", "put", me),
        ("alerts/settings/", "put", "alerts/settings/"),
        (
            rollout := f"rollouts/{Release.objects.first().rollout.pk}/",
            "post",
            f"{rollout}advance/",
        ),
        ("sets/base/draft/", "post", "sets/base/publish/"),
    ]
    for read, method, write in echoes:
        answer = send(client, write, client.get(f"/api/v1/{read}").json(), method)
        assert answer.status_code in (200, 201), (write, answer.text)


def test_approvals_cannot_be_quietly_ignored_among_the_settings(client):
    assert send(client, "settings/", {"approvals": True}, "patch").status_code == 400
