from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import Mock

import pytest
import urllib3
from sqlalchemy import select

import platecount
from deploy.local.stack import free_ports
from platecount.v1.gateway_pb2 import CountPlateRequest
from platecount.v1.plates_pb2 import SubmitPlateRequest
from platecount_common.errors import AbsentError, DeadlineError, ThrottledError, UnavailableError
from platecount_common.roles import Role
from platecount_gateway.database import schema
from platecount_gateway.intake import queue, room, submission
from platecount_gateway.intake.watch import Watcher
from platecount_gateway.outputs import delivering, outbox, webhooks
from platecount_gateway.records.kinds import PLATES
from platecount_gateway.records.ledger import reading, writing
from tests.client import Client, listening
from tests.support import RunningServer, bearer, plate


def states(lab):
    with reading(lab.database) as ledger:
        return [each.state for each in ledger.all(PLATES)]


def submit(lab, request_id="", **new):
    request = SubmitPlateRequest(request_id=request_id, reading=new or {"content": plate(1)})
    return submission.submit(lab, "test", request)


def test_ten_times_the_places_are_refused_politely_while_the_rest_answers(tmp_path):
    with RunningServer(tmp_path, counts_at_once=1) as server, ThreadPoolExecutor(50) as pool:
        token, body = server.token(Role.ADMIN), CountPlateRequest(content=plate())
        request = {
            "url": f"{server.url}/platecount.v1.GatewayService/CountPlate",
            "body": body.SerializeToString(),
            "headers": dict(bearer(token)) | {"content-type": "application/proto"},
        }
        http = urllib3.PoolManager(maxsize=50, retries=False)
        flood = [pool.submit(http.request, "POST", **request) for _ in range(50)]
        assert server.is_ready() and Client(server, token).ListPlates()["plates"] == []
        replies = [each.result() for each in flood]
        refused = [reply for reply in replies if reply.status != 200]
        assert 0 < len(refused) <= 45
        assert {(each.status, each.json()["code"]) for each in refused} == {
            (429, "resource_exhausted")
        }
        assert all(1 <= int(each.headers["retry-after"]) <= 45 for each in refused)

        counts = pool.map(
            lambda _: platecount.count(plate(), server=server.address, token=token).count, range(9)
        )
        assert len(set(counts)) == 1
        metrics = server.get("/metrics").data.decode()
        assert "platecount_request_bytes 0.0" in metrics


def test_a_full_queue_refuses_a_new_photo_before_storing_it_but_answers_a_repeat(lab, tmp_path):
    lab = replace(lab, most_queued=2)
    first, _ = submit(lab, "first"), submit(lab)
    with pytest.raises(ThrottledError, match="2 photos"):
        submit(lab, content=plate())
    assert len(list(tmp_path.glob("data/objects/photos/*"))) == 1
    assert submit(lab, "first").id == first.id
    assert submit(lab, hand_count={"count": 3}).state == "counted"


def test_the_watched_folder_waits_for_room_and_loses_nothing(lab, tmp_path):
    lab, folder = replace(lab, most_queued=1), tmp_path / "camera"
    folder.mkdir()
    for name in "ab":
        (folder / f"{name}.jpg").write_bytes(plate(1))
    watcher = Watcher(lab, folder, 0)
    with pytest.raises(ThrottledError):
        watcher.step()
    queue.Worker(lab, 60).step()
    watcher.step()
    assert states(lab) == ["counted", "queued"]


@pytest.mark.parametrize(
    ("stage", "error"),
    [
        ("detector", ThrottledError),
        ("detector", AbsentError),
        ("detector", DeadlineError),
        ("postproc", UnavailableError),
    ],
)
def test_a_busy_or_absent_peer_never_fails_a_plate(lab, stage, error):
    submit(lab)
    broken = Mock(**{f"{name}.side_effect": error("no") for name in ("detect", "judge")})
    worker = queue.Worker(replace(lab, pipeline=replace(lab.pipeline, **{stage: broken})), 60, 0)
    for _ in range(2):
        with pytest.raises(error):
            worker.step()
        with lab.database.reading() as connection:
            assert connection.scalar(select(schema.jobs.c.attempts)) == 0
    queue.Worker(lab, 60).step()
    assert states(lab) == ["counted"]


def announce(lab, events):
    with writing(lab.database) as ledger:
        for _ in range(events):
            outbox.announce(ledger, ledger.log("file.refused", "files/a"))


def test_a_full_outbox_stops_the_intake_and_drops_nothing(lab, monkeypatch):
    monkeypatch.setattr(room, "MOST_DELIVERIES", 3)
    with listening() as (url, received):
        with writing(lab.database) as ledger:
            webhooks.create(ledger, url)
        announce(lab, 3)
        with pytest.raises(ThrottledError, match="webhook"):
            submit(lab)
        while delivering.deliver_next(lab.database):
            pass
        assert (received.qsize(), submit(lab).state) == (3, "queued")


def test_a_silent_receiver_holds_up_no_other(lab):
    with listening() as (url, received):
        with writing(lab.database) as ledger:
            webhooks.create(ledger, f"http://127.0.0.1:{free_ports(1)[0]}")
            webhooks.create(ledger, url)
        announce(lab, 20)
        for _ in range(22):
            delivering.deliver_next(lab.database)
        assert received.qsize() == 20
