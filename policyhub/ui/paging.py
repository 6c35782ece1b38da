"""Pages of a list that is too long to count row by row."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from policyhub.errors import Refused

MAX_OFFSET = 100_000


@dataclass(frozen=True)
class Leaf:
    rows: list[Any]
    number: int
    first: int  # the position of the first row, from 1
    has_next: bool

    @property
    def last(self) -> int:
        return self.first + len(self.rows) - 1


def leaf(rows: QuerySet[Any], number: str | None, size: int) -> Leaf:
    page = max(int(number), 1) if number and number.isdecimal() and len(number) < 20 else 1
    start = (page - 1) * size
    if start > MAX_OFFSET:
        raise Refused(f"Pages end at row {MAX_OFFSET:,}. Narrow the filter, or export the list.")
    found = list(rows[start : start + size + 1])
    return Leaf(found[:size], page, start + 1, len(found) > size)
