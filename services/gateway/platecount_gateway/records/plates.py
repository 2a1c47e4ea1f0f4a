"""Saving a plate: its state follows from its fields, and its sample's results follow from it."""

import time
from collections.abc import Iterable

from platecount.core import calls
from platecount.core.errors import StateError
from platecount.core.methods import Method
from platecount.v1.records_pb2 import Place, Plate, Reading
from platecount_gateway.database.schema import jobs
from platecount_gateway.records import checks, methods, pinning, places, results
from platecount_gateway.records.documents import copied, now
from platecount_gateway.records.kinds import PLATES, SAMPLES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import Ledger
from platecount_gateway.records.readings import COUNTED, QUEUED, method_of, reading_of, recount

REVIEWED, APPROVED, VOID = "reviewed", "approved", "void"
MOST_READINGS = 50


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


def append_reading(lab: Lab, ledger: Ledger, plate: Plate, new: Reading) -> None:
    """A photo is queued, with the model that will count it. The plate is not saved."""
    _append(lab, ledger, plate, new, method_of(ledger, plate))


def count_again(lab: Lab, ledger: Ledger, plate: Plate, method: Method | None, label: str) -> None:
    """Queues the reported photo as a new reading, for the model that would count it now."""
    old = reading_of(plate)
    again = Reading(photo_sha256=old.photo_sha256, label=label)
    if old.HasField("searched_dish"):
        again.searched_dish.CopyFrom(old.searched_dish)
    _append(lab, ledger, plate, again, method)


def _append(lab: Lab, ledger: Ledger, plate: Plate, new: Reading, method: Method | None) -> None:
    checks.at_most("readings of a plate", len(plate.readings) + 1, MOST_READINGS)
    reading = plate.readings.add(
        number=len(plate.readings) + 1, created_by=ledger.actor, create_time=now()
    )
    reading.MergeFrom(new)
    plate.reported_reading, plate.reviewed_by = reading.number, ""
    if reading.photo_sha256:
        reading.state = QUEUED
        reading.model_version = pinning.version_for(lab, ledger, method)
        job = {
            "plate_id": plate.id,
            "reading": reading.number,
            "due": time.time(),
            "attempts": 0,
            "last_error": "",
            "trace": calls.current().trace,
        }
        ledger.connection.execute(jobs.insert(), job)
    else:
        reading.state = COUNTED
        recount(lab, ledger, reading, method)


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
    if plate.readings and method.model:
        _follow_model(lab, ledger, plate, method)


def _follow_model(lab: Lab, ledger: Ledger, plate: Plate, method: Method) -> None:
    """A photo can be counted before its method is known, as when its barcode places it."""
    old = reading_of(plate)
    if old.photo_sha256 and old.model_version != method.model and not old.HasField("hand_count"):
        count_again(lab, ledger, plate, method, "the method's model")
