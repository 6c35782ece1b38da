"""Filtering and exporting the audit trail."""

from collections.abc import Iterator

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from policyhub.accounts.models import AuditEntry
from policyhub.ui.spreadsheet import csv_response

_COLUMNS = [field.name for field in AuditEntry._meta.fields]


def kinds() -> list[str]:
    actions = AuditEntry.objects.order_by().values_list("action", flat=True).distinct()
    return sorted({action.partition(".")[0] for action in actions})


def as_csv(
    entries: QuerySet[AuditEntry], *, bom: bool, newest_first: bool = False
) -> StreamingHttpResponse:
    rows = entries.order_by("-id" if newest_first else "id").values_list(*_COLUMNS).iterator()
    return csv_response("audit-trail.csv", _COLUMNS, rows, bom=bom)


def differences(entry: AuditEntry) -> Iterator[tuple[str, object, object]]:
    """Each field that changed, with its value before and after."""
    before, after = _fields(entry.before), _fields(entry.after)
    for name in sorted(before.keys() | after.keys()):
        if before.get(name) != after.get(name):
            yield name, before.get(name), after.get(name)


def _fields(value: object) -> dict[str, object]:
    return value if isinstance(value, dict) else {"value": value}
