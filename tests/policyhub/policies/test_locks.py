"""The order of locks. SQLite has one writer at a time, so these bite on PostgreSQL."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from policyhub.accounts import audit
from policyhub.fleet.models import Device
from policyhub.groups import proposals
from policyhub.policies import drafts
from policyhub.policies.models import PolicySet, Release
from tests.support.policies import publish, set_text
from tests.support.speaker import Speaker


@pytest.mark.django_db(transaction=True)
def test_publishing_and_regrouping_while_devices_enroll_never_deadlocks(actor, api):
    publish()
    # A device that the inventory gives a group takes the signing lock as it enrolls.
    rows = "".join(f"laptop-{n},SERIAL{n},payments\n" for n in range(2000))
    file = SimpleUploadedFile("list.csv", f"Name,Serial Number,Team\n{rows}".encode())
    form = {"file": file, "columns": '{"group": "Team"}'}
    assert api("operator").post("/api/v1/inventory/import/", form, "multipart").status_code == 200
    author, operator, first = actor("author"), actor("operator"), Speaker()
    done, numbers = threading.Event(), itertools.count()

    def enroll():
        while not done.is_set():
            n = next(numbers)
            Speaker(serial=f"SERIAL{n}", groups=["web"]).check_in(groups=[f"own-{n}"])

    def change():
        for n in range(21):
            publish(program=f"p{n}", by=author)
            proposals.propose(operator, {first.id: (["web"] * (n % 2), ["web"] * (1 - n % 2))})

    def on_own_connection(work):
        try:
            work()
        finally:
            done.set()
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(on_own_connection, [enroll, enroll, change]))
    assert Release.objects.count() == 22
    assert "payments" in Device.objects.get(serial="SERIAL1").groups
    assert audit.verify().intact


def test_saving_a_draft_leaves_the_signing_lock_alone(actor):
    publish()
    author, policy_set = actor("author"), PolicySet.objects.get()
    with CaptureQueriesContext(connection) as queries:
        drafts.save(author, policy_set, set_text(program="dd"), policy_set.revision)
    assert [query for query in queries if "signing_repository" in query["sql"]] == []
    assert PolicySet.objects.get().has_edits
