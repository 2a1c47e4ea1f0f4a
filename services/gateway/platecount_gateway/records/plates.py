"""Saving a plate: its state follows from its fields, and its sample's results follow from it."""

from collections.abc import Iterable

from platecount.core.errors import StateError
from platecount.core.methods import Method
from platecount.v1.records_pb2 import Place, Plate
from platecount_gateway.records import checks, methods, places, results
from platecount_gateway.records.documents import copied
from platecount_gateway.records.kinds import PLATES, SAMPLES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import Ledger
from platecount_gateway.records.readings import COUNTED, reading_of, recount

REVIEWED, APPROVED, VOID = "reviewed", "approved", "void"


def for_change(ledger: Ledger, plate_id: str, etag: str | None) -> Plate:
    plate = ledger.get(PLATES, plate_id, etag)
    if plate.void_reason:
        raise StateError("the plate is void")
    if plate.HasField("place"):
        sample = ledger.get(SAMPLES, plate.place.sample_id)
        places.require_unsigned(sample, places.find_test(sample, plate.place.test_code))
    return plate


def write(
    ledger: Ledger, plate: Plate, action: str, reason: str = "", approved: bool = False
) -> None:
    reading = reading_of(plate)
    if plate.void_reason:
        plate.state = VOID
    elif not reading.HasField("count"):
        plate.state = reading.state
    else:
        plate.state = APPROVED if approved else REVIEWED if plate.reviewed_by else COUNTED
    plate.needs_review = plate.state == COUNTED and bool(reading.flags)
    ledger.save(PLATES, plate, action, reason)


def save(lab: Lab, ledger: Ledger, plate: Plate, action: str, reason: str = "") -> Plate:
    write(ledger, plate, action, reason)
    if plate.HasField("place"):
        results.refresh(lab, ledger, ledger.get(SAMPLES, plate.place.sample_id))
    return plate


def put_in_place(lab: Lab, ledger: Ledger, plate: Plate, asked: Place) -> None:
    place = copied(asked)
    place.DiscardUnknownFields()
    sample = ledger.get(SAMPLES, checks.identifier("sample_id", place.sample_id))
    test = places.find_test(sample, place.test_code)
    places.require_unsigned(sample, test)
    place.sample_id, place.test_code = sample.id, test.code
    others = [
        other for other in places.plates_of(ledger, sample.id, test.code) if other.id != plate.id
    ]
    checks.at_most("plates in a test", len(others) + 1, places.MOST_PLATES)
    places.settle(
        place, [places.position(other.place) for other in others if not other.void_reason]
    )
    plate.place.CopyFrom(place)
    plate.unmatched_reason = ""
    _recount_all(lab, ledger, plate, methods.rules_of(ledger, test))


def follow_method(lab: Lab, ledger: Ledger, plates: Iterable[Plate], method: Method) -> None:
    for plate in (plate for plate in plates if not plate.void_reason):
        _recount_all(lab, ledger, plate, method)
        write(ledger, plate, "plate.recounted", f"the method is now {method.name}/{method.version}")


def _recount_all(lab: Lab, ledger: Ledger, plate: Plate, method: Method) -> None:
    before = list(map(copied, plate.readings))
    for reading in plate.readings:
        recount(lab, ledger, reading, method)
    if list(plate.readings) != before:
        plate.reviewed_by = ""
