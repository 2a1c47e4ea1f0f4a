"""The planned plates that have not arrived, filed under the names that they may arrive by."""

from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath
from unicodedata import normalize

from sqlalchemy import select, true

from platecount.v1.records_pb2 import Place, Plate, Sample
from platecount_common.imaging import photo_files
from platecount_gateway.database.schema import awaited, samples
from platecount_gateway.lims import places
from platecount_gateway.lims.records.documents import canonical, parse, plain
from platecount_gateway.lims.records.record_types import PLATES
from platecount_gateway.lims.records.unit_of_work import LARGEST_PAGE, UnitOfWork


def keys(file_name: str, barcodes: Iterable[str]) -> set[str]:
    path = PureWindowsPath(file_name)
    stem = path.stem if path.suffix.lower() in photo_files.SUFFIXES else path.name
    return {_key(name) for name in (stem, *barcodes)} - {""}


def _key(name: str) -> str:
    return normalize("NFC", name).strip().casefold()


def await_plates(uow: UnitOfWork, sample: Sample, plates: Sequence[Plate]) -> None:
    uow.connection.execute(awaited.delete().where(awaited.c.sample_id == sample.id))
    live = [plate for plate in plates if not plate.void_reason]
    rows: list[dict[str, object]] = []
    for test in (test for test in sample.tests if not test.signatures):
        for planned in places.unfilled(test, live):
            dilution, volume, replicate = places.position(planned)
            place = Place(
                sample_id=sample.id,
                test_code=test.code,
                dilution=dilution,
                volume_ml=volume,
                replicate=replicate,
            )
            files = dict.fromkeys(keys(planned.file_name, []), planned.file_name)
            files |= dict.fromkeys(keys("", [planned.barcode]), "")
            files = files or dict.fromkeys(keys("", [sample.id]), "")
            row = {"place": canonical(plain(place)), "sample_id": sample.id, "rank": len(rows)}
            rows += [row | {"key": key, "planned_file": file} for key, file in files.items()]
    if rows:
        uow.connection.execute(awaited.insert(), rows)
    _withdraw_suggestions(uow, sample.id, {row["place"] for row in rows})


def _withdraw_suggestions(uow: UnitOfWork, sample_id: str, still_awaited: set[object]) -> None:
    for plate in uow.all(PLATES, PLATES.table.c.suggested_sample_id == sample_id):
        if canonical(plain(plate.suggested_place)) not in still_awaited:
            plate.ClearField("suggested_place")
            plate.unmatched_reason = f"It fitted a plate of {sample_id} that is no longer awaited."
            uow.save(PLATES, plate, "plate.unmatched")


def places_for(uow: UnitOfWork, plate: Plate) -> list[Place]:
    query = select(awaited).where(awaited.c.key.in_(keys(plate.file_name, plate.barcodes)))
    barcodes = keys("", plate.barcodes)
    found = {
        row.place
        for row in uow.connection.execute(query)
        if row.key in barcodes or _folders_agree(row.planned_file, plate.file_name)
    }
    return [parse(Place, place) for place in sorted(found)]


def _folders_agree(planned: str, arrived: str) -> bool:
    """From the file upwards, as far as both go: each may start from another folder."""
    folders = (reversed(PureWindowsPath(name).parent.parts) for name in (planned, arrived))
    return all(_key(one) == _key(other) for one, other in zip(*folders, strict=False))


def still_to_come(uow: UnitOfWork, name: str) -> list[Place]:
    """By an exact name if it has one, else by the sample's id. With no name, all of them."""
    query = select(awaited.c.place, samples.c.position, awaited.c.rank).join(
        samples, samples.c.id == awaited.c.sample_id
    )
    query = query.distinct().order_by(samples.c.position, awaited.c.rank).limit(LARGEST_PAGE)
    for condition in (
        (awaited.c.key.in_(keys(name, [name])), awaited.c.sample_id == name) if name else (true(),)
    ):
        if found := uow.connection.scalars(query.where(condition)).all():
            return [parse(Place, place) for place in found]
    return []
