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
