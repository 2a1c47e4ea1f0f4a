"""ModelService."""

from platecount.v1 import models_pb2 as api
from platecount.v1.models_pb2_grpc import ModelServiceServicer
from platecount_common.models.archive import from_files
from platecount_gateway.access.callers import caller
from platecount_gateway.records import models
from platecount_gateway.records.kinds import MODELS
from platecount_gateway.rpc.handlers import Handlers


class Models(Handlers, ModelServiceServicer):
    def RegisterModel(self, request: api.RegisterModelRequest, context: object) -> api.Model:
        return models.register(self.lab, caller().actor, from_files(request.files), request.label)

    def ListModels(self, request: api.ListModelsRequest, context: object) -> api.ListModelsResponse:
        with self.reading() as ledger:
            return api.ListModelsResponse(models=ledger.all(MODELS))

    def PromoteModel(self, request: api.PromoteModelRequest, context: object) -> api.Model:
        return models.promote(self.lab, caller().actor, request.version, request.reason)

    def RollBackModel(self, request: api.RollBackModelRequest, context: object) -> api.Model:
        return models.roll_back(self.lab, caller().actor, request.from_version, request.reason)

    def RetireModel(self, request: api.RetireModelRequest, context: object) -> api.Model:
        with self.writing() as ledger:
            return models.retire(self.lab, ledger, request.version, request.reason)
