"""One bad file never ends a stream or blocks the watched folder."""

import base64
from unittest.mock import Mock

import grpc
import pytest
from sqlalchemy import select

from platecount.v1.gateway_pb2 import CountPlatesRequest
from platecount.v1.gateway_pb2_grpc import GatewayServiceStub
from platecount_gateway.database import schema
from platecount_gateway.lims.records.record_types import PLATES
from platecount_gateway.lims.records.unit_of_work import begin_read
from platecount_gateway.workers import watched_folder
from tests.photo_forms import ODD_EXIF, holed, raw, with_segment
from tests.refusals import refused
from tests.support import bearer, plate
from tests.training.datasets.folders import put


def odd(name="software as a number"):
    return with_segment(plate(), 0xE1, ODD_EXIF[name])


def test_a_stream_goes_on_after_a_bad_photo(server, token):
    files = {"a.jpg": holed(plate()), "b.NEF": plate(), "c": raw(), "d.jpg": odd()}
    requests = (
        CountPlatesRequest(plate={"source": name, "content": content})
        for name, content in files.items()
    )
    with grpc.insecure_channel(server.address) as channel:
        hole, named, unnamed, good = GatewayServiceStub(channel).CountPlates(
            requests, metadata=bearer(token)
        )
    assert "damaged" in hole.error and "RAW" in named.error and "RAW" in unnamed.error
    assert good.result.count == pytest.approx(60, abs=3)


def test_http_counts_odd_metadata_and_refuses_damage(technician):
    counted = technician.CountPlate(content=base64.b64encode(odd("negative altitude")).decode())
    assert counted["result"]["count"] == pytest.approx(60, abs=3)
    with refused("PHOTO_DAMAGED"):
        technician.CountPlate(content=base64.b64encode(holed(plate())).decode())


def test_no_file_blocks_the_watched_folder_or_is_passed_over_unsaid(deps, tmp_path, monkeypatch):
    folder, clock, submit = (
        tmp_path / "camera",
        Mock(return_value=0),
        watched_folder.submission.submit,
    )
    files = {"a.jpg": plate(0), "b.jpg": odd(), "b.NEF": raw(), "c.jpg": b"", "d.pdf": b"%PDF"}
    for name, content in (files | {"@eaDir/b.jpg/M.jpg": plate(), "notes.txt": b"30"}).items():
        put(folder / name, content)

    def failing_on_the_first(deps, actor, request):
        if request.file_name == "a.jpg":
            raise KeyError
        return submit(deps, actor, request)

    def watch_for_minutes(watcher):
        put(folder / "nohup.out", "a line" * (clock.return_value + 1))
        for _ in range(4):
            watcher.run_once()
            clock.return_value += 100
        with begin_read(deps.database) as uow:
            resource = schema.audit_events.c.resource
            events = select(resource).where(resource.startswith("files/"))
            refused = uow.connection.scalars(events).all()
            return sorted(each.file_name for each in uow.all(PLATES)), sorted(refused)

    monkeypatch.setattr(watched_folder, "time", Mock(monotonic=clock))
    monkeypatch.setattr(watched_folder.submission, "submit", failing_on_the_first)
    refused = ["files/a.jpg", "files/b.NEF", "files/c.jpg", "files/d.pdf", "files/nohup.out"]
    for _ in range(2):
        watcher = watched_folder.FolderWatcher(deps, folder, 2)
        assert watch_for_minutes(watcher) == (["b.jpg"], refused)
    monkeypatch.setattr(watched_folder.submission, "submit", submit)
    assert watch_for_minutes(watcher) == (["a.jpg", "b.jpg"], refused)
