import grpc
import urllib3
from prometheus_client.parser import text_string_to_metric_families

from deploy.local.stack import HOST, STATELESS
from platecount.v1.gateway_pb2 import CountPlateRequest
from platecount.v1.gateway_pb2_grpc import GatewayServiceStub
from platecount_common.roles import Role
from platecount_common.rpc.client import ServiceClient
from tests.faults.lims import COLONIES, photo, repeating
from tests.support import bearer, eventually

WORK = {"platecount_rpc_requests_total", "nv_inference_request_success_total"}


def has_worked(stack, part):
    port = stack.triton_ports(part)["metrics"] if "triton" in part else stack.http_ports[part]
    page = urllib3.request("GET", f"http://{HOST}:{port}/metrics", headers={"connection": "close"})
    return any(
        sample.name in WORK and sample.value and sample.labels.get("status", "OK") == "OK"
        for family in text_string_to_metric_families(page.data.decode())
        for sample in family.samples
    )


def test_stopping_one_of_two_replicas_fails_no_request_and_its_successor_gets_work(stack):
    metadata, counts, failures = bearer(stack.token(Role.TECHNICIAN)), [], []
    seconds = [f"{kind}-2" for kind in STATELESS]
    with ServiceClient("gateway", stack.target("gateway")).channel as channel:

        def count(turn):
            request = CountPlateRequest(content=photo(2 + turn * len(COLONIES)))
            try:
                reply = GatewayServiceStub(channel).CountPlate(
                    request, metadata=metadata, timeout=60
                )
                counts.append(reply.result.count)
            except grpc.RpcError as error:
                failures.append((error.code(), error.details()))

        def wait_for_counts(number):
            goal = len(counts) + number
            eventually(lambda: failures or len(counts) >= goal)

        with repeating(count, threads=3):
            for part in seconds:
                wait_for_counts(4)
                assert stack.stop(part) == [0]
            wait_for_counts(4)
            stack.start(*seconds)
            stack.wait_until_ready()
            for part in seconds:
                while not (failures or has_worked(stack, part)):
                    wait_for_counts(2)
                    assert len(counts) < 1000, f"{part} got no work"
    assert failures == []
    assert len(set(counts)) == 1
