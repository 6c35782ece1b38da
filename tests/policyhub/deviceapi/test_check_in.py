import copy
import zlib

import msgspec
import pytest

from agentclient.policy.messages import HeldRelease
from policyhub.deviceapi import checkins
from policyhub.fleet.models import Device
from policyhub.groups import membership
from policyhub.policies import delivery
from policyhub.policies.stages import Stage
from tests.support.policies import exempt, publish
from tests.support.speaker import Speaker, finding, versions_in

pytestmark = pytest.mark.django_db


def test_an_unchanged_check_in_is_one_statement_and_brings_no_metadata(django_assert_num_queries):
    publish("base", "rm")
    speaker = Speaker(groups=["eng"]).sync()
    held = versions_in(speaker.check_in())
    before = speaker.record.heartbeat.time
    with django_assert_num_queries(1):
        answer = speaker.check_in(held)
    assert (answer.metadata, answer.groups) == ({}, ["eng"])
    assert speaker.record.heartbeat.time > before


def test_word_of_a_publish_is_one_statement_too(django_assert_num_queries):
    speaker = Speaker(groups=["eng"]).sync()
    held = versions_in(speaker.check_in())
    publish("base", "rm")
    Speaker().check_in()  # The process now has the new targets.
    with django_assert_num_queries(1):
        answer = speaker.check_in(held)
    assert "targets.json" in answer.metadata and answer.groups == ["eng"]


def test_anothers_exemption_costs_only_heartbeats(django_assert_num_queries, api):
    publish("base", "rm")
    speaker, other = Speaker(), Speaker()
    speaker.pull()
    held = versions_in(speaker.check_in())
    exempt(device=other.id)
    index = delivery.current().index_digest
    with django_assert_num_queries(3):
        answer = speaker.check_in(held)
        held |= versions_in(answer)
        later = [speaker.check_in(held, index=index) for _ in range(2)]
    assert [*answer.targets] == [index]
    assert [(it.metadata, it.targets) for it in later] == [({}, {})] * 2
    assert api("auditor").get(f"/api/v1/devices/{speaker.id}/").json()["report"]["index"] == index


def test_a_device_with_a_request_has_only_that_read_again(django_assert_max_num_queries):
    publish("base", "rm")
    speaker = Speaker().sync()
    speaker.request_exemption()
    held = versions_in(speaker.check_in())
    exempt(device=Speaker().id)
    delivery.current()
    with django_assert_max_num_queries(5) as made:
        held |= versions_in(speaker.check_in(held))
        assert [it.state for it in speaker.check_in(held).requests] == ["waiting"]
    assert not any("fleet_device" in str(query) for query in made)


def test_an_answer_carries_the_new_targets_of_this_device_alone():
    publish("base", "rm")
    speaker = Speaker(groups=["sales"])
    speaker.pull()
    held = versions_in(speaker.check_in())
    publish("payments", "dd", more="groups: [payments]")
    own = publish("sales", "dd", more="groups: [sales]").release.digest
    carried = speaker.check_in(held).targets
    assert carried.keys() == {delivery.current().index_digest, own}
    for digest, packed in carried.items():
        assert zlib.decompress(packed) == speaker.get(f"targets/{digest}").content

    speaker.takes_targets = False
    assert speaker.check_in(held).targets == {}


def test_a_target_for_which_an_answer_has_no_room_is_left_to_download(monkeypatch):
    release = publish("base", "rm").release.digest
    sizes = {it: len(packed) for it, packed in Speaker().check_in().targets.items()}
    monkeypatch.setattr(checkins, "MAX_TARGET_BYTES", sum(sizes.values()) - 1)
    assert Speaker().check_in().targets.keys() == sizes.keys() - {release}


def test_a_device_that_stays_behind_is_not_sent_its_release_each_time():
    speaker = Speaker().sync()
    publish("base", "rm")
    held = versions_in(speaker.check_in())
    speaker.check_in(held)
    assert speaker.check_in(held).targets == {}


@pytest.mark.parametrize("odd", ["\0", "x" * 300])
def test_an_odd_index_or_release_is_stored_as_far_as_it_can_be(odd):
    speaker = Speaker().sync()
    for _ in range(2):
        speaker.check_in(index=odd, releases=[HeldRelease(name=odd, number=1, digest=odd)])
    [(name, digest)] = speaker.record.releases.items()
    assert (len(name) <= 200, "\0" in name + digest) == (True, False)
    assert speaker.record.heartbeat.index == ""


def test_a_publish_and_a_group_change_each_reach_the_next_check_in():
    speaker = Speaker().sync()
    held = versions_in(speaker.check_in())
    publish("base", "rm")
    answer = speaker.check_in(held)
    assert set(answer.metadata) == {"timestamp.json", "snapshot.json", "targets.json"}
    assert answer.reissued is None

    membership.apply({speaker.id: (["pilot"], [])})
    assert speaker.check_in().groups == ["pilot"]


def test_groups_follow_the_clients_configuration():
    speaker = Speaker(groups=["eng"])
    assert speaker.check_in(groups=["berlin", "bad\nname"]).groups == ["berlin", "eng"]
    assert speaker.check_in(groups=[]).groups == ["eng"]


def test_a_device_gets_no_other_groups_release():
    publish("payments", "rm", more="groups: [payments]")
    digest = delivery.current().index["sets"]["payments"]["stable"]["digest"]
    assert Speaker(groups=["payments"]).get(f"targets/{digest}").json()["name"] == "payments"
    assert Speaker(groups=["sales"]).get(f"targets/{digest}").status_code == 404


@pytest.mark.parametrize(("action", "code"), [("revoke", "revoked"), ("retire", "retired")])
def test_a_device_that_is_shut_out_gets_nothing_until_it_is_reinstated(api, action, code):
    speaker = Speaker().sync()
    speaker.check_in()
    api("operator").post(f"/api/v1/devices/{speaker.id}/{action}/")
    answers = [
        speaker.post("check-in", speaker.message()),
        speaker.get(f"targets/{delivery.current().index_digest}"),
        speaker.post("events", finding()),
        speaker.post("requests", b"{}"),
    ]
    assert {(one.status_code, one.json()["code"]) for one in answers} == {(401, code)}

    api("operator").post(f"/api/v1/devices/{speaker.id}/reinstate/")
    assert speaker.check_in().reissued is None


def test_an_exact_clone_gets_its_own_record_and_the_originals_groups():
    original = Speaker(groups=["eng"]).sync()
    clone = copy.copy(original)
    original.check_in()
    assert clone.check_in().reissued

    assert clone.record.cloned_from == original.record
    assert clone.record.groups == ["eng"]
    assert [speaker.check_in().reissued for speaker in (original, clone)] == [None, None]
    assert Device.objects.counted().filter(duplicate=True).count() == 2


def test_a_clone_on_other_hardware_never_takes_over_the_originals_record():
    original = Speaker("first", serial="AAA1").sync()
    clone = copy.copy(original)
    moved = msgspec.structs.replace(original.identity, hostname="second", serial="BBB2")
    assert clone.check_in(identity=moved).reissued
    assert original.check_in().reissued is None
    assert (original.record.name, clone.record.name) == ("first", "second")


def test_unknown_fields_are_ignored():
    speaker = Speaker()
    body = msgspec.to_builtins(speaker.message())
    body["later"] = body["report"]["later"] = {"a": [1]}
    assert speaker.post("check-in", body).status_code == 200


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>",
        b"\xff\xfe",
        b'{"versions": {}, "report": {}}',
        b'{"versions": {}, "report": 1, "counter": -1}',
        b'{"versions": {"\xff": 1}, "report": {}}',
        b'{"versions": {}, "report": ' + b"[" * 100_000,
    ],
    ids=lambda body: repr(body[:50]),
)
def test_a_body_that_is_no_check_in_is_refused(body):
    answer = Speaker().post("check-in", body)
    assert (answer.status_code, answer.json()["code"]) == (400, "invalid")


def test_a_wider_rollout_reaches_the_next_check_in_with_no_new_metadata(api):
    speaker = Speaker(groups=["eng"])
    Speaker(groups=["pilot"])
    release = publish(stage=Stage(("pilot",))).release
    assert speaker.pull() == {}
    held = versions_in(speaker.check_in())
    api("author").post(f"/api/v1/rollouts/{release.rollout.pk}/advance/", {"groups": ["eng"]})
    answer = speaker.check_in(held)
    assert (answer.metadata, answer.channels) == ({}, {"base": "candidate"})
    assert ([*answer.targets], speaker.record.outdated_since) == ([release.digest], None)
    speaker.check_in(held)
    assert speaker.record.outdated_since, "it has had its chance"


def test_a_check_in_with_no_counter_does_not_hide_a_clone():
    original = Speaker()
    clone = copy.copy(original)
    original.check_in()
    uncounted = msgspec.structs.replace(original.message(), counter=0)
    uncounted.report = msgspec.structs.replace(original.report, client_version="1.1")
    assert original.post("check-in", uncounted).status_code == 200
    assert clone.check_in().reissued


def test_a_counter_that_no_database_holds_is_refused():
    speaker = Speaker()
    speaker.counter = 2**63
    assert speaker.post("check-in", speaker.message()).status_code == 400
