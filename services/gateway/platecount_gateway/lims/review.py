"""What a person can do to a plate before it is signed."""

from collections.abc import Sequence

import numpy as np

from platecount.v1 import cfu_pb2, plate_pb2
from platecount.v1.records_pb2 import HandCount, Place, Plate, Reading
from platecount_common.cfu.series import Confirmation
from platecount_common.errors import BadInputError, StateError
from platecount_common.plate.review import Edit, moved_dish
from platecount_common.reasons import Reason
from platecount_common.rpc.packing import pack, unpack
from platecount_gateway.lims import findings, plates, results
from platecount_gateway.lims.dependencies import Dependencies
from platecount_gateway.lims.readings import QUEUED, measurements_of, method_of, reading_of, recount
from platecount_gateway.lims.records import checks
from platecount_gateway.lims.records.documents import refill
from platecount_gateway.lims.records.record_types import SAMPLES
from platecount_gateway.lims.records.unit_of_work import UnitOfWork


def edit(
    deps: Dependencies, uow: UnitOfWork, plate: Plate, asked: Sequence[plate_pb2.Edit], reason: str
) -> Plate:
    reading = reading_of(plate)
    edits = tuple(unpack(Edit, each) for each in asked)
    if reading.HasField("hand_count") and reading.measurements_sha256:
        raise StateError(
            "the count was overridden, so edits would change nothing: withdraw the override first",
            Reason.COUNT_OVERRIDDEN,
        )
    detection = measurements_of(uow, reading).detection
    if dish := moved_dish(edits):
        bounds = dish.bounds().clip(0, [detection.width, detection.height] * 2)
        if (bounds[2:] - bounds[:2] < 16).any():
            raise BadInputError("the dish's outline lies outside the photo", Reason.EDIT_INVALID)
        if (
            np.concatenate(
                [detection.searched[:2] - bounds[:2], bounds[2:] - detection.searched[2:]]
            )
            > 1
        ).any():
            wider = Reading(
                photo_sha256=reading.photo_sha256, label="wider outline", searched_dish=pack(dish)
            )
            plates.append_reading(deps, uow, plate, wider)
            return plates.save(deps, uow, plate, "plate.reading_added", reason)
    refill(reading.edits, pack(edits))
    return _changed(deps, uow, plate, "plate.edited", reason)


def override(
    deps: Dependencies, uow: UnitOfWork, plate: Plate, hand: HandCount | None, reason: str
) -> Plate:
    reading = reading_of(plate)
    if reading.state == QUEUED:
        raise StateError(
            "the photo is being counted: wait for it, or add a reading by hand",
            Reason.PLATE_NOT_COUNTED,
        )
    if hand is not None:
        plates.require_share(plate, hand)
        reading.hand_count.CopyFrom(hand)
    elif reading.measurements_sha256:
        reading.ClearField("hand_count")
    else:
        raise StateError("there is no counted photo to return to", Reason.PLATE_NOT_COUNTED)
    return _changed(deps, uow, plate, "plate.overridden", checks.reason(reason))


def report(deps: Dependencies, uow: UnitOfWork, plate: Plate, number: int, reason: str) -> Plate:
    plate.reported_reading = reading_of(plate, number).number
    return _changed(deps, uow, plate, "plate.reading_chosen", checks.reason(reason))


def _changed(deps: Dependencies, uow: UnitOfWork, plate: Plate, action: str, reason: str) -> Plate:
    recount(deps, uow, reading_of(plate), method_of(uow, plate))
    return plates.save(deps, uow, plate, action, reason)


def confirm(
    deps: Dependencies,
    uow: UnitOfWork,
    plate: Plate,
    asked: Sequence[cfu_pb2.Confirmation],
    reason: str,
) -> Plate:
    confirmations = tuple(unpack(Confirmation, each) for each in asked)
    reading = reading_of(plate)
    if reading.condition == findings.UNDECIDED:
        raise StateError(
            f"the plate has no count to confirm yet. {reading.question}", Reason.PLATE_UNDECIDED
        )
    colonies = {"": reading.count} | {tally.name: tally.count for tally in reading.classes}
    if len({each.class_name for each in confirmations}) < len(confirmations):
        raise BadInputError("give one confirmation for each class", Reason.CONFIRMATION_INVALID)
    for each in confirmations:
        uncounted = reading.condition and not each.class_name
        if each.tested > colonies.get(each.class_name, 0) and not uncounted:
            raise BadInputError(
                f"the plate has fewer than {each.tested} {each.class_name[:60]} colonies to test",
                Reason.CONFIRMATION_INVALID,
            )
    reason = checks.reason(reason) if plate.confirmations else reason
    refill(plate.confirmations, pack(confirmations))
    return plates.save(deps, uow, plate, "plate.confirmed", reason)


def accept(
    deps: Dependencies, uow: UnitOfWork, plate: Plate, user: str, finding: str, reason: str
) -> Plate:
    if not reading_of(plate).HasField("count"):
        raise StateError(
            f"the plate is {plate.state}, so there is no count to accept", Reason.PLATE_NOT_COUNTED
        )
    findings.check(reading_of(plate), finding)
    plate.reviewed_by, plate.finding = user, finding
    return plates.save(deps, uow, plate, "plate.reviewed", reason)


def void(deps: Dependencies, uow: UnitOfWork, plate: Plate, reason: str) -> Plate:
    plate.void_reason = checks.reason(reason)
    plate.ClearField("suggested_place")
    return plates.save(deps, uow, plate, "plate.voided", reason)


def move(deps: Dependencies, uow: UnitOfWork, plate: Plate, place: Place, reason: str) -> Plate:
    left = plate.place.sample_id
    plates.put_in_place(deps, uow, plate, place)
    plates.save(deps, uow, plate, "plate.placed", checks.reason(reason) if left else reason)
    if left and left != plate.place.sample_id:
        results.refresh(deps, uow, uow.get(SAMPLES, left), reason=reason)
    return plate
