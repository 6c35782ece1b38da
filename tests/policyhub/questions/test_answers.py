import pytest

from agentclient.features import FEATURES
from policyhub.accounts.audit import Actor
from policyhub.fleet.models import Device
from policyhub.questions import closing, results
from policyhub.questions.models import Match, Question, Recipient
from tests.support.policies import signed_index
from tests.support.questions import Answerer, allow, ask
from tests.support.speaker import Speaker, later

pytestmark = pytest.mark.django_db


def result_of(question):
    return results.of(Question.objects.get(pk=question.pk))


def test_a_backtest_keeps_only_sums_and_counts_a_device_once(api):
    dana, eli = Answerer("dana"), Answerer("eli")
    allow()
    question = ask()
    assert [dana.answer(question, actions=3, new=2, unknown=1) for _ in "ab"] == [204, 204]
    assert set(Recipient.objects.values_list("actions", "days")) == {(0, 0)}
    eli.answer(question, total=7, days=4, unknown=5, unread_users=1)
    response = api("auditor").get(f"/api/v1/backtests/{question.pk}/")
    shown = response.json()
    assert (shown["state"], shown["actions"]) == ("complete", 107)
    assert shown["devices"] == {"asked": 2, "answered": 2}
    assert shown["rules"] == [
        {"rule": "base/no-rm", "actions": 3, "devices": 1, "new": 2, "unknown": 6}
    ]
    assert shown["history"] == {
        "days": 30,
        "shortest": 4,
        "median": 4,
        "longest": 30,
        "empty": 0,
        "partly_read": 1,
    }
    assert "dana" not in response.text and not (
        Recipient.objects.exists() or Match.objects.exists()
    )


def test_devices_with_no_history_are_counted_apart():
    devices = [Answerer() for _ in range(3)]
    allow()
    question = ask()
    for device, days in zip(devices, (0, 0, 20), strict=True):
        device.answer(question, days=days)
    assert result_of(question).notes == [
        "The history reaches back 20 of the 30 days asked.",
        "Devices that recorded nothing in the period: 2.",
    ]


def test_a_hunt_names_the_devices_that_match_or_may(api):
    dana, eli, fay = map(Answerer, ("dana", "eli", "fay"))
    allow()
    hunt = ask("hunt")
    dana.answer(hunt, actions=2, first=5, last=hunt.document["until"] - 60)
    eli.answer(hunt, unknown=1)
    fay.answer(hunt)
    rows = api("admin").get(f"/api/v1/hunts/{hunt.pk}/matches/").json()["results"]
    assert [(it["device"], it["actions"], it["unknown"]) for it in rows] == [
        ("dana", 2, 0),
        ("eli", 0, 1),
    ]
    assert Match.objects.get(actions=2).first == result_of(hunt).since and rows[1]["first"] is None


@pytest.mark.parametrize("kind", ["backtest", "hunt"])
def test_each_missing_answer_has_its_cause_also_once_it_has_expired(kind):
    limited, locked, gone, _ = (Answerer() for _ in range(4))
    Speaker().check_in(features=["rule:shell"])
    allow()
    question = ask(kind)
    limited.answer(question, deferred="rule-limit")
    locked.answer(question, deferred="unreadable")
    Device.objects.filter(pk=gone.id).update(standing="retired")
    each = dict.fromkeys(("waiting", "too_old", "rule_limit", "unreadable", "gone"), 1)
    assert result_of(question).unanswered == each
    assert "1 with a client that is too old" in result_of(question).notes[0]
    assert limited.answer(question, actions=1) == 204
    with later(days=8):
        assert locked.answer(question) == 409
        closing.close_expired()
    ended = result_of(question)
    assert (ended.state, ended.unanswered) == ("closed", each | {"rule_limit": 0})
    assert Recipient.objects.exists() == (kind == "hunt")


def test_a_client_is_too_old_once_it_says_so_and_until_it_is_upgraded():
    device = Speaker()
    allow()
    question, counted = ask(), []
    for features in ([], ["rule:shell"], sorted(FEATURES)):
        device.check_in(features=features)
        counted.append(result_of(question).unanswered["too_old"])
    assert counted == [0, 1, 0]


@pytest.mark.parametrize(
    "counts",
    [{"rule": "any text"}, {"actions": 101}, {"new": 1}, {"actions": -1}, {"total": 10**9}],
)
def test_an_answer_that_cannot_be_true_changes_nothing(counts):
    device = Answerer()
    allow()
    question = ask()
    assert device.answer(question, **counts) == 400
    assert Answerer().answer(question) == 404
    assert result_of(question).devices.answered == 0


def test_stopping_or_turning_the_setting_down_ends_a_question():
    device = Answerer()
    allow()
    stopped, hunt, backtest = ask("hunt", reason="a"), ask("hunt", reason="b"), ask()
    closing.stop(Actor.system("test"), stopped)
    allow("backtests")
    assert [it["digest"] for it in signed_index()["questions"]] == [backtest.digest]
    allow()
    assert [device.answer(it) for it in (stopped, hunt, backtest)] == [409, 409, 204]


def test_questions_are_forgotten_with_the_events():
    device = Answerer()
    allow()
    device.answer(ask("hunt"), actions=1)
    for days, left in ((80, 1), (91, 0)):
        with later(days=days):
            closing.forget_old()
        assert Question.objects.count() == Match.objects.count() == left
