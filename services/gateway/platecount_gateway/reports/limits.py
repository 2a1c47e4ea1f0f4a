"""A test's limits as its method applies them, in numbers and in words."""

from dataclasses import replace

from platecount.v1.records_pb2 import Sample, Test
from platecount_common.cfu.series import Limit
from platecount_gateway.lims import methods, results
from platecount_gateway.lims.records.unit_of_work import UnitOfWork


def stated(uow: UnitOfWork, sample: Sample, test: Test) -> dict[str, Limit]:
    """By class, with a grade's number filled in."""
    return {limit.class_name: limit for limit in results.series_of(uow, sample, test, []).limits}


def applied(uow: UnitOfWork, sample: Sample, test: Test) -> dict[str, Limit]:
    """With the method's allowance in each maximum."""
    rules = methods.rules_of(uow, test)
    return {
        name: replace(limit, maximum=limit.maximum and rules.allowed_maximum(limit.maximum))
        for name, limit in stated(uow, sample, test).items()
    }


def in_words(uow: UnitOfWork, sample: Sample, test: Test) -> dict[str, str]:
    allowed, words = applied(uow, sample, test), {}
    for name, limit in stated(uow, sample, test).items():
        bounds = {"at least": limit.minimum, "alert above": limit.alert, "at most": limit.maximum}
        words[name] = ", ".join(f"{w} {v:,.10g}" for w, v in bounds.items() if v is not None)
        if test.grade and not name:
            words[name] += f" (grade {test.grade})"
        if allowed[name] != limit:
            words[name] += f", which {test.method} reads as {allowed[name].maximum:,.10g}"
    return words
