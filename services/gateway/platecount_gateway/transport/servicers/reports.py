"""ReportService."""

from platecount.v1 import reports_pb2 as api
from platecount.v1.reports_pb2_grpc import ReportServiceServicer
from platecount.v1.samples_pb2 import File
from platecount_gateway.lims.records.record_types import TEST_REPORTS
from platecount_gateway.lims.records.unit_of_work import cursor, page_size
from platecount_gateway.reports import history, issuing
from platecount_gateway.transport.servicers.base import BaseServicer


class Reports(BaseServicer, ReportServiceServicer):
    def GetLaboratory(self, request: api.GetLaboratoryRequest, context: object) -> api.Laboratory:
        with self.begin_read() as uow:
            return issuing.laboratory(uow)

    def UpdateLaboratory(
        self, request: api.UpdateLaboratoryRequest, context: object
    ) -> api.Laboratory:
        return self.once(
            request, api.Laboratory, lambda uow: issuing.update_laboratory(uow, request.laboratory)
        )

    def IssueTestReport(
        self, request: api.IssueTestReportRequest, context: object
    ) -> api.TestReport:
        return self.once(
            request, api.TestReport, lambda uow: issuing.issue(self.deps, uow, request)
        )

    def ListTestReports(
        self, request: api.ListTestReportsRequest, context: object
    ) -> api.ListTestReportsResponse:
        with self.begin_read() as uow:
            return api.ListTestReportsResponse(reports=issuing.of_sample(uow, request.sample_id))

    def GetTestReport(self, request: api.GetTestReportRequest, context: object) -> File:
        from platecount_gateway.reports.customer_pdf import customer_pdf

        with self.begin_read() as uow:
            return customer_pdf(uow, uow.get(TEST_REPORTS, request.number))

    def ListHistory(
        self, request: api.ListHistoryRequest, context: object
    ) -> api.ListHistoryResponse:
        size, before = page_size(request.page_size), cursor(request.page_token)
        with self.begin_read() as uow:
            entries, last = history.page(uow, history.conditions(uow, request.filter), size, before)
        return api.ListHistoryResponse(entries=entries, next_page_token=str(last or ""))

    def ExportHistory(self, request: api.ExportHistoryRequest, context: object) -> File:
        with self.begin_read() as uow:
            return history.export(uow, history.conditions(uow, request.filter), request.format)
