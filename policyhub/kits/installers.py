"""The client's packages, which an operator uploads once so that kits can carry them."""

import hashlib

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from policyhub.accounts.audit import Actor, record
from policyhub.accounts.permissions import OPERATE
from policyhub.errors import Refused, TooLarge
from policyhub.kits.models import Installer

MAX_BYTES = 60_000_000
_MAGIC_BYTES = {
    "deb": b"!<arch>\ndebian-binary",
    "msi": b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "pkg": b"xar!",
    "rpm": b"\xed\xab\xee\xdb",
}


def listed() -> QuerySet[Installer]:
    return Installer.objects.defer("content")


@transaction.atomic
def upload(actor: Actor, file: UploadedFile) -> Installer:
    """Store a package in place of the last one of its format."""
    actor.require(OPERATE)
    if (file.size or 0) > MAX_BYTES:
        raise TooLarge(f"An installer may have {MAX_BYTES // 10**6} MB.", field="file")
    name, content = (file.name or "")[-200:], file.read()
    kind = name.rpartition(".")[2].lower()
    if kind not in _MAGIC_BYTES or not content.startswith(_MAGIC_BYTES[kind]):
        raise Refused(
            f"{name} is not a deb, rpm, msi or pkg. For macOS, run build-pkg on a Mac first.",
            field="file",
        )
    before = listed().filter(format=kind).values("filename", "sha256").first()
    facts = {"filename": name, "sha256": hashlib.sha256(content).hexdigest()}
    installer = Installer(kind, **facts, size=len(content), content=content, uploaded_by=actor.name)
    installer.save()
    record(actor, "installer.upload", installer, before=before, after=facts)
    return installer
