"""Pictures of what a model got wrong."""

from collections.abc import Sequence
from pathlib import Path

from platecount.core import overlay, photos
from platecount.core.arrays import Array
from platecount.training.evaluation import Compared

FOUND, MISSED, INVENTED = (0, 230, 160), (255, 150, 0), (230, 60, 230)


def draw_worst(plates: Sequence[Compared], folder: Path, number: int) -> None:
    """The plates with the largest share of missed and invented colonies, worst first."""
    folder.mkdir(parents=True, exist_ok=True)
    ranked = sorted(plates, key=lambda p: -(len(p.missed) + len(p.invented)) / max(len(p.truth), 1))
    for rank, plate in enumerate(ranked[:number], 1):
        picture, scale = overlay.picture_of(photos.read_file(plate.photo), overlay.SIDE)
        kinds = (
            ("found", plate.counted.box[plate.matches >= 0], FOUND),
            ("missed", plate.missed, MISSED),
            ("invented", plate.invented.box, INVENTED),
        )
        for _, boxes, shade in kinds:
            overlay.draw_polygons(
                picture, corners(boxes) * scale, shade, 1 if shade == FOUND else 2
            )
        picture = overlay.captioned(
            picture, [(f"{len(boxes)} {name}", shade) for name, boxes, shade in kinds]
        )
        (folder / f"{rank:02}-{plate.photo.stem}{photos.OVERLAY_SUFFIX}").write_bytes(
            overlay.to_jpeg(picture)
        )


def corners(boxes: Array) -> Array:
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)
