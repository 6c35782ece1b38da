"""Signatures that key holders make away from the server."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.utils import timezone
from securesystemslib.exceptions import UnverifiedSignatureError, VerificationError
from securesystemslib.signer import Key as PublicKey
from securesystemslib.signer import Signature
from tuf.api.metadata import Metadata, Root

from policyhub.accounts.audit import Actor, record
from policyhub.errors import Conflict, Refused
from policyhub.signing import documents, keys, repository, rotation
from policyhub.signing.models import Pending, Target


@dataclass(frozen=True)
class AwaitedSignature:
    """Metadata that waits for signatures."""

    role: str
    metadata: str
    keyids: list[str]  # of the keys that may still sign it
    lacking: int
    files: dict[str, str]  # the text of each target, by digest


def wanted() -> list[AwaitedSignature]:
    found = []
    for row in Pending.objects.order_by("role"):
        document = documents.load(row.text)
        roots = _live_and_pending_roots()
        if row.role == "targets":
            roots = roots if repository.awaits_signature() else roots[-1:]
        keyids = set(_keys(row.role, roots)) - set(document.signatures)
        counts = [documents.missing_signatures(root, document) for root in roots]
        lacking = max(counts) if row.role == "root" else counts[-1]
        named = documents.target_digests(document).values() if row.role == "targets" else ()
        files = dict(Target.objects.filter(pk__in=named).values_list("digest", "text"))
        found.append(AwaitedSignature(row.role, row.text, sorted(keyids), lacking, files))
    return found


def prepare_renewal(actor: Actor, role: str) -> None:
    """Offer the unchanged root or index for signing, with a full lifetime."""
    with repository.locked():
        if role == "root":
            rotation.rotate(actor, {})
            return
        # A signature that was begun is kept. Without one, the year starts anew.
        staged = repository.pending("targets")
        if staged and not staged.signatures and _age(staged) > timedelta(days=1):
            Pending.objects.filter(role="targets").delete()
        repository.sign_pending(renew=True)
        record(actor, "keys.renew", "index")


def add(actor: Actor, role: str, keyid: str, signature: str) -> None:
    """Add a key holder's signature, and put the metadata live if it now has enough.

    The signature is its own authority, so the caller needs no special role.
    """
    with repository.locked():
        document = repository.pending(role)
        if document is None:
            raise Conflict(f"No {role} metadata is waiting for a signature.")
        key = _keys(role, _live_and_pending_roots()).get(keyid)
        if key is None:
            raise Refused(f"The key {keyid[:12]} may not sign {role}.", field="keyid")
        made = Signature(keyid, signature)
        try:
            key.verify_signature(made, document.signed_bytes)
        except (UnverifiedSignatureError, VerificationError) as error:
            raise Conflict(
                f"The signature does not fit the {role} metadata that is waiting, which may have "
                "changed meanwhile. Run `policyhub sign` again."
            ) from error
        if document.signed.is_expired(timezone.now()):
            raise Conflict(f"The {role} metadata has expired while waiting. Propose it again.")
        document.signatures[keyid] = made
        repository.save_pending(document)
        repository.sign_pending()
        record(actor, "keys.sign", f"{role} {document.signed.version}", after={"key": keyid})


def offline() -> bool:
    """Whether a change of policy has to wait for `policyhub sign`."""
    repository.initialize()
    return not keys.online(repository.live("root").signed, "targets")


def _live_and_pending_roots() -> list[Root]:
    return [root.signed for root in (repository.live("root"), repository.pending("root")) if root]


def _keys(role: str, roots: list[Root]) -> dict[str, PublicKey]:
    return {keyid: root.keys[keyid] for root in roots for keyid in root.roles[role].keyids}


def _age(document: Metadata[Any]) -> timedelta:
    left: timedelta = document.signed.expires - timezone.now()
    return documents.LIFETIME[document.signed.type] - left
