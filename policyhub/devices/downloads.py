"""The list of devices as a streamed file."""

import json
from collections.abc import Iterator
from dataclasses import fields

from django.core.serializers.json import DjangoJSONEncoder
from django.http import StreamingHttpResponse

from policyhub.devices.listing import Population, Row
from policyhub.fleet.states import STATES
from policyhub.ui import spreadsheet
from policyhub.ui.filters import Params

_DEVICE_COLUMNS = [column.name for column in fields(Row)]


def devices_csv(params: Params, *, bom: bool = False) -> StreamingHttpResponse:
    rows = (
        (vars(row) | {"agents": [f"{a}: {state}" for a, state in row.agents.items()]}).values()
        for row in Population(params)
    )
    return spreadsheet.csv_response("coverage.csv", _DEVICE_COLUMNS, rows, bom=bom)


def devices_json(params: Params) -> StreamingHttpResponse:
    return spreadsheet.download("coverage.json", "application/json", _coverage(params))


def _coverage(params: Params) -> Iterator[str]:
    """The summary comes last and counts the very rows above it, so the two always agree."""
    encode = DjangoJSONEncoder().encode
    summary = dict.fromkeys(STATES, 0)
    yield '{"devices": ['
    for at, row in enumerate(Population(params)):
        summary[row.state] += 1
        yield f"{',' if at else ''}\n  {encode(vars(row))}"
    yield f'\n], "summary": {json.dumps(summary)}}}\n'
