"""Random histories of one set, checked after every step against what real check-ins give."""

import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from policyhub.devices import adoption
from policyhub.errors import Refused
from policyhub.policies import changes, exemptions, publishing, review, rollback, settings
from policyhub.policies.models import Exemption, PolicySet, Rollout
from policyhub.policies.rollouts import control
from policyhub.policies.stages import Stage
from tests.support.pages import text_of
from tests.support.policies import set_text
from tests.support.speaker import Speaker
from tests.support.trust import go_offline

STAGES = [Stage((), 100), Stage((), 30), Stage((), 70), Stage(("pilot",)), Stage(("pilot",), 50)]
STEPS = {
    "publish": 5,
    "repeat": 1,
    "approve": 5,
    "sign": 3,
    "roll_out": 3,
    "resume": 1,
    "halt": 1,
    "roll_back": 1,
    "retire": 0.4,
    "grant": 1.5,
    "revoke": 1,
}


class History:
    def __init__(self, seed, author, approver, holder, console):
        self.random = random.Random(seed)
        self.author, self.approver, self.holder, self.console = author, approver, holder, console
        self.devices = [Speaker(groups=["pilot"] * (n < 1)) for n in range(4)]
        self.held = {device.id: 0 for device in self.devices}
        self.texts, self.log = [], []
        # A halt acts at once. A rollback or retirement may act only when it is signed.
        self.halted = self.going_back = False

    def step(self, name):
        self.halted = False
        try:
            getattr(self, name)()
        except (Refused, PolicySet.DoesNotExist, IndexError):
            return  # there is nothing to do it to
        self.log.append(name)
        self.check()
        self.going_back &= self.holder is not None and name != "sign"

    def publish(self):
        self.texts.append(set_text(more=f"description: Text {len(self.texts)}"))
        self.repeat()

    def repeat(self):
        publishing.publish(self.author, self.texts[-1], self.random.choice(STAGES))

    def approve(self):
        change = review.approve(self.approver, self.random.choice(list(changes.waiting())))
        self.going_back |= change.kind == "retirement"

    def sign(self):
        if self.holder:
            self.holder.sign(self.author)

    def roll_out(self, resume=False):
        control.advance(self.author, self.rollout(), self.random.choice(STAGES), resume=resume)

    def resume(self):
        self.roll_out(resume=True)

    def halt(self):
        control.halt(self.author, self.rollout(), "")
        self.halted = True

    def roll_back(self):
        rollback.roll_back(self.author, PolicySet.objects.get())
        self.going_back = True

    def retire(self):
        self.going_back |= rollback.retire(self.author, PolicySet.objects.get()).state != "review"

    def grant(self):
        whom = self.random.choice([{"group": "pilot"}, {"device": self.devices[-1].id}])
        until = timezone.now() + timedelta(hours=1)
        exemptions.propose(self.author, exemptions.Terms("base/no-rm", "Why", until, **whom))

    def revoke(self):
        exemptions.revoke(self.author, self.random.choice(list(Exemption.objects.all())))

    def rollout(self):
        return self.random.choice(list(Rollout.objects.all()[:2]))

    def api(self, path):
        return self.console.get(f"/api/v1/{path}/").json()

    def check(self):
        if not PolicySet.objects.exists():
            return
        said = {pk: self.api(f"devices/{pk}")["offered"].get("base", 0) for pk in self.held}
        counts = self.api("sets/base/holdings")
        assert totals(counts, "held") == tally(self.held), self.log
        given = {device.id: device.pull().get("base", 0) for device in self.devices}
        adoption.record_waiting()
        assert said == given, self.log
        assert totals(counts, "offered") == tally(given), self.log
        if not (self.halted or self.going_back):
            assert all(given[pk] >= self.held[pk] for pk in given), (self.log, self.held, given)
        self.held = given
        self.check_words(set(tally(given)))
        signed = {int(entry["id"]) for entry in self.devices[0].index["exemptions"]}
        assert {it["id"] for it in self.api("exemptions")["results"] if it["in_force"]} == signed

    def check_words(self, given):
        told = self.api("sets/base")["delivery"]
        offered = {it["release"]: it["offered_to"] for it in told["releases"]}
        assert all(any(offered[number].values()) for number in given), self.log
        page = text_of(self.console.get("/sets/"))
        for number, stage in offered.items():
            assert stage["percent"] < 100 or number in given or len(offered) > 1, self.log
            assert (f"#{number} live" in page) == (stage["percent"] == 100), self.log
        if self.holder is None or self.log[-1] == "sign":
            assert not told["awaits_signature"], self.log
            assert not self.console.get("/api/v1/changes/?state=signing").json()["results"]


def tally(numbers):
    return {number: count for number, count in Counter(numbers.values()).items() if number}


def totals(counts, column):
    return {row["release"]: row[column] for row in counts if row[column]}


@pytest.mark.parametrize("approvals", [False, True])
@pytest.mark.parametrize("offline", [False, True])
# More histories try more of the logic, which is the same on both databases.
@pytest.mark.parametrize("seed", range(3 if connection.vendor == "sqlite" else 1))
def test_the_console_says_what_check_ins_give_and_no_device_slips_back(
    actor, console, tmp_path, monkeypatch, seed, offline, approvals
):
    monkeypatch.setattr("django.conf.settings.ADOPTIONS_AT_ONCE", 0)
    holder = go_offline(tmp_path, actor("admin")) if offline else None
    settings.require_approvals(actor("admin"), approvals)
    history = History(seed, actor("author"), actor("approver"), holder, console("auditor"))
    for name in history.random.choices(list(STEPS), list(STEPS.values()), k=60):
        history.step(name)
    assert len(history.log) > 20
