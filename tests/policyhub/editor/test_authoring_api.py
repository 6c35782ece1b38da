"""`templates/`, `packs/`, `policy-schema/` and `check/`."""

import jsonschema
import pytest
import yaml


@pytest.fixture
def client(api):
    return api("auditor")


def test_a_listed_template_fits_the_schema_and_passes_the_check(client):
    starter = client.get("/api/v1/templates/").json()[0]
    jsonschema.validate(
        yaml.safe_load(starter["text"]), client.get("/api/v1/policy-schema/").json()
    )
    report = client.post("/api/v1/check/", {"text": starter["text"]}, format="json").json()
    assert (starter["name"], report["ok"], report["problems"]) == ("starter", True, [])


def test_a_packs_listed_rules_are_those_that_a_set_gets(client):
    git = next(pack for pack in client.get("/api/v1/packs/").json() if pack["name"] == "git")
    text = "{schema: 1, name: a, layer: team, packs: git}"
    grades = client.post("/api/v1/check/", {"text": text}, format="json").json()["grades"]
    assert {grade["rule"] for grade in grades} == {f"a/git.{id}" for id in git["rule_ids"]}
