"""Reads a CSV or XLSX table as spreadsheets save it."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import islice, zip_longest
from typing import TypeVar

import charset_normalizer

from platecount.core.errors import BadInputError

T = TypeVar("T")
MAX_BYTES = 32 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_ROWS, MAX_COLUMNS, MAX_TITLE_ROWS = 200_000, 200, 50
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
Aliases = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """Under the names asked for."""
    others: dict[str, str]
    """The remaining cells, under their own headings."""

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def read(self, column: str, reader: Callable[[str], T]) -> T:
        try:
            return reader(self[column])
        except BadInputError as error:
            dated = re.fullmatch(
                r"\d{4}-\d\d-\d\d.*|\d+:\d\d:\d\d|\d+-[A-Za-z]{3}|[A-Za-z]{3}-\d+", self[column]
            )
            hint = " (a spreadsheet may have made it a date or a time: format the column as text)"
            raise BadInputError(
                f"line {self.line}, {column}: {error}{hint * bool(dated)}"
            ) from error


def read_table(content: bytes, columns: Aliases, required: Sequence[str]) -> list[Row]:
    """The rows under the first line that names the required columns, in any case or spelling."""
    if len(content) > MAX_BYTES:
        raise BadInputError(f"the table is over the limit of {MAX_BYTES // 2**20} MiB")
    names = {_key(alias): name for name, aliases in columns.items() for alias in (name, *aliases)}
    workbook, tables, nearest = content.startswith(b"PK\x03\x04"), [], set[str]()
    try:
        for lines in _sheets(content) if workbook else _readings(content):
            numbered = enumerate(lines, 1)
            for _, header in islice(numbered, MAX_TITLE_ROWS):
                found = {names.get(_key(cell), "") for cell in header} & set(required)
                nearest = max(nearest, found, key=len)
                if len(found) == len(required):
                    tables.append(list(_rows(numbered, header, names)))
                    break
            if tables and not workbook:
                break
    except csv.Error as error:
        raise BadInputError(f"the file is not a readable CSV table: {error}") from error
    if not tables:
        lacking = ", ".join(name for name in required if name not in nearest)
        raise BadInputError(
            f"the table has no header with the columns {', '.join(required)}: it lacks {lacking}"
        )
    filled = [rows for rows in tables if rows]
    if len(filled) != 1:
        raise BadInputError(
            "several sheets hold such a table: keep one" if filled else "the table has no rows"
        )
    return filled[0]


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _rows(
    lines: Iterable[tuple[int, list[str]]], header: list[str], names: dict[str, str]
) -> Iterator[Row]:
    keys = [names.get(_key(heading), "") for heading in header]
    if twice := next((key for key in keys if key and keys.count(key) > 1), None):
        raise BadInputError(f"two columns both mean {twice}: rename or remove one")
    for line, cells in lines:
        if line > MAX_ROWS + MAX_TITLE_ROWS and any(cells):
            raise BadInputError(f"the table is over the limit of {MAX_ROWS:,} rows")
        filled = [cell for cell in cells if cell]
        if not filled or cells == header or (len(filled) == 1 and filled[0].startswith("#")):
            continue
        if any(cells[len(header) :]):
            raise BadInputError(
                f"line {line} has more cells than the header: put a number such as 0,01 in quotes"
            )
        entries = list(zip_longest(keys, header, cells[: len(header)], fillvalue=""))
        yield Row(
            line,
            {key: cell for key, _, cell in entries if key},
            {heading: cell for key, heading, cell in entries if heading and cell and not key},
        )


def _readings(content: bytes) -> Iterator[Iterator[list[str]]]:
    """The text split by each separator in turn. The right one is the one that shows the header."""
    text = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best()
    if text is None:
        raise BadInputError("the file is neither CSV text nor an XLSX workbook")
    for separator in ",;\t|":
        lines = csv.reader(
            io.StringIO(str(text), newline=""), delimiter=separator, skipinitialspace=True
        )
        yield ([cell.strip() for cell in cells] for cells in lines)


def _sheets(content: bytes) -> list[list[list[str]]]:
    import openpyxl

    try:
        if (
            sum(item.file_size for item in zipfile.ZipFile(io.BytesIO(content)).infolist())
            > MAX_UNPACKED_BYTES
        ):
            raise BadInputError(f"the workbook unpacks to over {MAX_UNPACKED_BYTES // 2**20} MiB")
        sheets = []
        for sheet in openpyxl.load_workbook(
            io.BytesIO(content), read_only=True, data_only=True
        ).worksheets:
            # Some programs state a sheet's extent wrongly, and rows would be lost.
            sheet.reset_dimensions()
            rows = islice(sheet.iter_rows(values_only=True), 2**20)
            sheets.append([[_text(value) for value in row[:MAX_COLUMNS]] for row in rows])
        return sheets
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, SyntaxError, OSError) as error:
        raise BadInputError(f"the file is not a readable XLSX workbook: {error}") from error


def _text(value: object) -> str:
    if isinstance(value, datetime | date | time | timedelta):
        return str(value)
    if isinstance(value, float):
        # A trailing zero keeps 1.125, a number beyond doubt here, from looking like a thousand.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", f"{value:.14g}")
    return "" if value is None else str(value).strip()
