"""Reads the sheets of an XLSX workbook as lines of text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from typing import Any

from platecount.core.errors import BadInputError

MAX_UNPACKED_BYTES = 256 * 2**20
SPARE_ELEMENTS, ELEMENTS_A_ROW = 1_250_000, 50
# What openpyxl lets through from the archive, the XML and the values of a damaged workbook.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    SyntaxError,
    LookupError,
    ValueError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
)


def sheets(content: bytes, most_rows: int, most_columns: int) -> Iterator[Iterator[list[str]]]:
    """Rows are read as they are asked for, so that a table that is too long is refused early."""
    import openpyxl

    def lines(sheet: Any) -> Iterator[list[str]]:
        # Some programs state a sheet's extent wrongly, and rows would be lost.
        sheet.reset_dimensions()
        with _undamaged():
            for row in sheet.iter_rows(values_only=True):
                wide = row[most_columns:].count(None) < len(row) - most_columns
                yield [_text(value) for value in (row if wide else row[:most_columns])]

    with _undamaged():
        _check_unpacked(content, SPARE_ELEMENTS + ELEMENTS_A_ROW * most_rows)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    return map(lines, book.worksheets)


def _check_unpacked(content: bytes, most_elements: int) -> None:
    """Each XML element becomes an object in memory, however well it was compressed."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise BadInputError(f"the workbook unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB")
        elements = 0
        for item in archive.infolist():
            with archive.open(item) as part:
                while elements <= most_elements and (chunk := part.read(2**20)):
                    elements += chunk.count(b"<") - chunk.count(b"</")
    if elements > most_elements:
        raise BadInputError(
            f"the workbook is over the limit of {most_elements:,} XML elements: "
            "save the table alone, or as CSV"
        )


@contextmanager
def _undamaged() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise BadInputError(f"the file is not a readable XLSX workbook: {error}") from error


def _text(value: object) -> str:
    if isinstance(value, datetime | date | time | timedelta):
        return str(value)
    if isinstance(value, float):
        # A trailing zero keeps 1.125, a number beyond doubt here, from looking like a thousand.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{value:.14g}")
    return "" if value is None else str(value)
