"""Writes figures as the docs show them."""

from collections.abc import Iterable, Sequence


def tally(outcomes: Iterable[bool]) -> str:
    outcomes = list(outcomes)
    return f"{sum(outcomes)} of {len(outcomes)}" if outcomes else "-"


def percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def markdown(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(cells)} |" for cells in (heading, *rows)]
    return "\n".join([lines[0], "|---" * len(heading) + "|", *lines[1:]]) + "\n"
