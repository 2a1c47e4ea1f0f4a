"""SampleService."""

from sqlalchemy import func, select

from platecount.v1 import samples_pb2 as api
from platecount.v1.records_pb2 import Method, Sample
from platecount.v1.samples_pb2_grpc import SampleServiceServicer
from platecount_common.cfu.methods import parse_method
from platecount_common.roles import Role
from platecount_gateway.access.callers import caller
from platecount_gateway.database.schema import audit_events
from platecount_gateway.intake import importing, matching
from platecount_gateway.outputs import changes, exports, trends
from platecount_gateway.records import (
    audit,
    checks,
    controls,
    methods,
    models,
    results,
    samples,
    searches,
    signing,
)
from platecount_gateway.records.kinds import METHODS, RELEASES, SAMPLES
from platecount_gateway.records.ledger import Ledger, cursor, page_size
from platecount_gateway.rpc.handlers import Handlers

MOST_SIGNED_AT_ONCE = 500


class Samples(Handlers, SampleServiceServicer):
    def CreateSample(self, request: api.CreateSampleRequest, context: object) -> Sample:
        with self.writing() as ledger:
            sample = samples.create(self.lab, ledger, request.sample)
            return self._with_waiting_plates(ledger, sample)

    def GetSample(self, request: api.GetSampleRequest, context: object) -> Sample:
        with self.reading() as ledger:
            return ledger.get(SAMPLES, request.sample_id)

    def ListSamples(
        self, request: api.ListSamplesRequest, context: object
    ) -> api.ListSamplesResponse:
        with self.reading() as ledger:
            found, token = ledger.page(
                SAMPLES,
                searches.sample_conditions(request.filter),
                request.page_size,
                request.page_token,
            )
        return api.ListSamplesResponse(samples=found, next_page_token=token)

    def UpdateSample(self, request: api.UpdateSampleRequest, context: object) -> Sample:
        with self.writing() as ledger:
            old = ledger.get(SAMPLES, request.sample.id, request.sample.etag)
            sample = samples.update(self.lab, ledger, old, request.sample, request.reason)
            return self._with_waiting_plates(ledger, sample)

    def _with_waiting_plates(self, ledger: Ledger, sample: Sample) -> Sample:
        if any(test.planned for test in sample.tests):
            matching.match_waiting(self.lab, ledger)
        return ledger.get(SAMPLES, sample.id)

    def ImportWorklist(
        self, request: api.ImportWorklistRequest, context: object
    ) -> api.ImportWorklistResponse:
        return importing.import_worklist(self.lab, caller().actor, request)

    def SignTests(self, request: api.SignTestsRequest, context: object) -> api.SignTestsResponse:
        signing.check_signer(caller(), request.meaning)
        checks.at_most("tests signed at once", len(request.tests), MOST_SIGNED_AT_ONCE)
        with self.writing() as ledger:
            seen = [ledger.get(SAMPLES, test.sample_id, test.etag).id for test in request.tests]
            for test in request.tests:
                signing.sign(
                    self.lab,
                    ledger,
                    ledger.get(SAMPLES, test.sample_id),
                    test.test_code,
                    request.meaning,
                    caller(),
                )
            return api.SignTestsResponse(
                samples=[ledger.get(SAMPLES, sample_id) for sample_id in dict.fromkeys(seen)]
            )

    def ReopenTest(self, request: api.ReopenTestRequest, context: object) -> Sample:
        with self.writing() as ledger:
            sample = ledger.get(SAMPLES, request.sample_id, request.etag)
            signing.reopen(self.lab, ledger, sample, request.test_code, request.reason, caller())
            return sample

    def LiftHolds(self, request: api.LiftHoldsRequest, context: object) -> Sample:
        with self.writing() as ledger:
            control = ledger.get(SAMPLES, request.sample_id, request.etag)
            results.refresh(self.lab, ledger, control, controls.LIFTED, request.reason)
            return control

    def ListReleases(
        self, request: api.ListReleasesRequest, context: object
    ) -> api.ListReleasesResponse:
        with self.reading() as ledger:
            sample = ledger.get(SAMPLES, request.sample_id)
            return api.ListReleasesResponse(
                releases=ledger.all(RELEASES, RELEASES.table.c.sample_id == sample.id)
            )

    def ExportResults(self, request: api.ExportResultsRequest, context: object) -> api.File:
        table = SAMPLES.table
        conditions = searches.sample_conditions(request.filter)
        with self.reading() as ledger:
            if request.sample_id:
                conditions.append(table.c.id == ledger.get(SAMPLES, request.sample_id).id)
            number = ledger.connection.scalar(
                select(func.count()).select_from(table).where(*conditions)
            )
            checks.at_most("samples in one export", number or 0, exports.MOST_SAMPLES)
            query = select(table).where(*conditions).order_by(table.c.position)
            rows = ledger.connection.execute(query, execution_options=audit.STREAMED)
            return exports.export(ledger, map(SAMPLES.from_row, rows), request.format)

    def GetReport(self, request: api.GetReportRequest, context: object) -> api.File:
        from platecount_gateway.outputs.report import report

        with self.reading() as ledger:
            return report(self.lab, ledger, ledger.get(SAMPLES, request.sample_id))

    def ListChanges(
        self, request: api.ListChangesRequest, context: object
    ) -> api.ListChangesResponse:
        with self.reading() as ledger:
            return changes.changes_after(
                ledger, cursor(request.cursor), page_size(request.page_size)
            )

    def ListAuditEvents(
        self, request: api.ListAuditEventsRequest, context: object
    ) -> api.ListAuditEventsResponse:
        size = page_size(request.page_size)
        with self.reading() as ledger:
            conditions = [audit.of_sample(ledger, request.sample_id)] if request.sample_id else []
            if request.plate_id:
                conditions.append(audit_events.c.resource == f"plates/{request.plate_id}")
            if not conditions:
                caller().require(Role.REVIEWER, "reading the whole audit trail")
            events = audit.events(
                ledger, *conditions, after=cursor(request.page_token), limit=size + 1
            )
        token = str(events[size - 1].sequence) if len(events) > size else ""
        return api.ListAuditEventsResponse(events=events[:size], next_page_token=token)

    def GetTrend(self, request: api.GetTrendRequest, context: object) -> api.Trend:
        with self.reading() as ledger:
            return trends.trend(ledger, request.sampling_point)

    def GetCorrections(
        self, request: api.GetCorrectionsRequest, context: object
    ) -> api.Corrections:
        with self.reading() as ledger:
            return trends.corrections(ledger)

    def ListMethods(
        self, request: api.ListMethodsRequest, context: object
    ) -> api.ListMethodsResponse:
        with self.reading() as ledger:
            return api.ListMethodsResponse(methods=methods.newest(ledger).values())

    def GetMethod(self, request: api.GetMethodRequest, context: object) -> Method:
        with self.reading() as ledger:
            return ledger.get(METHODS, f"{request.name}/{request.version}")

    def PutMethod(self, request: api.PutMethodRequest, context: object) -> Method:
        if version := parse_method(request.toml).model:
            models.proven(self.lab, version)
        with self.writing() as ledger:
            if version:
                models.usable(ledger, version)
            return methods.put(ledger, request.toml, request.reason)
