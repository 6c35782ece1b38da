"""The list of events as a streamed file."""

from collections.abc import Callable, Iterator

from django.http import StreamingHttpResponse

from policyhub.reports import events, ocsf
from policyhub.reports.filters import EventFilter
from policyhub.telemetry.models import Kind
from policyhub.ui import spreadsheet


def events_csv(
    chosen: EventFilter, *, default_order: str = events.OLDEST_FIRST, bom: bool = False
) -> StreamingHttpResponse:
    rows = (_cells(row).values() for row in _rows(chosen, default_order))
    return spreadsheet.csv_response("events.csv", events.COLUMNS, rows, bom=bom)


def events_ndjson(chosen: EventFilter) -> StreamingHttpResponse:
    return spreadsheet.ndjson_response("events.ndjson", (row.plain() for row in _rows(chosen)))


def events_ocsf(chosen: EventFilter) -> StreamingHttpResponse:
    return spreadsheet.ndjson_response("events.ocsf.ndjson", map(ocsf.of_event, _rows(chosen)))


EVENT_FORMATS: dict[str, Callable[[EventFilter], StreamingHttpResponse]] = {
    "ndjson": events_ndjson,
    "csv": events_csv,
    "ocsf": events_ocsf,
}


def _rows(
    chosen: EventFilter, default_order: str = events.OLDEST_FIRST
) -> Iterator[events.EventRow]:
    return map(events.row, events.stream(chosen.qs, chosen.params.get("sort", default_order)))


def _cells(row: events.EventRow) -> dict[str, object]:
    others = [f"{rule}: {outcome}" for rule, outcome in row.others.items()]
    is_unknown = row.kind == Kind.FINDING and row.other_matches is None
    return vars(row) | {"other_matches": "unknown" if is_unknown else others}
