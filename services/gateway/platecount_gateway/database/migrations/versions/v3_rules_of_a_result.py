"""Columns that find a photo sent twice, a sample in any letter case, and a planned folder.

No document changes. The plates that today's rules may judge otherwise are listed in `rechecks`.
"""

import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from platecount_gateway.database.migrations.documents import pages, run

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("samples", sa.Column("folded_id", sa.Text()))
    op.add_column("plates", sa.Column("photo_in_test", sa.Text()))
    op.add_column("plates", sa.Column("flagged", sa.Boolean()))
    op.add_column("plates", sa.Column("suggested_sample_id", sa.Text()))
    op.create_index(op.f("ix_plates_suggested_sample_id"), "plates", ["suggested_sample_id"])
    op.add_column(
        "awaited", sa.Column("planned_file", sa.Text(), nullable=False, server_default="")
    )
    op.create_table(
        "rechecks",
        sa.Column("plate_id", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("plate_id"),
    )
    op.create_index(op.f("ix_rechecks_position"), "rechecks", ["position"])
    _fill_samples()
    _fill_plates()
    op.create_index("ix_samples_folded_id", "samples", ["folded_id", "position"])
    op.create_index("ix_plates_photo_in_test", "plates", ["photo_in_test", "position"])
    op.execute(
        "INSERT INTO rechecks (plate_id, position) SELECT id, position FROM plates"
        " WHERE id NOT IN (SELECT plate_id FROM rechecks) AND photo_in_test IN"
        " (SELECT photo_in_test FROM plates WHERE photo_in_test != ''"
        " GROUP BY photo_in_test HAVING count(*) > 1)"
    )


def _fill_samples() -> None:
    for samples in pages("samples"):
        run(
            "UPDATE samples SET folded_id = :folded WHERE id = :id",
            [{"id": sample["id"], "folded": sample["id"].casefold()} for sample in samples],
        )
        run(
            "UPDATE awaited SET planned_file = :file"
            " WHERE sample_id = :id AND place = :place AND key != :barcode",
            [row for sample in samples for row in _planned_files(sample)],
        )


def _planned_files(sample: dict[str, Any]) -> Iterator[dict[str, str]]:
    in_folders = {
        (test["code"], *_position(planned)): planned
        for test in sample["tests"]
        for planned in test.get("planned", ())
        if {"/", "\\"} & set(planned.get("file_name", ""))
    }
    if not in_folders:
        return
    query = sa.text("SELECT DISTINCT place FROM awaited WHERE sample_id = :id")
    for text in op.get_bind().scalars(query, {"id": sample["id"]}).all():
        place = json.loads(text)
        if planned := in_folders.get((place["test_code"], *_position(place))):
            barcode = planned.get("barcode", "").casefold()
            yield {
                "id": sample["id"],
                "place": text,
                "file": planned["file_name"],
                "barcode": barcode,
            }


def _position(place: dict[str, Any]) -> tuple[str, float, int]:
    return place["dilution"], place["volume_ml"], place["replicate"]


def _fill_plates() -> None:
    for plates in pages("plates"):
        columns, suspects = [], []
        for plate in plates:
            reading = plate["readings"][plate["reported_reading"] - 1]
            in_test = "place" in plate and "void_reason" not in plate
            photo = reading.get("photo_sha256", "") if in_test else ""
            flagged = in_test and "flags" in reading
            columns.append({"id": plate["id"], "photo": photo, "flagged": flagged})
            if "confirmations" in plate or {"flags", "condition", "classes", "edits"} & {*reading}:
                suspects.append({"id": plate["id"]})
        run("UPDATE plates SET photo_in_test = :photo, flagged = :flagged WHERE id = :id", columns)
        run(
            "INSERT INTO rechecks (plate_id, position)"
            " SELECT id, position FROM plates WHERE id = :id",
            suspects,
        )
