"""The detector's first step: each pixel against its surroundings, so that agar colour and
lighting drop out."""

import torch
from torch import Tensor
from torch.nn import functional

CELL = 16


def flatten_light(tiles: Tensor) -> Tensor:
    """`uint8` (N, H, W, 3) to floats (N, 3, H, W).

    Whatever is done at full size is done along whole rows of interleaved pixels. Pooling and
    resizing three channels in the usual way would take a third of the detector's time.
    """
    number, height, width, _ = tiles.shape
    bands = torch.sqrt(tiles.reshape(number, -1, CELL, width * 3).float() + 12)
    cells = bands.mean(dim=2).reshape(number, -1, width // CELL, CELL, 3).mean(dim=3)
    gain = 8 / functional.avg_pool2d(cells.permute(0, 3, 1, 2), 7, 1, 3, count_include_pad=False)
    gain = _stretch(gain.permute(0, 2, 3, 1).flatten(0, 1))
    gain = _stretch(gain.reshape(number, -1, width * 3))
    return (bands * gain - 8).reshape(number, height, width, 3).permute(0, 3, 1, 2)


def _stretch(values: Tensor) -> Tensor:
    """Linear interpolation of (N, cells, M) to (N, cells, `CELL`, M)."""
    offset = (torch.arange(CELL, device=values.device)[:, None] + 0.5) / CELL - 0.5
    before = torch.cat([values[:, :1], values[:, :-1]], dim=1) - values
    after = torch.cat([values[:, 1:], values[:, -1:]], dim=1) - values
    return (
        values[:, :, None]
        + before[:, :, None] * (-offset).clamp(min=0)
        + after[:, :, None] * offset.clamp(min=0)
    )
