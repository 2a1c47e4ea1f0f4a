"""Writes tables that a spreadsheet opens safely."""

import csv
from collections.abc import Iterable
from typing import TextIO

CSV_ENCODING = "utf-8-sig"
"""With the mark that tells Excel that it is UTF-8."""


class CsvWriter:
    def __init__(self, file: TextIO, header: Iterable[str]) -> None:
        self._writer = csv.writer(file)
        self.write(header)

    def write(self, row: Iterable[object]) -> None:
        self._writer.writerow(map(_cell, row))


def _cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
