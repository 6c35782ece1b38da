"""Making the evidence of a period."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from datetime import date, timedelta
from typing import IO, Any

from django.conf import settings
from django.http import FileResponse
from django.template.loader import render_to_string
from django.utils import timezone

from policyhub.accounts import audit
from policyhub.errors import Refused
from policyhub.exports.evidence import signed_zip, snapshot, tables
from policyhub.policies.models import Release
from policyhub.signing import repository
from policyhub.ui import spreadsheet
from policyhub.ui.links import public_url


def download(actor: audit.Actor, since: date, until: date) -> FileResponse:
    """Return the signed zip of a period, and record its digest in the audit trail."""
    span = _span(since, until)
    name = f"evidence-{span.since}-{span.until}.zip"
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    _write(file, actor, span)
    file.seek(0)
    digest = hashlib.file_digest(file, "sha256").hexdigest()
    after = {"since": span.since, "until": span.until, "sha256": digest}
    audit.record(actor, "evidence.export", name, after=after)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=name)


def _write(file: IO[bytes], actor: audit.Actor, span: tables.Span) -> None:
    trail, now = audit.verify(), timezone.now()
    with snapshot.take(now.date()) as fleet:
        facts = {
            "server": public_url(),
            "since": str(span.since),
            "until": str(span.until),
            "exported": now.isoformat(timespec="seconds"),
            "exported_by": actor.name,
            "audit_trail": {"intact": trail.intact, "entries": trail.entries, "head": trail.head},
            "simulated_devices": fleet.simulated,
        }
        signed_zip.write(file, facts, _members(span, fleet, facts), repository.attest)


def _span(since: date, until: date) -> tables.Span:
    today = timezone.now().date()
    oldest = today - timedelta(days=settings.HISTORY_DAYS - 1)
    if since > min(until, today):
        raise Refused("The period must start before it ends, and not in the future.", field="since")
    if since < oldest:
        raise Refused(f"The server keeps history from {oldest} on.", field="since")
    return tables.Span(since, min(until, today))


def _members(
    span: tables.Span, fleet: snapshot.FleetSnapshot, facts: dict[str, Any]
) -> Iterator[tuple[str, Iterable[str]]]:
    readable, long = tables.short_tables(span, fleet), tables.long_tables(span, fleet)
    page = {"fleet": fleet, "readable": readable, "long": long}
    page_facts = facts | {"root": repository.root_sha256()}
    yield "report.html", [render_to_string("exports/evidence_report.html", page_facts | page)]
    for table in (*readable, *long):
        yield f"{table.name}.csv", spreadsheet.csv_lines(table.header, table.rows)
    for release in Release.objects.filter(pk__in=span.in_force().values("release")).iterator():
        yield f"releases/{release.digest}.json", [release.text]
