"""Re-signing before metadata expires, and pruning what nobody needs any more."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from policyhub.accounts.audit import Actor, record
from policyhub.signing import documents, keys, repository, rotation, versions
from policyhub.signing.models import Metadata, Pending, Target

# How long a replaced target can still be fetched, by a device that was told of it just before.
GRACE = timedelta(minutes=15)
_RENEW_WITH_LEFT = {
    "root": timedelta(days=365),
    "targets": timedelta(days=180),
    "timestamp": documents.LIFETIME["timestamp"] - timedelta(days=1),
}


def renew_due() -> None:
    """Re-sign each role that is near its expiry and whose keys the server has.

    Each role has its own transaction, so that a lost root key cannot hold up the timestamp.
    """
    repository.initialize()
    if _due("timestamp"):
        with repository.locked():
            repository.refresh()
    if _due("targets"):
        with repository.locked():
            repository.sign_pending(renew=True)
    if _due("root") and not repository.pending("root"):
        rotation.rotate(Actor.system("renewal"), {})


def _due(role: str) -> bool:
    expires = Metadata.objects.filter(role=role).latest("version").expires
    soon = expires - timezone.now() < _RENEW_WITH_LEFT[role]
    return soon and keys.online(repository.live("root").signed, role)


def prune() -> None:
    with repository.locked() as state:
        needed = {
            *state.wanted.values(),
            *documents.target_digests(repository.live("targets")).values(),
        }
        unused = Target.objects.exclude(pk__in=needed)
        unused.filter(Q(dropped=None) | Q(dropped__lt=timezone.now() - GRACE)).delete()


def after_restore(actor: Actor) -> str:
    """Re-sign with versions above any that a device may hold. Returns what to do next.

    Devices hold newer versions than a backup does, and would refuse its metadata as a replay.
    """
    with repository.locked():
        versions.assume_all_released()
        Pending.objects.filter(role="targets").delete()
        repository.sign_pending(renew=True)
        repository.refresh()
        record(actor, "keys.renew", "index", after={"cause": "restore"})
        if keys.online(repository.live("root").signed, "targets"):
            return "The policy is signed anew, and devices will accept it at their next check-in."
        return "Run `policyhub sign` now. Until then, devices keep the policy that they have."
