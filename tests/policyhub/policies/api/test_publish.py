from policyhub.policies import drafts
from policyhub.policies.models import PolicySet, Release
from tests.support.policies import publish, require_approvals, set_text
from tests.support.trust import go_offline

PUBLISH = "/api/v1/publish/"


def files(*texts):
    return {"files": [{"text": text} for text in texts]}


def test_a_new_comment_is_a_new_release_and_its_diff_says_text_only(api):
    publish()
    client, body = api("author"), files(set_text(more="# Asked for by the database team"))
    (part,) = client.post("/api/v1/diff/", body).json()[0]["parts"]
    assert part["title"] == "Text only" and "+# Asked for by the database team" in part["lines"]
    assert " name: base" in part["lines"]
    assert client.post(PUBLISH, body).json()[0]["release"] == 2


def test_the_same_text_is_published_anew_once_it_compiles_to_other_rules(api):
    older = publish().release.text.replace('"rm"', '"rmdir"')
    Release.objects.update(text=older)
    assert api("author").post(PUBLISH, files(set_text())).json()[0]["state"] == "published"


def test_a_repeat_says_that_it_still_awaits_the_signature(api, actor, tmp_path):
    go_offline(tmp_path, actor("admin"))
    client = api("author")
    states = [client.post(PUBLISH, files(set_text())).json()[0]["state"] for _ in range(2)]
    assert states == ["awaits-signature"] * 2 and Release.objects.count() == 1


def test_a_pilot_group_that_does_not_exist_publishes_nothing(api):
    body = files(set_text()) | {"rollout": {"groups": ["typo"]}}
    assert api("author").post(PUBLISH, body).status_code == 400
    assert not PolicySet.objects.exists()


def test_pruning_is_reviewed_like_any_retirement(api):
    publish()
    publish("team")
    require_approvals()
    outcomes = api("author").post(PUBLISH, files(set_text()) | {"prune": True}).json()
    states = {outcome["name"]: outcome["state"] for outcome in outcomes}
    assert states == {"base": "unchanged", "team": "awaits-approval"}


def test_a_file_gives_a_new_set_its_draft_and_leaves_one_that_someone_began(api, actor):
    drafts.create(actor("author"), "team", "half a thought")
    require_approvals()
    api("author").post(PUBLISH, files(set_text(), set_text("team")))
    assert [one.draft for one in PolicySet.objects.all()] == [set_text(), "half a thought"]
