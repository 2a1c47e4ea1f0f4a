"""Compares a reported result with its limits. A result equal to a limit passes."""

from fractions import Fraction

from platecount_common.cfu.methods import Method
from platecount_common.cfu.quantities import exact
from platecount_common.cfu.series import Limit


def verdict(
    comparator: str | None, value: Fraction, present: bool, limit: Limit | None, method: Method
) -> str:
    """One of "pass", "alert", "fail" or "inconclusive"; empty where there is no limit."""
    if limit is None or (limit.maximum, limit.alert, limit.minimum) == (None, None, None):
        return ""

    def exceeds(bound: Fraction) -> bool | None:
        """None where a "<" or ">" result could lie on either side."""
        if bound == 0 and (present or comparator):
            return present
        if comparator == "=":
            return value > bound
        if comparator == "<":
            return False if value <= bound else None
        return True if comparator == ">" and value >= bound else None

    def falls_short(bound: Fraction) -> bool | None:
        if comparator == "=":
            return value < bound
        beyond = exceeds(bound) if bound else True
        return None if beyond is None else not beyond

    failures = []
    if limit.maximum is not None:
        failures.append(exceeds(exact(method.allowed_maximum(limit.maximum))))
    if limit.minimum is not None:
        failures.append(falls_short(exact(limit.minimum)))
    if True in failures:
        return "fail"
    if None in failures or comparator is None:
        return "inconclusive"
    alert = limit.alert is not None and exceeds(exact(limit.alert))
    if alert is None and not failures:
        return "inconclusive"
    return "alert" if alert or (alert is None and present) else "pass"
