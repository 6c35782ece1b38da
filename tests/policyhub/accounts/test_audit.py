import pytest
from django.db import transaction

from policyhub.accounts import audit
from policyhub.accounts.models import AuditEntry


@pytest.fixture
def trail(actor):
    return [
        audit.record(actor("admin"), "thing.change", "é\0", before={"n": n}, after={"n": n + 0.1})
        for n in range(3)
    ]


def test_entries_chain_and_keep_actor_before_and_after(trail):
    entry = AuditEntry.objects.get(id=2)
    assert (entry.actor, entry.before, entry.after) == ("admin", {"n": 1}, {"n": 1.1})
    assert entry.previous == trail[0].hash
    assert audit.first_break() is None


@pytest.mark.parametrize("field", ["actor", "via", "action", "target", "before_json", "after_json"])
def test_an_altered_entry_breaks_the_chain(trail, field):
    AuditEntry.objects.filter(id=2).update(**{field: "0"})
    assert audit.first_break() == 2


def test_a_removed_entry_breaks_the_chain(trail):
    AuditEntry.objects.filter(id=2).delete()
    assert audit.first_break() == 2


def test_a_change_that_rolls_back_leaves_no_entry(actor):
    admin = actor("admin")
    with pytest.raises(RuntimeError), transaction.atomic():
        audit.record(admin, "thing.change", "thing")
        raise RuntimeError
    assert audit.head() == (0, "")


def test_verifying_names_the_entry_that_was_altered(trail, console):
    client = console("auditor")
    assert "All 3 entries are intact" in client.get("/audit/verify/").text
    AuditEntry.objects.filter(id=3).update(actor="someone else")
    assert client.get("/api/v1/audit/verify/").json()["broken_at"] == 3
    assert ">altered<" in client.get("/audit/3/").text


def test_a_hash_noted_earlier_shows_that_the_end_was_cut_off(trail, console):
    client, noted = console("auditor"), {"hash": trail[-1].hash}
    assert client.get("/api/v1/audit/verify/", noted).json()["intact"]
    AuditEntry.objects.filter(id=3).delete()
    assert not client.get("/api/v1/audit/verify/", noted).json()["intact"]


def test_the_trail_filters_and_exports_with_cells_that_stay_text(trail, actor, console):
    audit.record(actor("author"), "other.add", "=1+1")
    client = console("auditor")
    assert client.get("/api/v1/audit/", {"kind": "thing"}).json()["count"] == 3
    assert client.get("/api/v1/audit/", {"until": "2001-01-01"}).json()["count"] == 0
    export = client.get("/audit/", {"actor": "author", "format": "csv"}).getvalue().decode()
    assert len(export.splitlines()) == 2
    assert ",'=1+1," in export
