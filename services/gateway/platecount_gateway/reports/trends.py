"""Results, and people's corrections, over time."""

from sqlalchemy import case, func, select

from platecount.v1.samples_pb2 import Corrections, GetTrendRequest, SampleFilter, Trend
from platecount_common.rpc.packing import pack
from platecount_gateway.database.schema import plates, samples
from platecount_gateway.lims.records import searches
from platecount_gateway.lims.records.record_types import FIRST_MONDAY, SAMPLES, WEEK
from platecount_gateway.lims.records.unit_of_work import LARGEST_PAGE, UnitOfWork
from platecount_gateway.reports import limits


def trend(uow: UnitOfWork, request: GetTrendRequest) -> Trend:
    column = samples.c.sampling_point
    points = uow.connection.scalars(
        select(column).where(column != "").distinct().order_by(column)
    ).all()
    answer = Trend(
        sampling_points=points, sampling_point=request.sampling_point or next(iter(points), "")
    )
    wanted = SampleFilter(sampling_point=answer.sampling_point)
    for name in ("from_time", "before_time"):
        if request.HasField(name):
            getattr(wanted, name).CopyFrom(getattr(request, name))
    query = select(samples).where(*searches.sample_conditions(wanted), column != "")
    latest = query.order_by(samples.c.time.desc()).limit(LARGEST_PAGE + 1)
    rows = uow.connection.execute(latest).all()
    answer.truncated = len(rows) > LARGEST_PAGE
    for row in reversed(rows[:LARGEST_PAGE]):
        sample = SAMPLES.from_row(row)
        for test in (test for test in sample.tests if test.results):
            answer.points.add(
                sample_id=sample.id,
                test_code=test.code,
                time={"seconds": int(row.time)},
                state=test.state,
                result=test.results[0],
                classes=test.results[1:],
                verdict=test.verdict,
                limit=pack(limits.stated(uow, sample, test).get("")),
                applied_limits=map(pack, limits.applied(uow, sample, test).values()),
            )
    return answer


def corrections(uow: UnitOfWork) -> Corrections:
    groups = (plates.c.week, plates.c.model_version)
    changed = case((plates.c.correction > 0, plates.c.correction))
    query = select(*groups, func.count(), func.count(changed), func.avg(changed)).where(
        plates.c.correction.is_not(None)
    )
    answer = Corrections()
    for week, version, checked, corrected, mean in uow.connection.execute(
        query.group_by(*groups).order_by(*groups)
    ):
        start = {"seconds": FIRST_MONDAY + week * WEEK}
        answer.weeks.add(
            start=start,
            model_version=version,
            plates=checked,
            corrected=corrected,
            mean_change=mean or 0,
        )
    return answer
