"""The list of devices as a streamed file."""

import json
from collections.abc import Iterator
from dataclasses import fields

from django.core.serializers.json import DjangoJSONEncoder
from django.http import StreamingHttpResponse

from policyhub.devices.filters import DeviceFilter
from policyhub.devices.listing import DeviceList, DeviceRow
from policyhub.fleet.states import STATES
from policyhub.ui import spreadsheet

_DEVICE_COLUMNS = [column.name for column in fields(DeviceRow)]


def devices_csv(chosen: DeviceFilter, *, bom: bool = False) -> StreamingHttpResponse:
    rows = (
        (vars(row) | {"agents": [f"{a}: {state}" for a, state in row.agents.items()]}).values()
        for row in DeviceList(chosen)
    )
    return spreadsheet.csv_response("coverage.csv", _DEVICE_COLUMNS, rows, bom=bom)


def devices_json(chosen: DeviceFilter) -> StreamingHttpResponse:
    return spreadsheet.download("coverage.json", "application/json", _coverage(chosen))


def _coverage(chosen: DeviceFilter) -> Iterator[str]:
    """Yield the JSON of the devices, and then of their summary.

    The summary comes last and counts the very rows above it, so the two always agree.
    """
    encode = DjangoJSONEncoder().encode
    summary = dict.fromkeys(STATES, 0)
    yield '{"devices": ['
    for at, row in enumerate(DeviceList(chosen)):
        summary[row.state] += 1
        yield f"{',' if at else ''}\n  {encode(vars(row))}"
    yield f'\n], "summary": {json.dumps(summary)}}}\n'
