"""Turns the filters of list requests into SQL conditions."""

from sqlalchemy import ColumnElement, Table

from platecount.v1.plates_pb2 import ListPlatesRequest
from platecount.v1.samples_pb2 import SampleFilter
from platecount_common.errors import BadInputError
from platecount_common.reasons import Reason
from platecount_gateway.database.schema import plates, samples
from platecount_gateway.lims.records.record_types import PLATE_STATES, SAMPLE_STATES

Conditions = list[ColumnElement[bool]]


def sample_conditions(wanted: SampleFilter) -> Conditions:
    conditions = _common(samples, wanted, SAMPLE_STATES, ("sampling_point", "product", "batch"))
    if wanted.HasField("from_time"):
        conditions.append(samples.c.time >= wanted.from_time.seconds)
    if wanted.HasField("before_time"):
        conditions.append(samples.c.time < wanted.before_time.seconds)
    return conditions


def plate_conditions(wanted: ListPlatesRequest) -> Conditions:
    conditions = _common(plates, wanted, PLATE_STATES, ("sample_id",))
    for name in ("needs_review", "clean_negative"):
        if wanted.HasField(name):
            conditions.append(plates.c[name] == getattr(wanted, name))
    if wanted.unmatched:
        conditions.append(plates.c.unmatched == wanted.unmatched)
    return conditions


def _common(
    table: Table,
    wanted: SampleFilter | ListPlatesRequest,
    states: tuple[str, ...],
    equal: tuple[str, ...],
) -> Conditions:
    if wanted.state and wanted.state not in states:
        raise BadInputError(
            f"{wanted.state[:40]!r} is not a state: choose from {', '.join(states)}",
            Reason.FIELD_INVALID,
        )
    conditions = [
        table.c[name] == value for name in ("state", *equal) if (value := getattr(wanted, name))
    ]
    if search := wanted.search.strip().casefold():
        conditions.append(table.c.words.contains(search, autoescape=True))
    return conditions
