"""ModelService."""

from platecount.v1 import models_pb2 as api
from platecount.v1.models_pb2_grpc import ModelServiceServicer
from platecount_common.models.archive import from_files
from platecount_gateway.lims import models
from platecount_gateway.lims.records.callers import caller
from platecount_gateway.lims.records.record_types import MODELS
from platecount_gateway.transport.servicers.base import BaseServicer


class Models(BaseServicer, ModelServiceServicer):
    def RegisterModel(self, request: api.RegisterModelRequest, context: object) -> api.Model:
        return self.once_outside(
            request,
            api.Model,
            lambda: models.register(
                self.deps, caller().actor, from_files(request.files), request.label
            ),
        )

    def ListModels(self, request: api.ListModelsRequest, context: object) -> api.ListModelsResponse:
        with self.begin_read() as uow:
            return api.ListModelsResponse(models=uow.all(MODELS))

    def PromoteModel(self, request: api.PromoteModelRequest, context: object) -> api.Model:
        return self.once_outside(
            request,
            api.Model,
            lambda: models.promote(self.deps, caller().actor, request.version, request.reason),
        )

    def RollBackModel(self, request: api.RollBackModelRequest, context: object) -> api.Model:
        return self.once_outside(
            request,
            api.Model,
            lambda: models.roll_back(
                self.deps, caller().actor, request.from_version, request.reason
            ),
        )

    def RetireModel(self, request: api.RetireModelRequest, context: object) -> api.Model:
        return self.once(
            request,
            api.Model,
            lambda uow: models.retire(self.deps, uow, request.version, request.reason),
        )
