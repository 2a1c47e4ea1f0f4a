"""The classifier over gRPC."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import grpc

from platecount.v1.classifier_pb2 import ClassifyRequest, ClassifyResponse
from platecount.v1.classifier_pb2_grpc import (
    ClassifierServiceServicer,
    add_ClassifierServiceServicer_to_server,
)
from platecount_classifier.classify import Classifier
from platecount_common.models.by_version import ByVersion
from platecount_common.plate.measurements import Appearance, Patches
from platecount_common.rpc.packing import pack, unpack
from platecount_common.rpc.server import Service


@dataclass(frozen=True)
class Classifiers:
    """Classifies with whichever model a call names."""

    of: ByVersion[Classifier]

    def classify(self, patches: Patches, model_version: str) -> Appearance:
        return self.of(model_version).classify(patches, model_version)

    def check(self) -> None:
        self.of.first.check()


class Servicer(ClassifierServiceServicer):
    def __init__(self, classifier: Classifiers) -> None:
        self._classifier = classifier

    def Classify(
        self, request_iterator: Iterator[ClassifyRequest], context: grpc.ServicerContext
    ) -> Iterator[ClassifyResponse]:
        for request in request_iterator:
            patches = unpack(Patches, request.patches)
            yield ClassifyResponse(
                appearance=pack(self._classifier.classify(patches, request.model_version))
            )


def service(classifier: Classifiers) -> Service:
    register = partial(add_ClassifierServiceServicer_to_server, Servicer(classifier))
    return Service(("platecount.v1.ClassifierService",), register, classifier.check)
