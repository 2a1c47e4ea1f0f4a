"""A test's verdict: by its limits or, for a blank or a positive control, by what it must show."""

from platecount.v1.records_pb2 import Sample, Test

SAMPLE, POSITIVE = "sample", "positive_control"
VERDICTS = ("", "pass", "alert", "inconclusive", "fail")
"""From best to worst."""


def verdict_of(sample: Sample, test: Test) -> str:
    if sample.kind != SAMPLE and control_failure(sample, test):
        return "fail"
    return max((result.verdict for result in test.results), key=VERDICTS.index, default="")


def is_final(test: Test) -> bool:
    return bool(test.results) and not test.open_points


def control_failure(control: Sample, test: Test) -> str:
    """Growth on a blank counts from when it is first seen, though other plates are to come."""
    if not test.results:
        return ""
    total = test.results[0]
    verdicts = {result.verdict for result in test.results}
    beyond_limits = not total.HasField("comparator") or verdicts & {"fail", "inconclusive"}
    if control.kind == POSITIVE:
        failed = is_final(test) and (beyond_limits or not total.present)
    elif total.present:
        failed = beyond_limits or not _allows_growth(test)
    else:
        failed = is_final(test) and beyond_limits
    return f"failed: {total.text}" if failed else ""


def _allows_growth(blank: Test) -> bool:
    """Up to its maximum or, without one, to its alert limit. With neither, none is allowed."""
    limits = [limit for limit in blank.limits if not limit.class_name]
    if blank.grade or any(limit.HasField("maximum") for limit in limits):
        return blank.results[0].verdict in ("pass", "alert")
    return blank.results[0].verdict == "pass" and any(limit.HasField("alert") for limit in limits)
