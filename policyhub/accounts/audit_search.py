"""Filtering and exporting the audit trail."""

from collections.abc import Iterator

import django_filters
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse

from policyhub.accounts.models import AuditEntry
from policyhub.ui.spreadsheet import csv_response

_COLUMNS = [field.name for field in AuditEntry._meta.fields]


class AuditFilter(django_filters.FilterSet):  # type: ignore[misc]
    q = django_filters.CharFilter(method="search", help_text="In the actor, action or target.")
    kind = django_filters.CharFilter(method="of_kind", help_text="An action's part before the dot.")
    since = django_filters.DateFilter("time", lookup_expr="date__gte", help_text="First day, UTC.")
    until = django_filters.DateFilter("time", lookup_expr="date__lte", help_text="Last day, UTC.")

    class Meta:
        model = AuditEntry
        fields = ["actor", "action", "target_type", "target_id"]

    def search(self, rows: QuerySet[AuditEntry], _: str, words: str) -> QuerySet[AuditEntry]:
        return rows.filter(
            Q(actor__icontains=words) | Q(action__icontains=words) | Q(target__icontains=words)
        )

    def of_kind(self, rows: QuerySet[AuditEntry], _: str, kind: str) -> QuerySet[AuditEntry]:
        return rows.filter(action__startswith=f"{kind}.")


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
