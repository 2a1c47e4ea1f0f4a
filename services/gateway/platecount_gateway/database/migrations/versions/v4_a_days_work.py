"""Reports for customers, repeatable requests, webhooks' attempts, and more columns to search by.

No document changes.
"""

from itertools import product
from typing import Any

import sqlalchemy as sa
from alembic import op

from platecount_gateway.database.migrations.documents import pages, run

revision = "4"
down_revision = "3"

VERDICTS = ("", "pass", "alert", "inconclusive", "fail")


def upgrade() -> None:
    for name in ("test_reports", "laboratory"):
        op.create_table(
            name,
            sa.Column("id", sa.Text(), primary_key=True),
            sa.Column("position", sa.Integer(), nullable=False, index=True),
            sa.Column("revision", sa.Integer(), nullable=False),
            sa.Column("document", sa.Text(), nullable=False),
        )
    op.create_table(
        "reported_samples",
        sa.Column("sample_id", sa.Text(), primary_key=True),
        sa.Column("number", sa.Text(), primary_key=True),
    )
    op.create_table(
        "replies",
        sa.Column("sha256", sa.Text(), primary_key=True),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("reply", sa.LargeBinary(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False, index=True),
    )
    op.create_table(
        "webhook_attempts",
        sa.Column("webhook_id", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("sequence", sa.Integer(), nullable=False),
        sa.Column("delivered", sa.Boolean(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.Index("ix_webhook_attempts_webhook_id", "webhook_id", "time"),
    )
    for table, column in (("samples", "tests"), ("plates", "first_photo")):
        op.add_column(table, sa.Column(column, sa.Text()))
        op.add_column(table, sa.Column("barcodes", sa.Text()))
    for samples in pages("samples"):
        update = "UPDATE samples SET tests = :tests, barcodes = :barcodes WHERE id = :id"
        run(update, [_sample_columns(sample) for sample in samples])
    for plates in pages("plates"):
        update = "UPDATE plates SET first_photo = :photo, barcodes = :barcodes WHERE id = :id"
        run(update, [_plate_columns(plate) for plate in plates])
    op.create_index(op.f("ix_plates_first_photo"), "plates", ["first_photo"])


def _lines(values: list[str]) -> str:
    return "".join(f"\n{value}\n" for value in sorted(set(values) - {""}))


def _sample_columns(sample: dict[str, Any]) -> dict[str, str]:
    tests = [
        "|".join(parts)
        for test in sample["tests"]
        for parts in product(
            ("", test.get("state", "")), ("", _verdict(sample, test)), ("", test["method"])
        )
    ]
    planned = [each for test in sample["tests"] for each in test.get("planned", ())]
    barcodes = [each.get("barcode", "").casefold() for each in planned]
    return {"id": sample["id"], "tests": _lines(tests), "barcodes": _lines(barcodes)}


def _verdict(sample: dict[str, Any], test: dict[str, Any]) -> str:
    verdicts = [result.get("verdict", "") for result in test.get("results", ())]
    if not verdicts:
        return ""
    total, is_final = test["results"][0], "open_points" not in test
    failed = "comparator" not in total or bool({"fail", "inconclusive"}.intersection(verdicts))
    if sample["kind"] == "positive_control":
        failed = is_final and (failed or "present" not in total)
    elif "present" in total:
        limit: dict[str, Any] = next(
            (each for each in test.get("limits", ()) if "class_name" not in each), {}
        )
        has_maximum = "grade" in test or "maximum" in limit
        allowed = ("pass", "alert") if has_maximum else ("pass",) * ("alert" in limit)
        failed = failed or verdicts[0] not in allowed
    else:
        failed = failed and is_final
    return "fail" if failed and sample["kind"] != "sample" else max(verdicts, key=VERDICTS.index)


def _plate_columns(plate: dict[str, Any]) -> dict[str, str]:
    photo = "" if "void_reason" in plate else plate["readings"][0].get("photo_sha256", "")
    barcodes = [code.casefold() for code in plate.get("barcodes", ())]
    return {"id": plate["id"], "photo": photo, "barcodes": _lines(barcodes)}
