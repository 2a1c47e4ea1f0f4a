"""Writes tables that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterable
from typing import TextIO

CSV_ENCODING = "utf-8-sig"
"""With the mark that tells Excel that it is UTF-8."""
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
"""What a file's name or a pasted note may hold, and a workbook cannot."""


class CsvWriter:
    def __init__(self, file: TextIO, header: Iterable[str]) -> None:
        self._writer = csv.writer(file)
        self.write(header)

    def write(self, row: Iterable[object]) -> None:
        self._writer.writerow(map(_cell, row))


def workbook(header: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.freeze_panes = "B2"

    def as_text(value: str) -> object:
        value = NOT_XML.sub("?", value)
        if not value.startswith(("=", "#")):
            return value
        # openpyxl would store text that starts with = as a formula, and #N/A as an error.
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"
        return cell

    sheet.append(list(header))
    for row in rows:
        sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in row])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, bool):
        return str(value).lower()
    if (
        isinstance(value, str)
        and value.lstrip().startswith(("=", "+", "-", "@"))
        and len(value) > 1
    ):
        return f"'{value}"
    return value
