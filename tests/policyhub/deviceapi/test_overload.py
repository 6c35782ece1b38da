import time
from contextlib import ExitStack

import pytest
from django.db import OperationalError, connection

from policyhub.deviceapi import overload
from tests.support.speaker import Speaker

pytestmark = pytest.mark.django_db


def assert_turned_away(answer, status):
    assert (answer.status_code, answer.json()["code"]) == (status, "busy")
    assert 15 <= int(answer["Retry-After"]) <= 60


def test_calls_past_the_rate_get_429(settings):
    speaker = Speaker()
    settings.DEVICE_RATE = 1
    answers = (speaker.post("check-in", speaker.message()) for _ in range(200))
    assert_turned_away(next(one for one in answers if one.status_code != 200), 429)


def test_a_request_that_queued_too_long_gets_503_and_costs_no_query(django_assert_num_queries):
    speaker = Speaker()
    queued = {"X-Request-Start": f"t={time.time() - 30:.3f}"}
    with django_assert_num_queries(0):
        assert_turned_away(speaker.post("check-in", speaker.message(), **queued), 503)


def test_uploads_wait_their_turn_and_check_ins_do_not(monkeypatch):
    speaker = Speaker()
    monkeypatch.setattr(overload, "UPLOAD_WAIT_SECONDS", 0)
    with ExitStack() as others:
        for _ in range(overload.CONCURRENT_UPLOADS):
            others.enter_context(overload.upload_slot())
        assert_turned_away(speaker.post("events", b"{}"), 503)
        speaker.check_in()


def test_a_database_that_is_down_gives_503():
    def down(*_):
        raise OperationalError("the connection is closed")

    speaker = Speaker()
    with connection.execute_wrapper(down):
        assert_turned_away(speaker.post("check-in", speaker.message()), 503)
