"""The record services in this process, on photos whose measurements are made up."""

import json
import math
from dataclasses import replace
from itertools import count

import numpy as np
from google.protobuf import json_format, message_factory

from platecount_common.errors import PlatecountError
from platecount_common.roles import Role
from platecount_gateway.lims.maintenance import rechecks
from platecount_gateway.lims.records.callers import CALLER, Caller
from platecount_gateway.lims.records.documents import public_json, sha256
from platecount_gateway.transport.servicers.plates import Plates
from platecount_gateway.transport.servicers.reports import Reports
from platecount_gateway.transport.servicers.samples import Samples
from platecount_gateway.workers.queue import QueueWorker
from tests.client import Client, RefusedError
from tests.postproc.plates import BLANK, grid, measured
from tests.support import encoded

HALF = np.where(np.arange(64) < 32, 255, BLANK).astype(np.uint8)
SPREADING = {"confluent": HALF, "growth": HALF}
LEFT_HALF = {"kind": "exclude", "polygon": [0, 0, 500, 0, 500, 1000, 0, 1000]}
_serial = count(10_000)
"""Past those of the photos in the stored records of older formats."""


class MadeUpPipeline:
    """The real postproc, behind measurements that are looked up by the photo's hash."""

    def __init__(self, pipeline):
        self.postproc, self.bundle, self.known = pipeline.postproc, pipeline.bundle, {}

    def measure(self, photo, search):
        return self.known["wider" if search.dish else photo.key.rpartition("/")[2]]

    def check(self):
        pass


class Laboratory(Client):
    """A person who may do everything. Photos are counted when they are waited for."""

    def __init__(self, deps, name="tester", role=Role.ADMIN):
        self.deps = replace(deps, pipeline=MadeUpPipeline(deps.pipeline))
        self.caller = Caller(name, role, "Test Account", "session", math.inf)
        self.transport, self.worker = "http", QueueWorker(self.deps, 60)

    def _http(self, method, path, body):
        handlers = {"PlateService": Plates, "SampleService": Samples, "ReportService": Reports}
        handler = getattr(handlers[method.containing_service.name](self.deps), method.name)
        request = json_format.Parse(body, message_factory.GetMessageClass(method.input_type)())
        before = CALLER.set(self.caller)
        try:
            return json.loads(public_json(handler(request, None)))
        except PlatecountError as error:
            raise RefusedError(error.status.lower(), error, error.reason) from None
        finally:
            CALLER.reset(before)

    def photo(self, colonies, barcodes=(), **overview):
        """A new file that measures as this many colonies, or as these spots."""
        spots = grid(colonies, radius=6) if isinstance(colonies, int) else colonies
        plate = measured(spots, **overview)
        content = encoded(np.zeros((16, 16, 3), np.uint8), "JPEG", comment=str(next(_serial)))
        detection = replace(plate.detection, barcodes=barcodes)
        self.deps.pipeline.known[sha256(content)] = replace(plate, detection=detection)
        return content

    def by_photo(self, sample_id, content, dilution="1"):
        place = {"sample_id": sample_id, "dilution": dilution}
        return self.counted(self.SubmitPlate(place=place, reading={"content": content}))

    def send(self, file_name, content):
        return self.counted(self.SubmitPlate(file_name=file_name, reading={"content": content}))

    def work(self):
        while self.worker.run_once() or rechecks.run_once(self.deps):
            pass

    def counted(self, plate):
        self.work()
        return self.GetPlate(plate_id=plate["id"])

    def result(self, sample_id, index=0):
        result = self.test_of(sample_id)["results"][index]
        return result.get("comparator"), result.get("value"), result["verdict"]

    def approve(self, sample_id):
        self.sign(sample_id, "reviewed")
        return self.sign(sample_id, "approved")
