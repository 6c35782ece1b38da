"""Who gets a candidate changes only as someone meant it to."""

import pytest
from django.core import mail as sent

from policyhub.accounts import mail
from policyhub.accounts.audit import Actor
from policyhub.groups import membership
from policyhub.policies import settings
from policyhub.policies.models import Rollout
from policyhub.policies.rollouts import control
from policyhub.policies.stages import Stage
from tests.support.pages import Form, text_of
from tests.support.policies import publish, set_text


@pytest.fixture
def rollout(db):
    membership.ensure(["pilot"])
    publish()
    publish(program="dd", stage=Stage(("pilot",), 10))
    return Rollout.objects.get()


def now():
    rollout = Rollout.objects.first()
    return rollout.state, rollout.groups, rollout.percent


def test_a_page_from_before_a_halt_does_not_override_it(rollout, console):
    client = console("author")
    form = Form(client, rollout.get_absolute_url(), "Roll out")
    control.halt(Actor.system("rollout watch"), rollout, "Too many errors.")
    page = form.send(percent=100)
    assert now() == ("halted", ["pilot"], 10)
    assert "out of date" in text_of(page) and "Too many errors." in text_of(page)
    Form(client, page, "Resume").send(percent=5)
    assert now() == ("running", ["pilot"], 5)


def test_the_console_does_not_narrow_a_running_rollout(rollout, console):
    page = Form(console("author"), rollout.get_absolute_url(), "Roll out").send(percent=5)
    assert "Halt the rollout" in text_of(page) and now() == ("running", ["pilot"], 10)


def test_the_api_keeps_what_is_left_out_and_records_a_narrowing_as_a_halt(rollout, api):
    client, address = api("author"), f"/api/v1/rollouts/{rollout.pk}/advance/"
    assert client.post(address, {"percent": 50}, format="json").json()["offered_to"] == {
        "groups": ["pilot"],
        "percent": 50,
    }
    client.post(address, {"percent": 5}, format="json")
    actions = [entry["action"] for entry in client.get("/api/v1/audit/").json()["results"]]
    assert actions[:2] == ["rollout.advance", "rollout.halt"] and now()[2] == 5


def test_an_unchanged_file_raises_the_percentage_and_never_lowers_or_resumes(rollout, api, actor):
    client = api("author")

    def again(**more):
        body = {"files": [{"text": set_text(program="dd")}], **more}
        return client.post("/api/v1/publish/", body, format="json").json()[0]["state"]

    assert (again(rollout={"percent": 50}), now()) == ("advanced", ("running", ["pilot"], 50))
    assert (again(rollout={"percent": 10}), again(), now()[2]) == ("unchanged", "unchanged", 50)
    control.halt(actor("author"), rollout, "")
    assert (again(rollout={"percent": 100}), now()) == ("halted", ("halted", ["pilot"], 50))


def test_a_new_candidate_keeps_the_devices_of_the_last_and_says_so(rollout):
    outcome = publish(program="mkfs", stage=Stage((), 5))
    assert now() == ("running", ["pilot"], 10) and "takes over from #2" in outcome.effects[0]
    assert "to the group pilot and 10% of devices" in outcome.change.title


def test_the_review_of_a_pilot_says_that_it_approves_everyone(actor, console):
    membership.ensure(["pilot"])
    client = console("approver")
    settings.require_approvals(actor("admin"), True)
    change = publish(stage=Stage(("pilot",)), by=actor("author")).change
    mail.send_waiting()
    for text in (text_of(client.get(change.get_absolute_url())), sent.outbox[0].body):
        assert "take it to 100% with no further approval" in text


@pytest.mark.parametrize(
    ("stage", "said"),
    [
        ({"groups": [], "percent": 0}, "Choose a pilot group"),
        ({"groups": ["pilt"]}, "no group named pilt"),
    ],
)
def test_a_refused_stage_leaves_the_rollout_running_as_it_was(rollout, api, stage, said):
    answer = api("author").post(f"/api/v1/rollouts/{rollout.pk}/advance/", stage)
    assert said in answer.json()["detail"]
    assert now() == ("running", ["pilot"], 10)


def test_a_rollout_that_is_over_cannot_be_advanced_halted_or_measured(rollout, api):
    client, address = api("author"), f"/api/v1/rollouts/{rollout.pk}/"
    client.post(f"{address}advance/", {"percent": 100})
    answers = [
        client.post(f"{address}advance/", {"percent": 50}),
        client.post(f"{address}halt/"),
        client.get(f"{address}health/"),
    ]
    assert [answer.status_code for answer in answers] == [409] * 3
    assert now() == ("completed", [], 100)
