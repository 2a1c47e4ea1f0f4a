"""The planned plates that have not arrived, filed under the names that they may arrive by."""

from collections.abc import Iterable, Sequence
from pathlib import PureWindowsPath
from unicodedata import normalize

from sqlalchemy import select, true

from platecount.core import photo_files
from platecount.v1.records_pb2 import Place, Plate, Sample
from platecount_gateway.database.schema import awaited, samples
from platecount_gateway.records import places
from platecount_gateway.records.documents import canonical, parse, plain
from platecount_gateway.records.ledger import LARGEST_PAGE, Ledger


def keys(file_name: str, barcodes: Iterable[str]) -> set[str]:
    path = PureWindowsPath(file_name)
    stem = path.stem if path.suffix.lower() in photo_files.SUFFIXES else path.name
    return {normalize("NFC", key).strip().casefold() for key in (stem, *barcodes)} - {""}


def await_plates(ledger: Ledger, sample: Sample, plates: Sequence[Plate]) -> None:
    ledger.connection.execute(awaited.delete().where(awaited.c.sample_id == sample.id))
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
            names = keys(planned.file_name, [planned.barcode]) or keys("", [sample.id])
            row = {"place": canonical(plain(place)), "sample_id": sample.id, "rank": len(rows)}
            rows += [row | {"key": key} for key in names]
    if rows:
        ledger.connection.execute(awaited.insert(), rows)


def places_for(ledger: Ledger, plate: Plate) -> list[Place]:
    query = (
        select(awaited.c.place)
        .where(awaited.c.key.in_(keys(plate.file_name, plate.barcodes)))
        .distinct()
    )
    return [parse(Place, place) for place in ledger.connection.scalars(query)]


def still_to_come(ledger: Ledger, name: str) -> list[Place]:
    """By an exact name if it has one, else by the sample's id. With no name, all of them."""
    query = select(awaited.c.place, samples.c.position, awaited.c.rank).join(
        samples, samples.c.id == awaited.c.sample_id
    )
    query = query.distinct().order_by(samples.c.position, awaited.c.rank).limit(LARGEST_PAGE)
    for condition in (
        (awaited.c.key.in_(keys(name, [name])), awaited.c.sample_id == name) if name else (true(),)
    ):
        if found := ledger.connection.scalars(query.where(condition)).all():
            return [parse(Place, place) for place in found]
    return []
