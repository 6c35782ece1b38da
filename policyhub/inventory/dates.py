"""The days in a "last seen" column, however a spreadsheet respelt them."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta

from dateutil import parser

from policyhub.errors import Refused

ORDERS = {"dmy": "Day first (31/12/2026)", "mdy": "Month first (12/31/2026)"}

_TIME = re.compile(r"(?:,?\s+(?:at\s+)?|T)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[AaPp][Mm])?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.]?(\d\d?)[-/.]?(\d\d?)(?![\d.,])")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_SPREADSHEET_DAY = re.compile(r"(\d{5})(?:[.,]\d+)?")
_NEVER = ("", "never", "n/a", "none", "null", "-")


def day_part(text: str) -> str:
    """Remove the time of day from a cell.

    Without the time, a column has few distinct values, and each is parsed once.
    """
    return _TIME.sub(" ", text).strip()


def read_days(spellings: Mapping[str, int], order: str) -> dict[str, date | None]:
    """The day of each readable spelling, given with its first line. None means never."""
    order = order or _order_of(spellings)
    days: dict[str, date | None] = {}
    for text in spellings:
        try:
            day = None if text.lower() in _NEVER else _read(text, order)
        except (ValueError, OverflowError):
            continue
        # MDMs write the start of their calendar for a device that never checked in.
        days[text] = day if day and day.year > 1970 else None
    return days


def _order_of(spellings: Mapping[str, int]) -> str:
    """Find whether the day or the month comes first. One day past the 12th settles it."""
    seen: dict[str, str] = {}
    for text, line in spellings.items():
        if (found := _YEAR_LAST.match(text)) and int(found[1]) != int(found[3]):
            day_first = int(found[1]) > 12 or found[2] == "."
            order = "mdy" if int(found[3]) > 12 else "dmy" if day_first else "either"
            seen.setdefault(order, f"{text!r} on line {line}")
    if "dmy" in seen and "mdy" in seen:
        cause = f"The dates mix two orders: {seen['dmy']} and {seen['mdy']}."
    elif set(seen) == {"either"}:
        cause = f"The date {seen['either']} could have the day or the month first."
    else:
        return "dmy" if "dmy" in seen else "mdy"
    raise Refused(f"{cause} Choose the order (--date-order dmy or mdy).", field="date_order")


def _read(text: str, order: str) -> date:
    if found := _SPREADSHEET_DAY.fullmatch(text):
        return date(1899, 12, 30) + timedelta(days=int(found[1]))
    if found := _YEAR_LAST.match(text):
        day, month = (found[1], found[3]) if order == "dmy" else (found[3], found[1])
        year = datetime.strptime(found[4], "%y").year if len(found[4]) == 2 else int(found[4])
        return date(year, int(month), int(day))
    if found := _YEAR_FIRST.match(text):
        return date(*map(int, found.groups()))
    # dateutil fills in what the text lacks, which two different defaults give away.
    first, second = (
        parser.parse(text, default=default, ignoretz=True).date()
        for default in (datetime(2001, 1, 1), datetime(2002, 2, 2))
    )
    if first != second:
        raise ValueError(text)
    return first
