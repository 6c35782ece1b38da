"""Adoptions that wait for the job, as most do after a publish to a large fleet."""

import time
from unittest import mock

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from agentclient.policy.messages import Problem
from policyhub.accounts.audit import Actor
from policyhub.deviceapi import checkins, overload
from policyhub.devices import adoption, history, lifecycle, reassessment, timeline
from policyhub.fleet.models import Heartbeat, Period
from policyhub.policies.rollouts import health
from policyhub.policies.stages import Stage
from tests.support.policies import publish
from tests.support.speaker import Speaker, agent, later

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def _busy(settings):
    settings.ADOPTIONS_AT_ONCE = 0


@pytest.fixture
def speaker():
    """It has taken release 2, which is not recorded yet."""
    publish("base", "rm")
    speaker = Speaker().sync(agents=[agent(last_called=int(time.time()))])
    publish("base", "dd")
    return speaker.sync()


def held(speaker):
    """The release in each entry of its timeline, oldest first."""
    entries = history.of(speaker.record)[::-1][1:]  # Before its first report nothing is known.
    return [it.releases[0].number if it.releases else it.state for it in entries]


def test_taking_a_release_is_two_statements(django_assert_num_queries):
    publish("base", "rm")
    first, second = Speaker().sync(), Speaker().sync()
    publish("base", "dd")
    first.check_in()  # The process now has the new targets.
    first.sync()
    with django_assert_num_queries(2):
        second.check_in()
        second.check_in(releases=first.report.releases)
    adoption.record_waiting()
    assert held(second) == [1, 2]


def test_it_is_unknown_until_it_is_recorded_and_then_dated_by_its_check_in(speaker):
    adopted = speaker.record.heartbeat.adopted
    speaker.check_in()
    assert held(speaker) == [1, "unknown"]
    assert "yet to record" in history.of(speaker.record)[0].reason
    periods = timeline.with_last_known(Period.objects.all(), timezone.now())
    assert [it.last for it in periods] == [adopted]
    with later(seconds=30):
        adoption.record_waiting()
        assert held(speaker) == [1, 2]
    device = speaker.record
    assert (device.periods.get(end=None).start, device.state) == (adopted, "proven")
    assert (device.report.releases, device.heartbeat.adopted) == (speaker.report.releases, None)


def test_a_first_release_changes_the_states_of_the_device_and_its_agents():
    speaker = Speaker().sync()
    publish("base", "rm")
    assert speaker.sync().record.state == "unprotected"
    adoption.record_waiting()
    device = speaker.record
    assert (device.state, device.agents.get().state) == ("installed", "installed")


def test_a_crash_in_the_job_only_delays_it(speaker):
    crash = mock.patch.object(timeline, "record_check_ins", side_effect=MemoryError)
    with crash, pytest.raises(MemoryError):
        adoption.record_waiting()
    assert [it.number for it in speaker.record.report.releases] == [1]
    adoption.record_waiting()
    assert held(speaker) == [1, 2]


def test_a_device_is_not_called_behind_while_its_adoption_waits(speaker):
    with later(seconds=121):
        reassessment.reassess_due()
        assert speaker.record.state == "proven"
        adoption.record_waiting()
        reassessment.reassess_due()
    assert (speaker.record.state, speaker.record.outdated_since) == ("proven", None)


def test_one_that_was_behind_is_so_no_longer():
    publish("base", "rm")
    speaker = Speaker().sync()
    publish("base", "dd")
    with later(seconds=121):
        reassessment.reassess_due()
        assert speaker.sync().record.state == "behind"
        adoption.record_waiting()
    assert speaker.record.state == "installed"


def test_a_second_adoption_does_not_erase_the_first(speaker):
    publish("base", "shred")
    assert held(speaker.sync()) == [1, 2, 3]


def test_nor_does_a_changed_report(speaker):
    speaker.check_in(problems=[Problem(code="disk", detail="", failing=True)])
    assert (held(speaker), speaker.record.state) == ([1, 2, 2], "failing")


def test_nor_does_a_revocation(speaker):
    lifecycle.change(Actor.system("test"), speaker.record, "revoke")
    adoption.record_waiting()
    assert (held(speaker), speaker.record.cause) == ([1, 2, "unprotected"], "revoked")


def test_after_a_silence_it_is_unknown_when_the_release_was_taken():
    publish("base", "rm")
    speaker = Speaker().sync()
    publish("base", "dd")
    with later(hours=1):
        assert held(speaker.sync()) == [1, "unknown", 2]


def test_a_rollouts_health_counts_those_that_wait():
    publish("base", "rm")
    pilot, _ = Speaker(groups=["pilot"]).sync(), Speaker(groups=["pilot"]).sync()
    rollout = publish("base", "dd", stage=Stage(("pilot",))).release.rollout
    pilot.sync()
    assert health.of(rollout).candidate.adopted == {pilot.id}


def test_a_batch_takes_as_many_queries_whatever_its_size(monkeypatch):
    speakers, counts = [Speaker().sync() for _ in range(5)], []
    for program, some in (("rm", speakers[:2]), ("dd", speakers[2:])):
        publish("base", program)
        for speaker in some:
            speaker.sync()
        with CaptureQueriesContext(connection) as made:
            adoption.record_waiting()
        counts.append(len(made))
    assert counts[0] == counts[1]

    monkeypatch.setattr(adoption, "_CHUNK", 2)
    publish("base", "shred")
    for speaker in speakers:
        speaker.sync()
    adoption.record_waiting()
    assert not Heartbeat.objects.exclude(adopted=None).exists()


def test_a_quiet_server_records_at_once_up_to_its_allowance(settings, monkeypatch):
    settings.ADOPTIONS_AT_ONCE = 0.001
    monkeypatch.setattr(checkins, "_recording_at_once", overload.RateLimiter(seconds=2_500))
    speakers = [Speaker().sync() for _ in range(3)]
    publish("base", "rm")
    assert [it.sync().record.state for it in speakers] == ["installed", "installed", "unprotected"]


@pytest.mark.django_db(transaction=True)
def test_the_index_that_a_device_held_outlasts_the_upgrade():
    earlier = MigrationExecutor(connection).migrate([("fleet", "0006_ephemeral")]).apps
    device = earlier.get_model("fleet", "Device").objects.create(index="a" * 64)
    earlier.get_model("fleet", "Heartbeat").objects.create(device=device)
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())
    assert Heartbeat.objects.get().index == "a" * 64
