"""Reads a CSV or XLSX table as spreadsheets save it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import TypeVar

import charset_normalizer

from platecount.core.errors import BadInputError
from platecount.core.workbooks import sheets

T = TypeVar("T")
MAX_BYTES = 32 * 2**20
MAX_ROWS, MAX_COLUMNS, MAX_TITLE_ROWS = 200_000, 200, 50
MAX_LINES = 2**20
"""A spreadsheet's own limit. Some save every one of its rows, empty."""
MAX_LINE_LENGTH = 2**20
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


def read_table(
    content: bytes, columns: Aliases, required: Sequence[str], most_rows: int = MAX_ROWS
) -> list[Row]:
    """The rows under the first line that names the required columns, in any case or spelling."""
    if len(content) > MAX_BYTES:
        raise BadInputError(f"the table is over the limit of {MAX_BYTES // 2**20} MiB")
    names = {_key(alias): name for name, aliases in columns.items() for alias in (name, *aliases)}
    workbook = content.startswith(b"PK\x03\x04")
    tables = []
    nearest = set[str]()
    try:
        for lines in sheets(content, most_rows, MAX_COLUMNS) if workbook else _readings(content):
            numbered = _numbered(lines)
            for _, header in islice(numbered, MAX_TITLE_ROWS):
                found = {names.get(_key(cell), "") for cell in header} & set(required)
                nearest = max(nearest, found, key=len)
                if len(found) == len(required):
                    tables.append(list(islice(_rows(numbered, header, names), most_rows + 1)))
                    break
            if tables and len(tables[-1]) > most_rows:
                raise BadInputError(f"the table is over the limit of {most_rows:,} rows")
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


def _numbered(lines: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
    """Without the empty cells that a spreadsheet may add out to its last column."""
    for line, written in enumerate(lines, 1):
        cells = [_tidy(cell) for cell in written]
        if line > MAX_LINES:
            raise BadInputError(f"the table is over the limit of {MAX_LINES:,} lines, empty or not")
        if any(cells[MAX_COLUMNS:]):
            raise BadInputError(f"line {line} is over the limit of {MAX_COLUMNS} columns")
        yield line, cells[:MAX_COLUMNS]


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def _rows(
    lines: Iterable[tuple[int, list[str]]], header: list[str], names: dict[str, str]
) -> Iterator[Row]:
    keys = [names.get(_key(heading), "") for heading in header]
    if twice := next((key for key in keys if key and keys.count(key) > 1), None):
        raise BadInputError(f"two columns both mean {twice}: rename or remove one")
    for line, cells in lines:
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
        yield csv.reader(
            map(_short, io.StringIO(str(text), newline="")),
            delimiter=separator,
            skipinitialspace=True,
        )


def _short(line: str) -> str:
    if len(line) > MAX_LINE_LENGTH:
        raise BadInputError(f"a line is over the limit of {MAX_LINE_LENGTH:,} characters")
    return line


def _tidy(cell: str) -> str:
    """An accent may be saved apart from its letter, and the two spellings must name one sample."""
    return unicodedata.normalize("NFC", cell.strip())
