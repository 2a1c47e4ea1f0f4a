"""The three services as the gateway sees them over gRPC."""

from collections.abc import Sequence
from dataclasses import replace

from platecount.core.colonies import Colonies
from platecount.core.measurements import (
    Appearance,
    Detection,
    Measurements,
    Patches,
    PhotoReference,
    Search,
)
from platecount.core.options import CountOptions
from platecount.core.results import PlateResult
from platecount.core.review import Edit
from platecount.core.rpc.client import Peer
from platecount.core.rpc.packing import chunks, pack, unpack
from platecount.core.series import Calculation, Series
from platecount.v1 import postproc_pb2
from platecount.v1.classifier_pb2 import ClassifyRequest
from platecount.v1.classifier_pb2_grpc import ClassifierServiceStub
from platecount.v1.detector_pb2 import DetectRequest
from platecount.v1.detector_pb2_grpc import DetectorServiceStub
from platecount.v1.postproc_pb2 import JudgeRequest
from platecount.v1.postproc_pb2_grpc import PostprocServiceStub


class RemoteDetector(Peer):
    def detect(self, photo: PhotoReference, request: Search) -> tuple[Detection, Patches]:
        message = DetectRequest(object_key=photo.key, search=pack(request))
        with self.call() as call:
            first, *rest = DetectorServiceStub(self.channel).Detect(message, **call)
        patches = Patches.join([unpack(Patches, reply.patches) for reply in rest])
        return unpack(Detection, first.detection), patches


class RemoteClassifier(Peer):
    def classify(self, patches: Patches, model_version: str) -> Appearance:
        requests = (
            ClassifyRequest(patches=pack(chunk), model_version=model_version)
            for chunk in chunks(patches)
        )
        with self.call() as call:
            replies = ClassifierServiceStub(self.channel).Classify(requests, **call)
            return Appearance.join([unpack(Appearance, reply.appearance) for reply in replies])


class RemotePostproc(Peer):
    def judge(
        self, measurements: Measurements, options: CountOptions, edits: Sequence[Edit] = ()
    ) -> PlateResult:
        request = JudgeRequest(
            measurements=pack(measurements), options=pack(options), edits=pack(tuple(edits))
        )
        with self.call() as call:
            reply = PostprocServiceStub(self.channel).Judge(request, **call)
        return replace(unpack(PlateResult, reply.result), colonies=unpack(Colonies, reply.colonies))

    def calculate(self, series: Series) -> Calculation:
        with self.call() as call:
            reply = PostprocServiceStub(self.channel).Calculate(
                postproc_pb2.Series(**pack(series)), **call
            )
        return unpack(Calculation, reply)
