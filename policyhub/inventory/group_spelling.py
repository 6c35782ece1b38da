"""Spelling an MDM's groups as the server does: its "Payments" is the policy's "payments"."""

from collections.abc import Iterable

from django.db.models import QuerySet

from policyhub.fleet.models import Group
from policyhub.inventory.models import Asset


def spellings(names: Iterable[str], listed: Iterable[str] = ()) -> dict[str, str]:
    """For each name, its spelling as a stored group, else in `listed`, else where it first comes.

    Stored groups that differ only in case are different groups, so each keeps its own name.
    """
    stored = dict.fromkeys(Group.objects.values_list("name", flat=True))
    known = {name.casefold(): name for name in (*listed, *stored)}
    return {it: it if it in stored else known.setdefault(it.casefold(), it) for it in names}


def respell_for_new_groups(assets: QuerySet[Asset]) -> None:
    """Respell the assets whose group has been made, in another case, since they were imported."""
    waiting = assets.exclude(group__in=Group.objects.values("name"))
    if names := sorted(waiting.values_list("group", flat=True).distinct()):
        for old, new in spellings(names).items():
            if new != old:
                assets.filter(group=old).update(group=new)
