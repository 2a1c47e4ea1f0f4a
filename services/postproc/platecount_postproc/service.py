"""Postproc over gRPC."""

from dataclasses import replace
from functools import partial

import grpc

from platecount.v1 import postproc_pb2
from platecount.v1.plate_pb2 import PlateResult
from platecount.v1.postproc_pb2 import JudgeRequest, JudgeResponse
from platecount.v1.postproc_pb2_grpc import (
    PostprocServiceServicer,
    add_PostprocServiceServicer_to_server,
)
from platecount_common.cfu.series import Series
from platecount_common.plate.colonies import Colonies
from platecount_common.plate.measurements import Measurements
from platecount_common.plate.options import CountOptions
from platecount_common.plate.review import Edit
from platecount_common.rpc.packing import pack, unpack
from platecount_common.rpc.server import Service
from platecount_postproc.judge import Postproc


class Servicer(PostprocServiceServicer):
    def __init__(self, postproc: Postproc) -> None:
        self._postproc = postproc

    def Judge(self, request: JudgeRequest, context: grpc.ServicerContext) -> JudgeResponse:
        measurements = unpack(Measurements, request.measurements)
        edits = [unpack(Edit, edit) for edit in request.edits]
        result = self._postproc.judge(measurements, unpack(CountOptions, request.options), edits)
        summary = PlateResult(**replace(result, colonies=Colonies.empty()).to_dict())
        return JudgeResponse(result=summary, colonies=pack(result.colonies))

    def Calculate(
        self, request: postproc_pb2.Series, context: grpc.ServicerContext
    ) -> postproc_pb2.Calculation:
        return postproc_pb2.Calculation(**pack(self._postproc.calculate(unpack(Series, request))))


def service(postproc: Postproc) -> Service:
    register = partial(add_PostprocServiceServicer_to_server, Servicer(postproc))
    return Service(("platecount.v1.PostprocService",), register, postproc.check)
