import time

import pytest

from agentclient.policy.messages import Problem
from policyhub.devices import reassessment
from tests.support.policies import publish
from tests.support.speaker import Speaker, agent, later, versions_in

pytestmark = pytest.mark.django_db

NOW = int(time.time())
REFUSED = Problem(code="release-refused", detail="Its hash is wrong.", failing=True)


def state_after(speaker, **span):
    with later(**span):
        reassessment.reassess_due()
    return speaker.record.state


@pytest.mark.parametrize(
    ("report", "state", "cause"),
    [
        ({}, "installed", "not-called"),
        ({"agents": [agent(last_called=NOW)]}, "proven", "called"),
        ({"agents": [agent(last_called=NOW - 15 * 86_400)]}, "installed", "not-called"),
        ({"agents": [agent(last_called=10**30)]}, "installed", "not-called"),
        ({"agents": [agent(self_test="skipped")]}, "installed", "untested"),
        ({"agents": [agent(self_test="failed", last_called=NOW)]}, "failing", "self-test-failed"),
        ({"agents": [agent(written="failed")]}, "failing", "write-failed"),
        ({"agents": [agent(written="pending")]}, "unprotected", "not-wired"),
        ({"agents": [agent(written="skipped")]}, "unprotected", "left-out"),
        ({"agents": [agent(), agent("claude", last_called=NOW)]}, "installed", "partly-called"),
        ({"scope": "plugin", "agents": [agent("claude", layer="user")]}, "installed", "not-called"),
        ({"agents": [agent(repairs=2)]}, "installed", "not-called"),
        ({"agents": [agent(repairs=3)], "paused_until": NOW + 999}, "drifted", "tampering"),
        ({"problems": [REFUSED], "agents": [agent(repairs=9)]}, "failing", "problem"),
        ({"problems": [Problem(code="tracked-file", detail="")]}, "installed", "not-called"),
        ({"paused_until": NOW + 9_999}, "unprotected", "paused"),
        ({"uninstalled": True}, "unprotected", "uninstalled"),
        ({"scope": "plugin", "agents": [agent(layer="plugin")]}, "installed", "not-called"),
    ],
)
def test_a_report_gives_the_first_state_that_holds(report, state, cause):
    publish("base", "rm")
    device = Speaker().sync(**report).record
    assert (device.state, device.cause) == (state, cause)


def test_a_device_shows_the_worst_of_the_agents_found_or_heard():
    publish("base", "rm")
    unused = agent("cursor", found=False)
    speaker = Speaker().sync(agents=[unused, agent("claude", found=False, last_called=NOW)])
    assert speaker.record.state == "proven"

    speaker.check_in(agents=[*speaker.report.agents, agent("codex", written="failed")])
    states = dict(speaker.record.agents.values_list("agent", "state"))
    assert (speaker.record.state, states) == ("failing", {"claude": "proven", "codex": "failing"})


def test_with_no_agent_found_cursor_counts_and_the_device_says_so():
    publish("base", "rm")
    device = Speaker().sync(agents=[agent(found=False)]).record
    assert (device.state, device.agent_found) == ("installed", False)


def test_an_agent_that_is_left_out_and_absent_does_not_stand_for_the_device():
    publish("base", "rm")
    agents = [agent(found=False, written="skipped"), agent("claude", found=False)]
    assert Speaker().sync(agents=agents).record.cause == "not-called"


def test_one_agents_problem_fails_the_device_and_not_its_other_agents():
    publish("base", "rm")
    agents = [agent(name, last_called=NOW) for name in ("claude", "gemini")]
    silent = Problem(code="agent-silent", detail="", failing=True, agent="gemini")
    device = Speaker().sync(agents=agents, problems=[silent]).record
    states = dict(device.agents.values_list("agent", "state"))
    assert (device.state, states) == ("failing", {"claude": "proven", "gemini": "failing"})
    assert Speaker().sync(agents=agents[:1], problems=[silent]).record.state == "failing"


def test_monitor_mode_and_no_policy_protect_nothing():
    assert Speaker().sync().record.cause == "no-policy"
    publish("watch", "rm", more="mode: monitor")
    assert Speaker().sync(agents=[agent(last_called=NOW)]).record.state == "unprotected"


def test_a_device_is_behind_only_after_two_periods_even_if_it_says_nothing():
    publish("base", "rm")
    speaker = Speaker().sync()
    publish("base", "dd")
    assert state_after(speaker, seconds=0) == "installed"
    assert state_after(speaker, seconds=121) == "behind"
    assert speaker.sync().record.state == "installed"


def test_a_device_that_takes_the_metadata_and_does_not_follow_is_behind():
    publish("base", "rm")
    speaker = Speaker().sync()
    publish("base", "dd")
    held = versions_in(speaker.check_in())
    speaker.check_in(held)
    assert speaker.record.state == "installed"
    with later(seconds=121):
        speaker.check_in(held)
    assert speaker.record.state == "behind"


def test_a_device_that_keeps_asking_for_the_metadata_is_behind_as_soon():
    publish("base", "rm")
    speaker = Speaker().sync()
    publish("base", "dd")
    for seconds, state in [(0, "installed"), (60, "installed"), (121, "behind"), (180, "behind")]:
        with later(seconds=seconds):
            speaker.check_in()
        assert state_after(speaker, seconds=seconds) == state


def test_silence_makes_a_device_stale_and_one_check_in_undoes_it():
    publish("base", "rm")
    speaker = Speaker().sync(agents=[agent(last_called=NOW)])
    assert state_after(speaker, days=6) == "proven"
    assert state_after(speaker, days=8) == "stale"
    with later(days=8):
        speaker.check_in()
    assert speaker.record.state == "proven"
    assert state_after(speaker, days=14, hours=2) == "installed"


def test_a_pause_ends_by_itself():
    publish("base", "rm")
    speaker = Speaker().sync(paused_until=int(time.time()) + 3_600)
    assert state_after(speaker, hours=2) == "installed"


def test_a_revoked_device_is_not_shown_as_covered(api):
    publish("base", "rm")
    speaker = Speaker().sync(agents=[agent(last_called=NOW)])
    answer = api("operator").post(f"/api/v1/devices/{speaker.id}/revoke/", {"reason": "Stolen"})
    assert (answer.json()["state"], answer.json()["cause"]) == ("unprotected", "revoked")
