"""The detector over gRPC."""

from collections.abc import Iterator
from functools import partial

import grpc

from platecount.core.measurements import PhotoReference, Search
from platecount.core.rpc.packing import chunks, pack, unpack
from platecount.core.rpc.server import Service
from platecount.v1.detector_pb2 import DetectRequest, DetectResponse
from platecount.v1.detector_pb2_grpc import (
    DetectorServiceServicer,
    add_DetectorServiceServicer_to_server,
)
from platecount_detector.detect import Detector


class Servicer(DetectorServiceServicer):
    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def Detect(
        self, request: DetectRequest, context: grpc.ServicerContext
    ) -> Iterator[DetectResponse]:
        detection, patches = self._detector.detect(
            PhotoReference(request.object_key), unpack(Search, request.search)
        )
        yield DetectResponse(detection=pack(detection))
        for chunk in chunks(patches):
            yield DetectResponse(patches=pack(chunk))


def service(detector: Detector) -> Service:
    register = partial(add_DetectorServiceServicer_to_server, Servicer(detector))
    return Service(("platecount.v1.DetectorService",), register, detector.check)
