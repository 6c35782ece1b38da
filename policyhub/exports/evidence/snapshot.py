"""The list of devices, read once, so that every figure of the evidence counts the same rows."""

import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from policyhub.devices.filters import DeviceFilter
from policyhub.devices.listing import DeviceList
from policyhub.fleet.states import STATES
from policyhub.inventory.models import Source
from policyhub.ui import spreadsheet

COLUMNS = ("id", "name", "serial", "os", "groups", "state", "cause", "last_seen")


@dataclass(frozen=True)
class FleetSnapshot:
    day: date
    states: dict[str, int]
    simulated: int
    has_inventory: bool
    rows: Iterable[list[object]]  # of COLUMNS; they can be read once

    @property
    def total(self) -> int:
        return sum(self.states.values())


@contextmanager
def take(day: date) -> Iterator[FleetSnapshot]:
    """Read and count the devices. The rows wait in a file, as they could fill the memory."""
    states, flags = dict.fromkeys(STATES, 0), Counter[str]()
    with tempfile.TemporaryFile("w+") as file:
        for row in DeviceList(DeviceFilter.read({})):
            states[row.state] += 1
            flags.update(row.flags)
            values = [getattr(row, name) for name in COLUMNS]
            print(json.dumps(values, default=spreadsheet.cell), file=file)
        file.seek(0)
        has_inventory = states["missing"] > 0 or Source.objects.exists()
        yield FleetSnapshot(day, states, flags["simulated"], has_inventory, map(json.loads, file))
