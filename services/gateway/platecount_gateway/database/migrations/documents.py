"""Lets a migration read the stored documents, and fill columns from them."""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

ROWS_A_PAGE = 500


def pages(table: str) -> Iterator[list[dict[str, Any]]]:
    rows = sa.table(table, sa.column("position"), sa.column("document"))
    query, last = sa.select(rows).order_by(rows.c.position).limit(ROWS_A_PAGE), -1
    while page := op.get_bind().execute(query.where(rows.c.position > last)).all():
        yield [json.loads(row.document) for row in page]
        last = page[-1].position


def run(statement: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        op.get_bind().execute(sa.text(statement), rows)
