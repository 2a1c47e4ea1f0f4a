"""Labels the detector's own candidates on rendered scenes, for the classifier to learn from."""

from dataclasses import dataclass

import numpy as np

from platecount.training.synthetic.plate import MAPS, REAL, Scene
from platecount_common.arrays import Array
from platecount_common.models.bundle import SearchSettings
from platecount_common.models.inference import Runtime
from platecount_common.plate import boxes
from platecount_common.plate.columns import Columns
from platecount_common.plate.measurements import KINDS, RAYS
from platecount_detector.decoders import network, split_regions
from platecount_detector.patches import cut_patches
from platecount_detector.scaling import Frame
from platecount_detector.tiling import suppress

SOME_ARTEFACT = -1
"""Not a colony, but the renderer did not record what it is."""
EASY_PER_SCENE, HARD_PER_SCENE = 10, 24


@dataclass(frozen=True, eq=False)
class Examples(Columns):
    pixels: Array
    kind: Array
    rays: Array
    """Shares of the patch's side; zeros where there is no outline."""
    weight: Array


def mine(scene: Scene, runtime: Runtime, settings: SearchSettings) -> Examples:
    eager = settings.model_copy(
        update={"candidate_score": settings.candidate_score / 2, "size_step": 32}
    )
    seen, _ = split_regions(network("detector", runtime, eager)(scene.photo[None])[0], eager)
    seen = suppress(seen, settings.duplicate_iou, settings.duplicate_distance)
    planted = scene.artefact_boxes[:3]
    box = np.vstack([seen.box, planted])
    score = np.append(seen.score, np.zeros(len(planted)))
    # At the border a colony may have no label, only because its centre is out of view.
    centres = boxes.centres(box)
    margin = 0.3 * boxes.widths(box)[:, None] + 2
    inside = ((centres > margin) & (centres < np.array(scene.photo.shape[1::-1]) - margin)).all(
        axis=1
    )
    colony = boxes.match(box, scene.boxes, 0.35)
    kind = np.where(colony >= 0, 0, _artefact_kinds(box, scene))
    columns, rows = centres.astype(int).clip(0, len(scene.photo) - 1).T
    unlabelled = scene.maps[[MAPS.index("undecided"), MAPS.index("confluent")]][:, rows, columns]
    inside &= (colony >= 0) | (unlabelled.max(axis=0) < 128)
    # A second box on a colony looks just like the first: its patch cannot tell them apart.
    twin, _, iou = boxes.overlaps(box, scene.boxes)
    inside[twin[(iou > 0.5) & (colony[twin] < 0)]] = False
    easy = inside & (kind == 0) & (score > 0.7)
    rows = np.concatenate([_spread(easy, EASY_PER_SCENE), _spread(inside & ~easy, HARD_PER_SCENE)])
    patches = cut_patches(Frame(scene.photo, np.zeros(2), np.ones(2)), box[rows])
    rays = np.zeros((len(rows), RAYS), np.float32)
    drawn = np.append(scene.species != REAL, False)
    for row in np.flatnonzero(drawn[colony[rows]]):
        rays[row] = _rays(scene.outlines[colony[rows[row]]] - centres[rows[row]])
    weight = np.where(kind[rows] == KINDS.index("fragment"), 0.5, 1.0)
    return Examples(patches.pixels, kind[rows], rays / boxes.widths(patches.box)[:, None], weight)


def _spread(mask: Array, most: int) -> Array:
    rows = np.flatnonzero(mask)
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)])


def _artefact_kinds(box: Array, scene: Scene) -> Array:
    kinds = np.full(len(box), SOME_ARTEFACT)
    found, _, iou = boxes.overlaps(box, scene.boxes)
    kinds[found[iou > 0.2]] = KINDS.index("fragment")
    found, artefact, iou = boxes.overlaps(box, scene.artefact_boxes)
    recorded = np.array([KINDS.index(kind) for kind in scene.artefact_kinds], int)
    kinds[found[iou > 0.2]] = recorded[artefact[iou > 0.2]]
    return kinds


def _rays(outline: Array) -> Array:
    x, y = outline.T
    wanted = np.arange(RAYS) * (2 * np.pi / RAYS)
    lengths: Array = np.interp(wanted, np.arctan2(y, x), np.hypot(x, y), period=2 * np.pi)
    return lengths.clip(0.5)
