"""The keys that the server can sign with."""

import functools
import logging
import secrets
from collections.abc import Collection
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from securesystemslib.signer import CryptoSigner, Signature, Signer, SSlibKey
from securesystemslib.signer import Key as PublicKey
from tuf.api.metadata import Metadata, Root

from policyhub.errors import Refused
from policyhub.signing import keyfiles
from policyhub.signing.models import Key

log = logging.getLogger(__name__)

_FILE = f"{CryptoSigner.SCHEME}:"
_FOLDER = "keys"


class Unusable(Refused):
    status = 409
    code = "key-unusable"


def generate(role: str) -> SSlibKey:
    """Make a key that the server keeps, and return its public half.

    The URI is relative to the server's home, so that a restore may go to another folder.
    """
    name = f"{_FOLDER}/{role}-{secrets.token_hex(6)}.pem"
    try:
        _path(_FOLDER).mkdir(mode=0o700, parents=True, exist_ok=True)
        public = keyfiles.public_key(keyfiles.generate(_path(name)))
    except OSError as error:
        raise Unusable(f"Cannot write a key in {_path(_FOLDER)}: {error.strerror}.") from error
    Key.objects.create(keyid=public.keyid, uri=_FILE + name)
    return public


def on_server(root: Root, role: str) -> list[Key]:
    return list(Key.objects.filter(keyid__in=root.roles[role].keyids).exclude(uri=""))


def online(root: Root, role: str) -> bool:
    """Whether the server can sign for this role by itself."""
    return len(on_server(root, role)) >= root.roles[role].threshold


def sign(document: Metadata[Any], root: Root) -> None:
    """Add the signatures that the server is able to give."""
    for key in on_server(root, document.signed.type):
        if key.keyid not in document.signatures:
            document.signatures[key.keyid] = signature(
                key, root.keys[key.keyid], document.signed_bytes
            )


def signature(key: Key, public: PublicKey, payload: bytes) -> Signature:
    file = _path(key.uri.removeprefix(_FILE)) if key.uri.startswith(_FILE) else None
    try:
        # The library would cut a path at # or ?, which the name of the home may hold.
        signer = keyfiles.signer(file, str) if file else Signer.from_priv_key_uri(key.uri, public)
        made = signer.sign(payload)
        public.verify_signature(made, payload)
    except Exception as error:  # each KMS and HSM library raises its own kinds
        log.warning("Cannot sign with the key %s: %r", key, error)
        raise Unusable(
            f"The server cannot sign with the key {key} ({type(error).__name__}). Check that it "
            f"can read {file or key.uri.partition('?')[0]}, or rotate that key."
        ) from error
    return made


def own_files() -> list[str]:
    """The key files that the server made, as paths under its home."""
    made = Key.objects.filter(uri__startswith=f"{_FILE}{_FOLDER}/")
    return [key.uri.removeprefix(_FILE) for key in made]


def forget_all_but(keyids: Collection[str]) -> None:
    """Drop the other keys, and with them the files that the server made."""
    unused = Key.objects.exclude(keyid__in=keyids)
    for key in unused.filter(uri__startswith=f"{_FILE}{_FOLDER}/"):
        file = _path(_FOLDER) / Path(key.uri).name
        transaction.on_commit(functools.partial(file.unlink, missing_ok=True), robust=True)
    unused.delete()


def _path(name: str) -> Path:
    return Path(settings.POLICYHUB_HOME, name)
