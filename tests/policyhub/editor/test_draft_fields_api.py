"""`sets/NAME/draft/fields/`: a draft as data, and changes to single fields."""

import json

import pytest

from policyhub.policies import drafts

ROUTE = "/api/v1/sets/base/draft/fields/"
BODY = "mode: monitor  # for now\nrules:\n  - {id: a, tool: {names: x}}\n"


@pytest.fixture
def change(api, draft):
    draft.holds(BODY)
    client = api("author")

    def send(path, value, revision=None):
        changes = [{"path": path, "value": value}]
        body = {"revision": revision or draft.row.revision, "changes": changes}
        return client.post(ROUTE, body, format="json")

    return send


def test_a_change_keeps_comments_and_answers_as_a_read_does(api, draft, change):
    answer = change(["mode"], "enforce").json()
    assert draft.body == BODY.replace("monitor", "enforce")
    assert answer == {"revision": draft.row.revision, "document": draft.data}
    assert answer == api("auditor").get(ROUTE).json()


def test_an_index_past_the_end_appends(draft, change):
    change(["rules", 9], {"id": "b"})
    assert [rule["id"] for rule in draft.data["rules"]] == ["a", "b"]


def test_null_removes_that_value_and_not_what_it_leaves_empty(draft, change):
    change(["rules", 0, "tool", "names"], None)
    assert draft.data["rules"] == [{"id": "a", "tool": {}}]


@pytest.mark.parametrize("path", [["contact"], ["rules", 5], ["mode", "inner"]])
def test_removing_what_is_not_there_changes_nothing(draft, change, path):
    assert (change(path, None).status_code, draft.body) == (200, BODY)


def test_a_stale_revision_is_refused(draft, change):
    refused = change(["mode"], "enforce", draft.row.revision - 1)
    assert (refused.status_code, refused.json()["code"], draft.body) == (409, "stale-draft", BODY)


@pytest.mark.parametrize("path", [[0], ["rules", -1], ["rules", True], ["rules", {}]])
def test_a_path_is_a_key_and_then_keys_and_indexes(draft, change, path):
    assert (change(path, "x").status_code, draft.body) == (400, BODY)


def test_a_draft_that_is_not_yaml_is_left_for_a_person_to_mend(draft, change):
    draft.holds("rules: [")
    assert (change(["mode"], "monitor").json()["code"], draft.body) == ("unreadable", "rules: [")


def test_a_draft_in_json_stays_json(actor, draft, change):
    drafts.save(actor("author"), draft.row, json.dumps(draft.data), draft.row.revision)
    change(["mode"], "enforce")
    assert json.loads(draft.row.draft)["mode"] == "enforce"
