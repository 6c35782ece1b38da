"""The server's signature on something other than policy, such as evidence. No Django."""

import hashlib
from collections.abc import Mapping
from typing import Any

from securesystemslib.signer import Signature
from tuf.api.exceptions import RepositoryError
from tuf.api.metadata import Metadata, Root

from policyhub.errors import Refused
from policyhub.signing import documents

# Its keys are on the server in every mode.
ROLE = "snapshot"


def payload(data: bytes) -> bytes:
    """Return the bytes that are signed for `data`.

    The prefix keeps such a signature from ever passing for one on metadata.
    """
    return b"policyhub attestation 1\n" + hashlib.sha256(data).hexdigest().encode()


def verify(data: bytes, attestation: Mapping[str, Any]) -> str:
    """Check the signature, and return the first root's digest for the reader to compare."""
    try:
        root = _newest(attestation["roots"])
        signatures = {k: Signature(k, sig) for k, sig in attestation["signatures"].items()}
        root.verify_delegate(ROLE, payload(data), signatures)
    except (RepositoryError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refused("The signature does not hold: this is not what the server signed.") from error
    return documents.digest(attestation["roots"][0])


def _newest(chain: list[str]) -> Root:
    trusted = Metadata[Root].from_bytes(chain[0].encode()).signed
    for version, text in enumerate(chain, start=1):
        new = Metadata[Root].from_bytes(text.encode())
        if new.signed.version != version:
            raise RepositoryError("The roots do not form a chain")
        for root in (trusted, new.signed):
            root.verify_delegate("root", new.signed_bytes, new.signatures)
        trusted = new.signed
    return trusted
