"""An export's rows as text, whether it was saved as CSV, zipped CSV or xlsx."""

import csv
import io
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from xml.etree.ElementTree import ParseError

import charset_normalizer

from policyhub.errors import Refused, TooLarge

MAX_BYTES = 100 * 1024 * 1024
MAX_ROWS = 500_000
MAX_COLUMNS = 1_000
_SHEET_ROWS = 1_048_576
_SEPARATORS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_DAMAGED = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ParseError)


@dataclass(frozen=True, slots=True)
class FileRow:
    line: int
    cells: list[str]


def readings(data: bytes) -> Iterator[Iterator[FileRow]]:
    """Each way to read the file: one for each sheet, or for each separator.

    The caller takes the one in which it knows the header, which is surer than counting commas.
    """
    check_size(len(data))
    if data.startswith(_OLD_OFFICE):
        raise Refused(
            "This is an .xls file, or a workbook with a password. Save it as xlsx or CSV."
        )
    if not data.startswith(b"PK\x03\x04"):
        yield from _separated(data)
        return
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        # zipfile reads no further than an entry's stated size, so these sizes are binding.
        check_size(sum(entry.file_size for entry in archive.infolist()))
        if "xl/workbook.xml" in archive.namelist():
            yield from _sheets(data)
        else:
            yield from _separated(archive.read(_only_table(archive)))
    except (*_DAMAGED, KeyError, ValueError) as error:
        raise _damaged(error) from error


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLarge(
            "The inventory is over the limit of 100 MB unpacked. Export fewer columns, or import "
            "it in parts, each as a source of its own."
        )


def too_many_rows() -> TooLarge:
    return TooLarge(
        f"The inventory is over the limit of {MAX_ROWS:,} rows. Import it in parts, each as a "
        "source of its own."
    )


def _damaged(error: Exception) -> Refused:
    return Refused(f"The zip or xlsx file is damaged or cut off ({error}). Export it again.")


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    tables = [
        entry
        for entry in archive.infolist()
        if (path := PurePosixPath(entry.filename)).suffix.lower() in (".csv", ".tsv", ".txt")
        # Finder adds a hidden companion of each file that it compresses.
        and not path.name.startswith(".")
    ]
    if len(tables) != 1:
        names = ", ".join(entry.filename for entry in tables[:5])
        raise Refused(
            f"The zip holds several CSV files ({names}). Import one at a time."
            if tables
            else "The zip holds no CSV file. Import a CSV, a zipped CSV or an xlsx workbook."
        )
    if tables[0].flag_bits & 1:
        raise Refused("The zip has a password. Unpack it, and import the CSV file.")
    return tables[0]


def _separated(data: bytes) -> Iterator[Iterator[FileRow]]:
    decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise Refused("This is no text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    for separator in _SEPARATORS:
        yield _csv_rows(text, separator)


def _csv_rows(text: str, separator: str) -> Iterator[FileRow]:
    # Without `strict`, a quote that never closes would swallow every later device.
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield FileRow(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise Refused(
            f"Line {line} is not valid CSV ({error}). Look for a stray or missing quotation mark."
        ) from error


def _sheets(data: bytes) -> Iterator[Iterator[FileRow]]:
    import openpyxl  # It would take a tenth of the server's start.

    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in workbook.worksheets:
        if sheet.sheet_state == "visible":
            # Some exporters state a wrong size, at which the reader would stop.
            sheet.reset_dimensions()
            yield _sheet_rows(sheet.iter_rows(values_only=True))


def _sheet_rows(rows: Iterator[tuple[object, ...]]) -> Iterator[FileRow]:
    try:
        for line, values in enumerate(rows, start=1):
            if line > _SHEET_ROWS:
                raise too_many_rows()
            yield FileRow(
                line, ["" if value is None else str(value) for value in values[:MAX_COLUMNS]]
            )
    except (*_DAMAGED, IndexError, ValueError) as error:
        raise _damaged(error) from error
