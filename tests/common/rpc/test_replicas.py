import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from deploy.local.stack import free_ports
from platecount_common.errors import NotReadyError, UnavailableError
from platecount_common.rpc import client, server
from platecount_common.rpc.client import ServiceClient
from tests.common.rpc.replicas import HOST, ask, both, name_server, replica
from tests.support import PROGRAM, eventually


def test_a_client_keeps_looking_its_peers_name_up(monkeypatch):
    monkeypatch.setattr(server, "CONNECTION_SECONDS", 0.3)
    with name_server() as (port, questions), replica() as only:
        service = ServiceClient("peer", f"dns://{HOST}:{port}/replicas.test.:{only.grpc_port}")
        eventually(lambda: ask(service) == "a" and len(questions) >= 3)
        service.channel.close()


def test_a_replica_that_starts_later_gets_its_share():
    first, second = free_ports(2)
    service = ServiceClient("peer", both(first, second))
    with replica("a", port=first):
        assert {ask(service) for _ in range(6)} == {"a"}
        with replica("b", port=second):
            eventually(lambda: ask(service) == "b")
            assert sorted(ask(service) for _ in range(6)) == list("aaabbb")
    service.channel.close()


def test_stopping_one_of_two_replicas_fails_no_call():
    first, second = free_ports(2)
    service, done, answers = ServiceClient("peer", both(first, second)), threading.Event(), []

    def call_on():
        while not done.is_set():
            answers.append(ask(service, 2**20))

    with replica("a", port=first), ThreadPoolExecutor(6) as pool:
        callers = [pool.submit(call_on) for _ in range(6)]
        try:
            for name in "bcd":
                with replica(name, port=second):
                    eventually(lambda name=name: answers.count(name) > 5)
        finally:
            done.set()
        assert [caller.exception() for caller in callers] == [None] * 6
    service.channel.close()


def test_a_replica_that_lacks_something_is_passed_over():
    def lack():
        raise UnavailableError("triton is unavailable", "SERVICE_UNREACHABLE")

    with replica("a") as sound, replica("b", lack) as lacking:
        service = ServiceClient("peer", both(sound.grpc_port, lacking.grpc_port))
        eventually(lambda: ask(service))
        assert {ask(service) for _ in range(6)} == {"a"}
        with pytest.raises(NotReadyError, match="triton"):
            ask(ServiceClient("peer", lacking.address))


def test_a_frozen_replica_is_given_up_on(monkeypatch):
    sooner = [(key, 500 if v == client.PING_MS else v) for key, v in client.CHANNEL_OPTIONS]
    monkeypatch.setattr(client, "CHANNEL_OPTIONS", sooner)
    with ExitStack() as stack:
        sound, (port, http_port) = stack.enter_context(replica()), free_ports(2)
        ports = [f"--grpc-port={port}", f"--http-port={http_port}"]
        other = stack.enter_context(subprocess.Popen([*PROGRAM, "service", "postproc", *ports]))
        service = ServiceClient("peer", both(sound.grpc_port, port))
        try:
            eventually(lambda: ask(service) != "a")
            other.send_signal(signal.SIGSTOP)
            assert {ask(service) for _ in range(6)} == {"a"}
        finally:
            other.kill()
            service.channel.close()


def test_liveness_readiness_and_the_whole_are_told_apart():
    lacking = set()

    def needs(*parts):
        def check():
            if lacking & set(parts):
                raise UnavailableError("down", "SERVICE_UNREACHABLE")

        return check

    def serving():
        with grpc.insecure_channel(f"{HOST}:{running.probe_port}") as channel:
            check = health_pb2_grpc.HealthStub(channel).Check
            return [
                check(health_pb2.HealthCheckRequest(service=name)).status
                == health_pb2.HealthCheckResponse.SERVING
                for name in ("liveness", "readiness", "")
            ]

    with replica(check=needs("records", "models"), readiness_check=needs("records")) as running:
        assert serving() == [True, True, True]
        lacking.add("models")
        eventually(lambda: serving() == [True, True, False])
        lacking.add("records")
        eventually(lambda: serving() == [True, False, False])
