"""Results, and people's corrections, over time."""

from sqlalchemy import case, func, select

from platecount.v1.samples_pb2 import Corrections, Trend
from platecount_common.rpc.packing import pack
from platecount_gateway.database.schema import plates, samples
from platecount_gateway.lims import results
from platecount_gateway.lims.records.record_types import FIRST_MONDAY, SAMPLES, WEEK
from platecount_gateway.lims.records.unit_of_work import LARGEST_PAGE, UnitOfWork


def trend(uow: UnitOfWork, point: str) -> Trend:
    column = samples.c.sampling_point
    points = uow.connection.scalars(
        select(column).where(column != "").distinct().order_by(column)
    ).all()
    answer = Trend(sampling_points=points, sampling_point=point or next(iter(points), ""))
    query = select(samples).where(column == answer.sampling_point, column != "")
    rows = uow.connection.execute(query.order_by(samples.c.time.desc()).limit(LARGEST_PAGE)).all()
    for row in reversed(rows):
        sample = SAMPLES.from_row(row)
        for test in (test for test in sample.tests if test.results):
            limits = results.series_of(uow, sample, test, []).limits
            answer.points.add(
                sample_id=sample.id,
                test_code=test.code,
                time={"seconds": int(row.time)},
                state=test.state,
                result=test.results[0],
                classes=test.results[1:],
                verdict=test.verdict,
                limit=next((pack(limit) for limit in limits if not limit.class_name), None),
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
