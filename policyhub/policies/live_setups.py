"""The agent setup of the live sets, and what a change would loosen in it."""

from collections.abc import Collection, Iterable

from django.db.models import Q

from agentclient.policy import release as signed
from policyhub.authoring import setups
from policyhub.policies import index
from policyhub.policies.models import Release


def among(digests: Collection[str]) -> dict[str, signed.Release]:
    """Those of these releases that have settings, servers or skills, by digest."""
    mentions = Q(*(Q(text__contains=f'"{key}":') for key in setups.KEYS), _connector=Q.OR)
    rows = Release.objects.filter(mentions, digest__in=digests).only("digest", "text")
    return {row.digest: row.document for row in rows}


def beside(release: signed.Release) -> list[signed.Release]:
    """The newest release of each other set with a setup that a device may have with this one."""
    others = (it for name, it in index.approved_sets().items() if name != release["name"])
    newest = (live["candidate"] or live["stable"] for live in others)
    met = [
        it["digest"] for it in newest if it and setups.may_meet(it["devices"], release["devices"])
    ]
    return list(among(met).values())


def effects(old: signed.Release | None, new: signed.Release | None) -> list[str]:
    """What replacing one release of a set with another loosens, as sentences for the reviewer."""
    with_setup = [it for it in (new, old) if it and setups.has_setup(it)]
    if not with_setup:
        return []
    # A device may have the set alone, or with the others.
    cases: Iterable[list[signed.Release]] = ([], beside(with_setup[0]))
    clauses = dict.fromkeys(
        clause
        for others in cases
        for clause in setups.loosened(
            setups.merged(filter(None, (old, *others))), setups.merged(filter(None, (new, *others)))
        )
    )
    return [f"This loosens the agent setup: a device {clause}." for clause in clauses]
