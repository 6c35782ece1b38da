"""The evidence file: a zip whose signed manifest names every other member by digest."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import IO, Any

from policyhub.errors import Refused
from policyhub.signing import attestation

FORMAT = 1
MANIFEST, SIGNATURE = "manifest.json", "signature.json"

_MAX_JSON = 10 * 1024 * 1024
_UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    ValueError,
    RuntimeError,
    OSError,
)


def write(
    out: IO[bytes],
    facts: Mapping[str, object],
    members: Iterable[tuple[str, Iterable[str]]],
    sign: Callable[[bytes], object],
) -> None:
    files = {}
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, pieces in members:
            digest, size = hashlib.sha256(), 0
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in map(str.encode, pieces):
                    digest.update(piece)
                    size += member.write(piece)
            files[name] = {"sha256": digest.hexdigest(), "size": size}
        manifest = json.dumps({"format": FORMAT, **facts, "files": files}, indent=2).encode()
        archive.writestr(MANIFEST, manifest)
        archive.writestr(SIGNATURE, json.dumps(sign(manifest), indent=2))


def verify(file: IO[bytes]) -> tuple[dict[str, Any], str]:
    """The manifest, and the digest of the first root of the server that signed it."""
    try:
        with zipfile.ZipFile(file) as archive:
            signed = _start_of(archive, MANIFEST)
            root = attestation.verify(signed, json.loads(_start_of(archive, SIGNATURE)))
            manifest = json.loads(signed)
            if manifest["format"] != FORMAT:
                raise Refused("A newer policyhub made this evidence. Check it with that version.")
            _check_members(archive, manifest["files"])
    except _UNREADABLE as error:
        raise Refused(
            "This is not a whole evidence file. Give the zip as it was exported."
        ) from error
    return manifest, root


def _start_of(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(_MAX_JSON)


def _check_members(archive: zipfile.ZipFile, files: dict[str, dict[str, Any]]) -> None:
    # A name that occurs twice counts as added, since unzip tools disagree on which one wins.
    unseen = {*files, MANIFEST, SIGNATURE}
    for info in archive.infolist():
        if info.filename not in unseen:
            raise Refused(f"{info.filename!r} was added after signing.")
        unseen.remove(info.filename)
        if (signed := files.get(info.filename)) and not _matches(archive, info, signed):
            raise Refused(f"{info.filename} was changed after signing.")
    if unseen:
        raise Refused(f"{min(unseen)} was removed after signing.")


def _matches(archive: zipfile.ZipFile, info: zipfile.ZipInfo, signed: dict[str, Any]) -> bool:
    if info.file_size != signed["size"]:
        return False
    digest = hashlib.sha256()
    with archive.open(info) as member:
        while chunk := member.read(1 << 20):
            digest.update(chunk)
    return bool(digest.hexdigest() == signed["sha256"])
