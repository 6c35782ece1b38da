import random

from agentclient.sync.schedule import Schedule


def wait_until_due(schedule, now):
    start = now
    while not schedule.due(now):
        now += 1
    return now - start


def fleet(now=0):
    return [Schedule(random.Random(seed), now) for seed in range(50)]


def test_the_first_round_is_at_once_and_the_next_about_a_minute_later():
    waits = set()
    for schedule in fleet():
        assert schedule.due(0)
        schedule.plan(0, 60, False, 0)
        waits.add(wait_until_due(schedule, 0))
    assert min(waits) >= 48 and max(waits) <= 66 and len(waits) > 10


def test_failures_back_off_to_a_quarter_of_an_hour_and_a_success_ends_that():
    schedule, now, waits = fleet()[0], 0, []
    for failed in [True] * 30 + [False]:
        schedule.plan(now, 0, failed, 0)
        waits.append(wait_until_due(schedule, now))
        now += waits[-1]
    assert waits[:6] == sorted(waits[:6])
    assert 700 < waits[-2] <= 990 and waits[-1] <= 66


def test_retry_after_is_never_undercut_even_by_a_short_sleep():
    for schedule in fleet():
        schedule.plan(0, 0, True, 1_200)
        assert 300 + wait_until_due(schedule, 300) >= 1_200


def test_laptops_that_slept_for_days_catch_up_soon_but_not_together():
    waits = set()
    for schedule in fleet():
        for _ in range(10):
            schedule.plan(0, 0, True, 0)
        waits.add(wait_until_due(schedule, 3 * 86_400))
    assert max(waits) <= 30 and len(waits) > 10


def test_a_clock_set_back_by_days_does_not_stop_the_rounds():
    schedule = fleet(10**6)[0]
    schedule.plan(10**6, 60, False, 0)
    assert wait_until_due(schedule, 0) <= 30
