"""Takes in plates and readings. The photo is stored first, then the record and its job together."""

import time
import uuid
from collections.abc import Callable

from google.protobuf.message import Message
from sqlalchemy import select

from platecount.v1.plates_pb2 import AddReadingRequest, NewReading, SubmitPlateRequest
from platecount.v1.records_pb2 import Plate, Reading
from platecount_common.errors import BadInputError, ExistsError, ThrottledError
from platecount_gateway.database.schema import requests
from platecount_gateway.intake import matching
from platecount_gateway.intake.room import require_room
from platecount_gateway.records import checks, plates
from platecount_gateway.records.documents import canonical, now, plain, sha256
from platecount_gateway.records.kinds import PLATES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import Ledger, writing
from platecount_gateway.records.ledger import reading as reading_records

ROOM_WAIT_SECONDS = 0.5


def submit(lab: Lab, actor: str, request: SubmitPlateRequest) -> Plate:
    file_name = checks.line("file_name", request.file_name)
    barcode = checks.line("barcode", request.barcode)
    reading = _stored(lab, request.reading, request.request_id)

    def create(ledger: Ledger) -> Plate:
        plate = Plate(
            id=uuid.uuid4().hex,
            file_name=file_name,
            barcodes=[barcode] if barcode else [],
            create_time=now(),
        )
        if request.HasField("place"):
            plates.put_in_place(lab, ledger, plate, request.place)
        else:
            matching.match_arriving(lab, ledger, plate, reading)
        plates.append_reading(lab, ledger, plate, reading)
        return plates.save(lab, ledger, plate, "plate.submitted")

    return _once(lab, actor, request.request_id, [reading, request.place], create)


def add_reading(lab: Lab, actor: str, request: AddReadingRequest) -> Plate:
    reading = _stored(lab, request.reading, request.request_id)

    def add(ledger: Ledger) -> Plate:
        plate = plates.for_change(ledger, request.plate_id, None)
        plates.append_reading(lab, ledger, plate, reading)
        return plates.save(lab, ledger, plate, "plate.reading_added")

    return _once(lab, actor, request.request_id, [reading, Plate(id=request.plate_id)], add)


def was_submitted(ledger: Ledger, request_id: str) -> bool:
    return bool(
        ledger.connection.scalar(
            select(requests.c.sha256).where(requests.c.sha256 == sha256(request_id))
        )
    )


def remember(ledger: Ledger, request_id: str, fingerprint: str = "", plate_id: str = "") -> None:
    row = {"sha256": sha256(request_id), "fingerprint": fingerprint, "plate_id": plate_id}
    ledger.connection.execute(requests.insert(), row)


def _stored(lab: Lab, new: NewReading, request_id: str) -> Reading:
    # Before the photo is kept, which is for good.
    most_queued = None if new.HasField("hand_count") else lab.most_queued
    try:
        _require_room(lab, request_id, most_queued)
    except ThrottledError:
        # Reading a photo only to refuse it takes time from counting. While this call keeps its
        # turn, a flood behind it is refused unread.
        time.sleep(ROOM_WAIT_SECONDS)
        _require_room(lab, request_id, most_queued)
    label = checks.line("a reading's label", new.label, checks.LONGEST_NAME)
    uploads = lab.uploads
    match new.WhichOneof("source"):
        case "hand_count":
            return Reading(label=label, hand_count=new.hand_count)
        case "content":
            content = new.content
        case "object_key":
            content = uploads.store.get(uploads.refer(new.object_key).key)
        case "photo_sha256":
            content = uploads.by_hash(new.photo_sha256)
        case _:
            raise BadInputError(
                "a reading needs content, an object_key, a photo_sha256 or a hand_count"
            )
    return Reading(label=label, photo_sha256=uploads.keep(content))


def _require_room(lab: Lab, request_id: str, most_queued: int | None) -> None:
    """A repeat of what was taken in needs none, so it is answered even when the queue is full."""
    with reading_records(lab.database) as ledger:
        if not (request_id and was_submitted(ledger, request_id)):
            require_room(ledger, most_queued)


def _once(
    lab: Lab, actor: str, request_id: str, substance: list[Message], act: Callable[[Ledger], Plate]
) -> Plate:
    key, fingerprint = sha256(request_id), sha256(canonical([plain(part) for part in substance]))
    with writing(lab.database, actor) as ledger:
        if request_id and (
            seen := ledger.connection.execute(
                select(requests).where(requests.c.sha256 == key)
            ).first()
        ):
            if seen.fingerprint != fingerprint:
                raise ExistsError(
                    f"the request id {request_id[:100]!r} was already used for something else"
                )
            return ledger.get(PLATES, seen.plate_id)
        plate = act(ledger)
        if request_id:
            remember(ledger, request_id, fingerprint, plate.id)
    lab.plates_waiting.set()
    return plate
