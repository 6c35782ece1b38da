"""Building and checking TUF metadata. No database, no Django."""

import copy
import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from securesystemslib.signer import Key
from tuf.api.metadata import Metadata, MetaFile, Root, Snapshot, TargetFile, Targets, Timestamp

ROLES = ("root", "targets", "snapshot", "timestamp")
LIFETIME = {
    "root": timedelta(days=5 * 365),
    "targets": timedelta(days=365),
    "snapshot": timedelta(days=14),
    "timestamp": timedelta(days=14),
}


def target_text(value: object) -> str:
    """The one spelling of a signed index or question, so that its digest follows from its value."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def load(text: str) -> Metadata[Any]:
    return Metadata.from_bytes(text.encode())


def dump(document: Metadata[Any]) -> str:
    return document.to_bytes().decode()


def first_root(keys: Mapping[str, Key], now: datetime) -> Metadata[Root]:
    root = Root(1, expires=now + LIFETIME["root"], consistent_snapshot=False)
    for role, key in keys.items():
        root.add_key(key, role)
    return Metadata(root)


def next_root(current: Root, now: datetime) -> Root:
    root = copy.deepcopy(current)
    root.version += 1
    root.expires = now + LIFETIME["root"]
    return root


def replace_keys(root: Root, role: str, keys: Iterable[Key], threshold: int) -> None:
    for keyid in list(root.roles[role].keyids):
        root.revoke_key(keyid, role)
    for key in keys:
        root.add_key(key, role)
    root.roles[role].threshold = threshold


def changed_roles(old: Root | None, new: Root) -> dict[str, dict[str, Any]]:
    def keys_of(root: Root, role: str) -> dict[str, Any]:
        return {"keys": sorted(root.roles[role].keyids), "threshold": root.roles[role].threshold}

    return {
        role: keys_of(new, role)
        for role in ROLES
        if old is None or keys_of(old, role) != keys_of(new, role)
    }


def targets(files: Iterable[tuple[str, str, int]], version: int, now: datetime) -> Metadata[Any]:
    """Build targets metadata. `files` gives each target's name, digest and length."""
    listed = {name: TargetFile(length, {"sha256": sha}, name) for name, sha, length in files}
    return Metadata(Targets(version, expires=now + LIFETIME["targets"], targets=listed))


def target_digests(document: Metadata[Targets]) -> dict[str, str]:
    """The digest of each target, by name."""
    return {name: file.hashes["sha256"] for name, file in document.signed.targets.items()}


def snapshot(of: Metadata[Targets], version: int, expires: datetime) -> Metadata[Snapshot]:
    return Metadata(Snapshot(version, expires=expires, meta={"targets.json": _pointer(of)}))


def timestamp(of: Metadata[Snapshot], version: int, expires: datetime) -> Metadata[Timestamp]:
    return Metadata(Timestamp(version, expires=expires, snapshot_meta=_pointer(of)))


def _pointer(document: Metadata[Any]) -> MetaFile:
    return MetaFile.from_data(document.signed.version, document.to_bytes(), ["sha256"])


def missing_signatures(root: Root, document: Metadata[Any]) -> int:
    """How many more signatures `root` asks for."""
    role, payload = document.signed.type, document.signed_bytes
    return root.get_verification_result(role, payload, document.signatures).missing
