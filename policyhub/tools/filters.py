"""The query parameters of the list of tools."""

from typing import Any

from django.db.models import Q, QuerySet

from policyhub.tools import listing
from policyhub.tools.models import KINDS, Tool
from policyhub.ui import filters

STATUSES = {
    "unreviewed": "Unreviewed",
    "changed": "Changed since approval",
    "approved": "Approved",
}
_NEEDING_A_LOOK_FIRST = ("-is_changed", "is_approved", "-devices")


class ToolFilter(filters.FilterSet):
    q = filters.text("Part of a name or identity, or the start of a digest.", method="search")
    kind = filters.choice(KINDS)
    agent = filters.text("Such as cursor.")
    name = filters.text("A whole name.")
    status = filters.choice(
        STATUSES, "`changed` is the part of `unreviewed` with `changed_from`.", method="by_status"
    )
    device = filters.number("A device's id. `devices` still counts the fleet.", method="by_device")
    sort = filters.order(("name", "kind", "agent", "devices", "first_seen"))

    class Meta:
        model = Tool
        fields: list[str] = []

    def filter_queryset(self, queryset: QuerySet[Tool]) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().filter_queryset(listing.counted().filter(devices__gt=0))
        order = [self.params["sort"]] if "sort" in self.params else _NEEDING_A_LOOK_FIRST
        return rows.order_by(*order, "name", "agent", "id")

    def search(self, rows: QuerySet[Any], _: str, text: str) -> QuerySet[Any]:
        return rows.filter(
            Q(name__icontains=text) | Q(identity__icontains=text) | Q(digest__istartswith=text)
        )

    def by_status(self, rows: QuerySet[Any], _: str, status: str) -> QuerySet[Any]:
        if status == "changed":
            return rows.filter(is_changed=True)
        return rows.filter(is_approved=status == "approved")

    def by_device(self, rows: QuerySet[Any], _: str, device_id: int) -> QuerySet[Any]:
        return listing.on_device(rows, device_id)


class ToolExportFilter(ToolFilter):
    format = filters.file_format(["json", "csv"])
