"""The count scatter and the Bland-Altman plot, as SVG."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from reportlab.graphics import renderSVG
from reportlab.graphics.charts.lineplots import LinePlot
from reportlab.graphics.shapes import Drawing, Group, String
from reportlab.graphics.widgets.markers import makeMarker
from reportlab.lib.colors import HexColor

from platecount.training.reports.statistics import Agreement
from platecount_common.arrays import Array

WIDTH, HEIGHT, LEFT, BOTTOM = 470, 380, 62, 46
INK, GRID, FONT = HexColor("#1c2530"), HexColor("#e3e7eb"), "Helvetica"
MAIN, BESIDE = "#0072b2", "#d55e00"
MOST_POINTS = 5000
"""Of one series. More add nothing to a picture but its weight."""


@dataclass(frozen=True)
class _Axis:
    title: str
    ticks: Sequence[float]
    place: Callable[[Any], Any]
    text: Callable[[float], str]


def scatter(main: Agreement, beside: Agreement | None, reference: str) -> str:
    series = _series(main, beside)
    most = max(float(np.max([one.counts, one.references], initial=1)) for one in series)
    x, y = _count_axis(reference, most), _count_axis("Count", most)
    points = [(one.references, one.counts) for one in series]
    return _plot(x, y, points, [([0, x.ticks[-1]], [0, y.ticks[-1]], None)])


def bland_altman(main: Agreement, beside: Agreement | None) -> str:
    series = _series(main, beside)
    bias = main.bias.value
    limits = main.limits or ()
    x = _count_axis("Mean of the two counts", max(one.means.max(initial=1) for one in series))
    largest = np.abs(np.concatenate([*(one.differences for one in series), limits])).max(initial=0)
    step = next(step for step in (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2) if 4 * step >= largest)
    steps = max(int(largest // step) + 1, 2)
    ticks = [step * number for number in range(-steps, steps + 1)]
    y = _Axis("Difference, as a share of the mean", ticks, np.asarray, lambda v: f"{100 * v:g}%")
    across = [0, x.ticks[-1]]
    lines: list[_Line] = [(across, [0, 0], None)]
    lines += [] if bias is None else [(across, [bias, bias], ())]
    lines += [(across, [limit, limit], (5, 4)) for limit in limits]
    return _plot(x, y, [(one.means, one.differences) for one in series], lines)


def _series(main: Agreement, beside: Agreement | None) -> list[Agreement]:
    return [main, beside] if beside else [main]


def _count_axis(title: str, most: float) -> _Axis:
    """By square roots, which have a place for zero and keep small counts apart."""
    rounds = [digit * 10**power for power in range(9) for digit in (1, 2, 3, 5)]
    ticks = [next(value for value in rounds if value >= max(most, 5))]
    gap = ticks[0] ** 0.5 / 9
    for value in reversed(rounds):
        if gap <= value**0.5 <= ticks[0] ** 0.5 - gap:
            ticks.insert(0, value)
    return _Axis(title, [0, *ticks], np.sqrt, lambda value: f"{value**2:,.0f}")


_Line = tuple[Sequence[float], Sequence[float], tuple[int, ...] | None]
"""Its ends, and its dashes: none for a solid line of the main series, None for a guide."""


def _plot(x: _Axis, y: _Axis, points: list[tuple[Array, Array]], lines: list[_Line]) -> str:
    plot: Any = LinePlot()
    plot.x, plot.y = LEFT, BOTTOM
    plot.width, plot.height = WIDTH - LEFT - 20, HEIGHT - BOTTOM - 12
    for axis, drawn in ((x, plot.xValueAxis), (y, plot.yValueAxis)):
        drawn.valueSteps = axis.place(axis.ticks).tolist()
        drawn.valueMin, drawn.valueMax = drawn.valueSteps[0], drawn.valueSteps[-1]
        drawn.labelTextFormat, drawn.labels.fontName, drawn.labels.fontSize = axis.text, FONT, 12
        drawn.visibleGrid, drawn.gridStrokeColor, drawn.strokeColor = True, GRID, INK
    plot.xValueAxis.joinAxisMode = "bottom"
    plot.data = []

    def add(across: Any, up: Any) -> Any:
        pairs = np.column_stack([x.place(across), y.place(up)])
        plot.data.append(pairs[:: len(pairs) // MOST_POINTS + 1].tolist())
        return plot.lines[len(plot.data) - 1]

    for across, up, dashes in lines:
        style = add(across, up)
        style.strokeColor = INK if dashes is None else HexColor(MAIN)
        style.strokeWidth = 0.6 if dashes is None else 1.2
        style.strokeDashArray = dashes or None
    marks = [
        makeMarker("FilledCircle", size=6, fillColor=HexColor(MAIN), strokeColor=None),  # type: ignore[no-untyped-call]
        makeMarker("Circle", size=8.5, strokeColor=HexColor(BESIDE), strokeWidth=1),  # type: ignore[no-untyped-call]
    ]
    for pair, mark in reversed(list(zip(points, marks, strict=False))):
        if len(pair[0]):
            style = add(*pair)
            style.symbol, style.strokeColor = mark, None
    drawing = Drawing(WIDTH, HEIGHT)
    drawing.add(plot)
    lettering: dict[str, Any] = {"fontName": FONT, "fontSize": 13, "textAnchor": "middle"}
    drawing.add(String(LEFT + plot.width / 2, 8, x.title, **lettering))
    upright = (0, 1, -1, 0, 13, BOTTOM + plot.height / 2)
    drawing.add(Group(String(0, 0, y.title, **lettering), transform=upright))
    return str(renderSVG.drawToString(drawing))
