"""Matches plates to the worklist. It never guesses: a plate that fits two places waits.

Cameras use their file names again, so a photo takes a place by itself only if that was planned
before the photo came.
"""

from collections import Counter
from collections.abc import Collection

from platecount.v1.records_pb2 import Place, Plate, Reading
from platecount_common.errors import BadInputError
from platecount_gateway.intake import awaited
from platecount_gateway.records import places, plates, same_photo
from platecount_gateway.records.documents import copied
from platecount_gateway.records.kinds import PLATES, SAMPLES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import Ledger
from platecount_gateway.records.readings import reading_of


def match_arriving(lab: Lab, ledger: Ledger, plate: Plate, reading: Reading) -> None:
    """Gives the plate its place, or the reason that it has none. It is not saved."""
    if place := _only_place(ledger, plate, reading):
        _put(lab, ledger, plate, place)


def match_by_barcode(lab: Lab, ledger: Ledger, plate: Plate) -> None:
    """The same, once counting has found barcodes in the photo. It may have waited long for that."""
    was_suggested = plate.HasField("suggested_place")
    if place := _only_place(ledger, plate, reading_of(plate)):
        planned = ledger.position(SAMPLES, place.sample_id)
        if was_suggested or ledger.position(PLATES, plate.id) < planned:
            _suggest(plate, place)
        else:
            _put(lab, ledger, plate, place)


def match_waiting(lab: Lab, ledger: Ledger) -> int:
    """Suggests places for the waiting photos, and returns how many counts by hand took theirs."""
    fitting = [(plate, awaited.places_for(ledger, plate)) for plate in _waiting(ledger)]
    rivals = Counter(place.SerializeToString() for _, found in fitting for place in found)
    matched = 0
    for plate, found in fitting:
        if not (found or plate.HasField("suggested_place")):
            continue
        if place := _only_place(ledger, plate, reading_of(plate)):
            if rivals[place.SerializeToString()] > 1:
                plate.unmatched_reason = "Another waiting plate fits the same planned plate."
            elif reading_of(plate).photo_sha256:
                _suggest(plate, place)
            else:
                _put(lab, ledger, plate, place)
        placed = plate.HasField("place")
        matched += placed
        plates.save(lab, ledger, plate, "plate.placed" if placed else "plate.unmatched")
    return matched


def suggested(ledger: Ledger, sample_ids: Collection[str]) -> int:
    """How many waiting photos fit a planned plate of these samples."""
    return sum(plate.suggested_place.sample_id in sample_ids for plate in _waiting(ledger))


def _waiting(ledger: Ledger) -> list[Plate]:
    return ledger.all(PLATES, PLATES.table.c.unmatched == True)  # noqa: E712


def _only_place(ledger: Ledger, plate: Plate, reading: Reading) -> Place | None:
    """Where there is no such place, the plate is given the reason."""
    plate.ClearField("suggested_place")
    if first := same_photo.first_with(ledger, reading.photo_sha256, plate):
        plate.unmatched_reason = same_photo.reason(first)
        return None
    if len(found := awaited.places_for(ledger, plate)) == 1:
        return found[0]
    fits = f"{len(found)} planned plates" if found else "no planned plate that is still to come"
    plate.unmatched_reason = f"Its folder, file name and barcodes fit {fits}."
    return None


def _suggest(plate: Plate, place: Place) -> None:
    plate.suggested_place.CopyFrom(place)
    plate.unmatched_reason = (
        f"It fits sample {place.sample_id} at {places.described(place)}, but came before that"
        " plate was awaited. Check that it is the same plate."
    )


def _put(lab: Lab, ledger: Ledger, plate: Plate, place: Place) -> None:
    placed = copied(plate)
    try:
        plates.put_in_place(lab, ledger, placed, place)
    except BadInputError as error:
        plate.unmatched_reason = f"It cannot join sample {place.sample_id}: {error}."
    else:
        plate.CopyFrom(placed)
