"""One photo sent for two plates. The later plate is flagged, and names the first."""

from sqlalchemy import select

from platecount.v1.records_pb2 import Plate
from platecount_gateway.lims import places
from platecount_gateway.lims.readings import reading_of
from platecount_gateway.lims.records.documents import refill
from platecount_gateway.lims.records.record_types import PLATES
from platecount_gateway.lims.records.unit_of_work import UnitOfWork

FLAG = "same_photo"


def others_with(uow: UnitOfWork, photo_sha256: str, plate: Plate) -> list[str]:
    """The ids of the other plates that report this photo in a test, oldest first."""
    columns = PLATES.table.c
    if not photo_sha256:
        return []
    query = select(columns.id).where(columns.photo_in_test == photo_sha256, columns.id != plate.id)
    return list(uow.connection.scalars(query.order_by(columns.position)))


def first_with(uow: UnitOfWork, photo_sha256: str, plate: Plate) -> Plate | None:
    """The oldest of them that is not itself the copy of one."""
    ids = others_with(uow, photo_sha256, plate)
    holders, others = {plate.id, *ids}, (uow.get(PLATES, each) for each in ids)
    return next((other for other in others if other.same_photo_as not in holders), None)


def reason(first: Plate) -> str:
    place = first.place
    return (
        f"The same photo was already sent for sample {place.sample_id},"
        f" test {place.test_code}, at {places.described(place)}."
    )


def flag(uow: UnitOfWork, plate: Plate) -> None:
    """Sets or clears the flag, as the other plates stand now."""
    if plate.void_reason or not plate.HasField("place"):
        return
    reported = reading_of(plate)
    first = first_with(uow, reported.photo_sha256, plate)
    plate.same_photo_as = first.id if first else ""
    for reading in plate.readings:
        flags = dict(zip(reading.flags, reading.review_reasons, strict=True))
        flags.pop(FLAG, None)
        if first and reading.number == reported.number:
            flags[FLAG] = reason(first)
        refill(reading.flags, flags)
        refill(reading.review_reasons, flags.values())
