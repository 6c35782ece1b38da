"""The list of events as a streamed file."""

from collections.abc import Callable

from django.http import StreamingHttpResponse

from policyhub.reports import events, ocsf
from policyhub.telemetry.models import Kind
from policyhub.ui import spreadsheet
from policyhub.ui.filters import Params


def events_csv(params: Params, *, bom: bool = False) -> StreamingHttpResponse:
    rows = (_cells(events.row(event)).values() for event in events.stream(params))
    return spreadsheet.csv_response("events.csv", events.COLUMNS, rows, bom=bom)


def events_ndjson(params: Params) -> StreamingHttpResponse:
    rows = (events.row(event).plain() for event in events.stream(params))
    return spreadsheet.ndjson_response("events.ndjson", rows)


def events_ocsf(params: Params) -> StreamingHttpResponse:
    rows = (ocsf.of_event(events.row(event)) for event in events.stream(params))
    return spreadsheet.ndjson_response("events.ocsf.ndjson", rows)


EVENT_FORMATS: dict[str, Callable[[Params], StreamingHttpResponse]] = {
    "ndjson": events_ndjson,
    "csv": events_csv,
    "ocsf": events_ocsf,
}


def _cells(row: events.Row) -> dict[str, object]:
    others = [f"{rule}: {outcome}" for rule, outcome in row.others.items()]
    is_unknown = row.kind == Kind.FINDING and row.other_matches is None
    return vars(row) | {"other_matches": "unknown" if is_unknown else others}
