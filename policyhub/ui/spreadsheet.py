"""Streamed downloads. CSV cells stay text in a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain

from django.core.serializers.json import DjangoJSONEncoder
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
# Controls, line separators, what reorders text, and the surrogates that UTF-8 cannot hold.
_CONTROLS = re.compile(r"[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CHUNK = 64 * 1024


def cell(value: object) -> object:
    """A value as CSV shows it. A control character becomes its escape, such as `\\x1b`."""
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return cell(", ".join(map(str, value)))
    if value is None or isinstance(value, int | float):
        return value
    text = _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(value))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def csv_lines(header: Sequence[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    line = io.StringIO()
    writer = csv.writer(line)
    for row in chain([header], rows):
        writer.writerow(map(cell, row))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def csv_response(
    filename: str, header: Sequence[str], rows: Iterable[Iterable[object]], *, bom: bool = False
) -> StreamingHttpResponse:
    """Stream rows as a CSV download.

    Excel reads UTF-8 only after a BOM, and scripts trip on one: pages set it, the API not.
    """
    lines = chain(["\ufeff"] if bom else [], csv_lines(header, rows))
    return download(filename, "text/csv; charset=utf-8", lines)


def ndjson_response(filename: str, rows: Iterable[object]) -> StreamingHttpResponse:
    lines = (json.dumps(row, cls=DjangoJSONEncoder) + "\n" for row in rows)
    return download(filename, "application/x-ndjson", lines)


def download(filename: str, content_type: str, pieces: Iterable[str]) -> StreamingHttpResponse:
    response = StreamingHttpResponse(_chunks(pieces), content_type=content_type)
    response["Content-Disposition"] = content_disposition_header(True, filename) or "attachment"
    return response


def _chunks(pieces: Iterable[str]) -> Iterator[bytes]:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece.encode(errors="backslashreplace")
        if len(chunk) >= _CHUNK:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)
