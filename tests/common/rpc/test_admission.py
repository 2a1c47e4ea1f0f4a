import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from itertools import islice

import grpc
import pytest
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from platecount.v1.postproc_pb2 import Series
from platecount.v1.postproc_pb2_grpc import PostprocServiceStub
from platecount_common.errors import BadInputError, ThrottledError
from platecount_common.rpc import admission, interceptor
from platecount_common.rpc.admission import Holding, Lanes, Memory
from platecount_common.rpc.client import Peer, patiently
from tests.common.rpc.replicas import ask, replica


def test_past_its_places_a_lane_refuses_with_a_time_to_retry_and_health_still_answers():
    go_on, running = threading.Event(), []

    def work():
        running.append(1)
        go_on.wait(60)

    with (
        replica(work=work, lanes=Lanes.single(2, 3)) as server,
        grpc.insecure_channel(server.address) as channel,
        ThreadPoolExecutor(50) as pool,
    ):
        asked = [pool.submit(PostprocServiceStub(channel).Calculate, Series()) for _ in range(50)]
        refusals = [each.exception() for each in islice(as_completed(asked), 45)]
        Peer("peer", server.address).check()
        assert len(running) == 2
        go_on.set()
        assert sum(each.exception() is None for each in asked) == 5
    for refusal in refusals:
        status = Status.FromString(dict(refusal.trailing_metadata())["grpc-status-details-bin"])
        assert status.details[0].Unpack(retry := RetryInfo())
        assert (refusal.code().name, status.code) == ("RESOURCE_EXHAUSTED", 8)
        assert retry.retry_delay.ToMilliseconds() >= 500


def test_our_clients_wait_as_asked_and_lose_nothing():
    refusals = iter(range(10))

    def work():
        if next(refusals, None) is not None:
            raise ThrottledError("busy", retry_seconds=0.02)

    with replica(work=work) as server:
        with pytest.raises(ThrottledError) as caught:
            ask(Peer("peer", server.address))
        assert caught.value.retry_seconds == 0.02
        assert patiently(ask)(Peer("peer", server.address)) == "a"


def test_a_client_lets_go_of_a_refused_photo_at_once():
    class Photo:
        pass

    def refuse():
        raise BadInputError("no photo")

    send = patiently(lambda peer, photo: ask(peer))
    with replica(work=refuse) as server:
        kept = weakref.ref(photo := Photo())
        gc.disable()
        try:
            with suppress(BadInputError):
                send(Peer("peer", server.address), photo)
            del photo
            assert kept() is None
        finally:
            gc.enable()


def test_requests_share_a_bounded_memory():
    memory = Memory(100)
    first, second = Holding(memory), Holding(memory)
    first.add(40)
    first.add(30)
    with pytest.raises(ThrottledError):
        second.add(31)
    threading.Timer(0.05, first.drop_oldest).start()
    second.add(70, wait_seconds=60)
    for holding in (first, second):
        holding.close()
    first.add(50)
    assert memory.free == 100


def test_a_call_that_waits_too_long_for_its_turn_is_refused(monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_WAIT_SECONDS", 0.01)
    lane = Lanes.single(1).usual
    with lane.turn(), pytest.raises(ThrottledError), lane.turn():
        pass


def test_a_caller_that_sends_nothing_loses_its_turn(monkeypatch):
    monkeypatch.setattr(interceptor, "READ_SECONDS", 0.2)
    never = threading.Event()
    with (
        replica(lanes=Lanes.single(1, 1), guard=lambda *_: None) as server,
        grpc.insecure_channel(server.address) as channel,
    ):
        silent = channel.stream_unary("/platecount.v1.PostprocService/Calculate")
        call = silent.future(iter(never.wait, True))
        assert call.exception(60).code().name == "CANCELLED"
        never.set()
        assert ask(Peer("peer", server.address)) == "a"


def test_bytes_that_are_no_message_are_the_callers_fault():
    with replica() as server, grpc.insecure_channel(server.address) as channel:
        call = channel.unary_unary("/platecount.v1.PostprocService/Calculate").future(b"\xff")
        assert call.exception().code().name == "INVALID_ARGUMENT"
