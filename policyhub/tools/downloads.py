"""The list of tools as a file."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass, fields
from itertools import islice
from typing import Any, Literal

from django.db.models import Count, Min, QuerySet, Sum
from django.http import StreamingHttpResponse

from policyhub.tools import listing
from policyhub.tools.filters import ToolFilter
from policyhub.tools.models import DeviceTool
from policyhub.ui import spreadsheet

_CHUNK = 500
_SHOWN = ("kind", "name", "agent", "identity", "version")
DETAILS = (
    *(*_SHOWN, "digest", "devices", "status", "first_seen", "calls"),
    *("changed", "approved_by", "approved", "note"),
)


@dataclass(frozen=True)
class ReportRow:
    """Tools that differ only in their digest share a row, unless their status differs too."""

    schema_name = "ReportedTool"

    kind: str
    name: str
    agent: str
    identity: str
    version: str
    devices: int
    status: Literal["unreviewed", "approved"]


def report_json(chosen: ToolFilter) -> StreamingHttpResponse:
    def pieces() -> Iterator[str]:
        yield '{"tools": ['
        for at, row in enumerate(_report(chosen)):
            yield f"{',' if at else ''}\n  {json.dumps(vars(row))}"
        yield "\n]}\n"

    return spreadsheet.download("tools.json", "application/json", pieces())


def report_csv(chosen: ToolFilter) -> StreamingHttpResponse:
    header = [column.name for column in fields(ReportRow)]
    return spreadsheet.csv_response("tools.csv", header, map(astuple, _report(chosen)))


def details(chosen: ToolFilter) -> Iterator[list[object]]:
    """Yield the cells of DETAILS for each row of the page."""
    tools = chosen.qs.iterator(_CHUNK)
    while some := list(islice(tools, _CHUNK)):
        for row in listing.rows(some):
            cells = vars(row) | {"changed": row.change}
            if row.approval:
                cells |= {"approved_by": row.approval.approved_by, "note": row.approval.note}
                cells["approved"] = row.approval.time
            yield [cells.get(name) for name in DETAILS]


def _report(chosen: ToolFilter) -> Iterable[ReportRow]:
    order = chosen.params.get("sort", "kind")
    if order.endswith("devices"):
        rows = _merged(chosen.qs, "kind")
        return sorted(rows, key=lambda row: row.devices, reverse=order.startswith("-"))
    return _merged(chosen.qs, order.replace("first_seen", "earliest"))


def _merged(tools: QuerySet[Any], order: str) -> Iterator[ReportRow]:
    groups = tools.values(*_SHOWN, "is_approved").annotate(
        total=Sum("devices"), digests=Count("pk"), earliest=Min("first_seen")
    )
    for group in groups.order_by(order, *_SHOWN, "is_approved").iterator(_CHUNK):
        shown, devices = {name: group[name] for name in _SHOWN}, group["total"]
        if group["digests"] > 1:  # One device may have several of them.
            same = tools.filter(**shown, is_approved=group["is_approved"]).values("pk")
            devices = DeviceTool.objects.filter(tool__in=same).values("device").distinct().count()
        yield ReportRow(
            **shown, devices=devices, status="approved" if group["is_approved"] else "unreviewed"
        )
