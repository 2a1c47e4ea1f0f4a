"""The part of a plate that a caller chose to count."""

import numpy as np

from platecount.core.arrays import Array
from platecount.core.dish import NONE, Dish
from platecount.core.errors import BadInputError
from platecount.core.options import CountOptions

SAMPLES = 400


def in_region(points: Array, dish: Dish, options: CountOptions) -> Array:
    inside = np.ones(len(points), bool)
    if options.sector:
        x, y = (points - [dish.x, dish.y]).T
        start, stop = options.sector
        inside &= (np.degrees(np.arctan2(x, -y)) - start) % 360 < ((stop - start) % 360 or 360)
    if options.region:
        inside &= _in_polygon(points, np.reshape(options.region, (-1, 2)))
    return inside


def region_share(dish: Dish, agar_reach: float, options: CountOptions) -> float:
    if not (options.sector or options.region):
        return 1.0
    share = float(in_region(agar_points(dish, agar_reach, SAMPLES), dish, options).mean())
    if share == 0:
        raise BadInputError("the chosen region does not touch the dish")
    return share


def agar_points(dish: Dish, agar_reach: float, across: int) -> Array:
    """An even grid of points over the agar, in the photo's pixels."""
    steps = (np.arange(across) + 0.5) / across * 2 - 1
    points = dish.from_unit(np.stack(np.meshgrid(steps, steps + 1e-6), axis=-1).reshape(-1, 2))
    return points if dish.shape == NONE else points[dish.reach(points) <= agar_reach]


def _in_polygon(points: Array, corners: Array) -> Array:
    x, y = points.T
    inside = np.zeros(len(points), bool)
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, -1, axis=0), strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return inside
