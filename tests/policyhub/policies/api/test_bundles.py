import json

import pytest

from policyhub.accounts.models import AuditEntry
from policyhub.policies.stages import Stage
from tests.support.fleet import make_device
from tests.support.policies import in_days, publish

URL = "/api/v1/bundles/"


def test_it_holds_the_stable_releases_of_those_groups_for_every_system(api):
    make_device(groups=["web", "finance"])
    publish("mac", more="os: [macos]")
    publish("web", more="groups: [web]")
    publish("web", "dd", more="groups: [web]", stage=Stage(("web",)))
    publish("finance", more="groups: [finance]")
    bundle = api("operator").post(URL, {"groups": ["web"], "days": 100}).json()
    documents = [json.loads(text) for text in bundle["targets"].values()]
    assert {it["name"]: it["number"] for it in documents if "name" in it} == {"mac": 1, "web": 1}
    expires = json.loads(bundle["metadata"]["timestamp.json"])["signed"]["expires"]
    assert f"{in_days(99):%Y-%m-%d}" <= expires <= f"{in_days(101):%Y-%m-%d}"
    assert AuditEntry.objects.get(action="bundle.export").after["groups"] == ["web"]


@pytest.mark.parametrize("body", [{"groups": ["typo"]}, {"days": 366}])
def test_an_unknown_group_or_too_long_a_life_is_refused(api, body):
    refusal = api("operator").post(URL, body)
    assert (refusal.status_code, refusal.json()["fields"].keys()) == (400, body.keys())
