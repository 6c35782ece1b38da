"""The record of what was signed when, on which evidence and "held by" rest."""

import pytest

from policyhub.policies.models import Exemption, Period, Rollout
from policyhub.policies.stages import Stage
from tests.support.policies import exempt, publish, set_text
from tests.support.speaker import later
from tests.support.trust import go_offline

pytestmark = pytest.mark.django_db


def test_publishing_one_set_leaves_the_history_of_the_others_as_it_was():
    publish()
    publish(program="dd")
    history = Period.objects.filter(release__policy_set__name="base").values()
    before = list(history.all())
    publish("team")
    publish("team", "dd")
    assert list(history.all()) == before


def test_an_exemption_keeps_the_times_at_which_it_was_first_signed_and_dropped(api):
    publish()
    revoked, _ = exempt(repo="example.com/a").exemption, exempt(repo="example.com/b")
    api("author").post(f"/api/v1/exemptions/{revoked.pk}/revoke/")
    times = Exemption.objects.values_list("signed", "dropped")
    before = list(times.all())
    publish("team")
    assert list(times.all()) == before


def test_an_exemption_that_was_never_signed_has_neither_time(api, actor, tmp_path):
    publish()
    holder = go_offline(tmp_path, actor("admin"))
    api("author").post(f"/api/v1/exemptions/{exempt(repo='example.com/a').exemption.pk}/revoke/")
    publish("team")
    holder.sign(actor("admin"))
    assert list(Exemption.objects.values_list("signed", "dropped")) == [(None, None)]


def test_a_rollout_is_watched_from_its_own_signature(actor, tmp_path):
    publish("team", stage=Stage((), 10))
    holder = go_offline(tmp_path, actor("admin"))
    publish(stage=Stage((), 10))
    with later(hours=5):
        holder.sign(actor("admin"))
    waited = [one.watched_since - one.started for one in Rollout.objects.all()]
    assert [span.seconds // 3_600 for span in waited] == [5, 0]


def test_a_retirement_that_is_undone_before_the_signature_is_voided(api, actor, tmp_path):
    for name in ("base", "team", "kept"):
        publish(name)
    holder, client = go_offline(tmp_path, actor("admin")), api("author")
    made = [client.post(f"/api/v1/sets/{name}/retire/").json()["id"] for name in ("base", "team")]
    client.post("/api/v1/publish/", {"files": [{"text": set_text()}]})
    holder.sign(actor("admin"))
    assert [client.get(f"/api/v1/changes/{pk}/").json()["state"] for pk in made] == [
        "voided",
        "live",
    ]
