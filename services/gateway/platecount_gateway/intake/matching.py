"""Matches plates to the worklist. It never guesses: a plate that fits two places waits."""

from platecount.core.errors import BadInputError
from platecount.v1.records_pb2 import Plate
from platecount_gateway.intake import awaited
from platecount_gateway.records import plates
from platecount_gateway.records.documents import copied
from platecount_gateway.records.kinds import PLATES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import Ledger


def match(lab: Lab, ledger: Ledger, plate: Plate) -> bool:
    """Gives the plate its place, or the reason that it has none. It is not saved."""
    found = awaited.places_for(ledger, plate)
    if len(found) != 1:
        fits = f"{len(found)} planned plates" if found else "no planned plate that is still to come"
        plate.unmatched_reason = f"Its file name and barcodes fit {fits}."
        return False
    placed = copied(plate)
    try:
        plates.put_in_place(lab, ledger, placed, found[0])
    except BadInputError as error:
        plate.unmatched_reason = f"It cannot join sample {found[0].sample_id}: {error}."
        return False
    plate.CopyFrom(placed)
    return True


def match_waiting(lab: Lab, ledger: Ledger) -> int:
    """Where two waiting plates fit one place, a person must choose."""
    waiting = ledger.all(PLATES, PLATES.table.c.unmatched == True)  # noqa: E712
    rivals: dict[bytes, list[Plate]] = {}
    for plate in waiting:
        for place in awaited.places_for(ledger, plate):
            rivals.setdefault(place.SerializeToString(), []).append(plate)
    contested = {plate.id for group in rivals.values() if len(group) > 1 for plate in group}
    matched = 0
    for plate in {plate.id: plate for group in rivals.values() for plate in group}.values():
        if plate.id in contested:
            plate.unmatched_reason = "Another waiting plate fits the same planned plate."
        else:
            matched += match(lab, ledger, plate)
        plates.save(
            lab, ledger, plate, "plate.placed" if plate.HasField("place") else "plate.unmatched"
        )
    return matched
