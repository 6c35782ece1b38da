import json
from datetime import timedelta

import pytest
from django.utils import timezone

from policyhub.groups import membership
from policyhub.policies import delivery
from policyhub.policies.delivery import offers
from policyhub.policies.stages import Stage
from policyhub.signing import repository
from policyhub.signing.models import Metadata, Target
from policyhub.signing.rotation import NewKeys, rotate
from tests.support.policies import publish

pytestmark = pytest.mark.django_db


def versions():
    return dict(Metadata.objects.values_list("role", "version"))


def test_a_device_is_sent_only_the_metadata_that_differs(actor):
    everything = {"1.root.json", "targets.json", "snapshot.json", "timestamp.json"}
    assert set(delivery.current().metadata({})) == everything
    held, revision = versions(), delivery.current().revision
    assert delivery.current().metadata(held) == {}
    with repository.locked():
        repository.refresh()
    assert set(delivery.current().metadata(held)) == {"snapshot.json", "timestamp.json"}
    rotate(actor("admin"), {"timestamp": NewKeys()})
    assert set(delivery.current().metadata(held)) == everything ^ {"1.root.json", "2.root.json"}
    assert delivery.current().revision == revision


def test_an_unchanged_view_costs_one_query_or_none(django_assert_num_queries):
    publish()
    view = delivery.current()
    with django_assert_num_queries(1):
        assert delivery.current() is delivery.current(view.stamp) is view
        assert list(view.releases("1", "linux", [])) == ["base"]


def test_a_stamp_from_before_a_publish_gives_the_state_after_it(monkeypatch):
    publish()
    before = delivery.current().stamp
    publish(more="description: Changed")
    monkeypatch.setattr(offers, "_cached", None)
    state = delivery.current(before)
    assert state.stamp != before and state.releases("1", "linux", [])["base"]["number"] == 2


def test_a_device_gets_no_other_groups_release():
    digest = publish(more="groups: [finance]\nos: [macos]").release.digest
    assert json.loads(delivery.target(digest, "1", "macos", ["finance"]))["name"] == "base"
    publish(program="dd", more="groups: [finance]")
    assert delivery.target(digest, "1", "macos", ["sales"]) is None
    assert delivery.target(digest, "1", "linux", ["finance"]) is None
    assert delivery.target(delivery.current().index_digest, "1", "linux", [])


def test_only_its_pilots_get_a_candidate():
    membership.ensure(["pilot"])
    publish()
    digest = publish(program="dd", stage=Stage(("pilot",))).release.digest
    assert delivery.target(digest, "1", "linux", ["pilot"])
    assert delivery.target(digest, "1", "linux", []) is None


def test_a_sync_that_a_publish_overtakes_can_finish():
    digest = publish().release.digest
    index = delivery.current().index_digest
    publish(program="dd")
    assert delivery.target(digest, "1", "linux", []) and delivery.target(index, "1", "linux", [])
    Target.objects.exclude(dropped=None).update(dropped=timezone.now() - timedelta(hours=1))
    assert delivery.target(digest, "1", "linux", []) is None


def test_a_set_for_one_group_is_not_said_to_go_to_everyone():
    summary = publish(more="groups: [finance]").status.summary
    assert summary.endswith("#1 goes to all devices that it selects.")
