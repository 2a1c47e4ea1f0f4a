"""One picture of a copy-paste run: good cut-outs, rejected ones, and pasted plates."""

from collections import Counter
from collections.abc import Sequence

import cv2
import numpy as np

from platecount.training.datasets.scaled_plates import ScaledPlate
from platecount.training.synthetic.pasting.cut_outs import CutOut
from platecount_common.arrays import Array
from platecount_common.imaging import overlay

WIDTH, THUMBNAIL, PLATE = 1920, 80, 640
GOOD, BAD, WHITE = (0, 230, 160), (255, 150, 0), (255, 255, 255)


def contact_sheet(cut_outs: Sequence[CutOut], plates: Sequence[ScaledPlate]) -> Array:
    good = [cut for cut in cut_outs if not cut.fault]
    bad = [cut for cut in cut_outs if cut.fault]
    faults = Counter(cut.fault for cut in bad).most_common()
    across = WIDTH // THUMBNAIL
    parts = (
        ([_thumbnail(cut, GOOD) for cut in good[: 3 * across]], f"{len(good)} cut-outs kept"),
        (
            [_thumbnail(cut, BAD) for cut in bad[:across]],
            f"{len(bad)} rejected" + "".join(f"; {number} {fault}" for fault, number in faults),
        ),
        ([_fitted(plate.pixels) for plate in plates], "Pasted plates"),
    )
    return np.vstack([overlay.captioned(_grid(cells), [(text, WHITE)]) for cells, text in parts])


def _thumbnail(cut: CutOut, shade: tuple[int, int, int]) -> Array:
    picture = cv2.resize(cut.cluster.pixels, (THUMBNAIL, THUMBNAIL))
    mask = cv2.resize(cut.mask.astype(np.float32), (THUMBNAIL, THUMBNAIL)) > 0.5
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    return cv2.drawContours(picture, contours, -1, shade)


def _fitted(pixels: Array) -> Array:
    return cv2.resize(pixels, (PLATE, PLATE), interpolation=cv2.INTER_AREA)


def _grid(cells: list[Array]) -> Array:
    if not cells:
        return np.zeros((0, WIDTH, 3), np.uint8)
    across = WIDTH // len(cells[0])
    cells = cells + [np.zeros_like(cells[0])] * (-len(cells) % across)
    return np.vstack([np.hstack(cells[i : i + across]) for i in range(0, len(cells), across)])
