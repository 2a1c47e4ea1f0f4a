"""Finds the photos that show one plate: copies, however resized or turned, and its tiles."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from platecount_common.arrays import Array

# In standard deviations of a thumbnail's detail. Resized and re-encoded copies of real plates
# differed by up to 0.6 at a point and 0.13 overall. Other plates on a rig differed by 0.4 overall.
MOST_AT_A_POINT, MOST_OVERALL = 0.8, 0.22
EDGE_ALLOWANCE = 0.35
NEIGHBOURS, FREQUENCIES = 6, 24
DERIVED = re.compile(
    r"((_(jpe?g|png|tiff?|bmp|webp|heic))?\.rf\.[0-9a-z]{8,}"  # Roboflow's augmented copies
    r"|[ _-](tile|patch|crop|aug|augmented|flip|flipped|rot|rotated)([ _-]?[xy]?\d+){0,4}"
    r"|[ _-]+copy( ?\(?\d+\)?)?)$"
)


def plate_numbers(thumbnails: Mapping[Path, Array]) -> dict[Path, int]:
    """A number for each photo, which the photos of one plate share."""
    photos, pictures = list(thumbnails), list(thumbnails.values())
    parents = list(range(len(photos)))

    def root(index: int) -> int:
        while parents[index] != index:
            parents[index] = parents[parents[index]]
            index = parents[index]
        return index

    for first, second in _same_name_pairs(photos):
        parents[root(second)] = root(first)
    for first, second in _nearest_pairs(pictures):
        if root(first) != root(second) and _is_copy(pictures[first], pictures[second]):
            parents[root(second)] = root(first)
    return {photo: root(index) for index, photo in enumerate(photos)}


def _same_name_pairs(photos: Sequence[Path]) -> Iterator[tuple[int, int]]:
    """A bare name proves nothing, as `train/1.jpg` and `test/1.jpg` show. A derived one does."""
    families, derived = defaultdict(list), set()
    for index, photo in enumerate(photos):
        name = photo.stem.casefold()
        while (shorter := DERIVED.sub("", name)) and shorter != name:
            name = shorter
            derived.add(name)
        families[name].append(index)
    for name in sorted(derived):
        yield from ((families[name][0], index) for index in families[name][1:])


def _nearest_pairs(thumbnails: Sequence[Array]) -> Iterator[tuple[int, int]]:
    """Each thumbnail with its few nearest, so that not every pair has to be compared."""
    if len(thumbnails) < 2:
        return
    signatures = np.stack([_signature(thumbnail) for thumbnail in thumbnails])
    cv2.setRNGSeed(0)
    trees = cv2.flann.Index(signatures, {"algorithm": 1, "trees": 4})
    number = min(NEIGHBOURS, len(thumbnails))
    nearest, squares = trees.knnSearch(signatures, number, params={"checks": 256})
    # Signatures are never further apart than the thumbnails that they come from.
    farthest = MOST_OVERALL**2 * thumbnails[0].size
    for first, rank in zip(*np.nonzero(squares <= farthest), strict=True):
        yield int(first), int(nearest[first, rank])


def _detail(thumbnail: Array) -> Array:
    grey = thumbnail.astype(np.float32)
    detail = cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 3)
    return np.asarray(detail / max(float(detail.std()), 0.01))


def _signature(thumbnail: Array) -> Array:
    """The same when the photo is mirrored or turned by right angles."""
    strengths = np.abs(cv2.dct(_detail(thumbnail))[:FREQUENCIES, :FREQUENCIES])
    return np.asarray((strengths + strengths.T)[np.triu_indices(FREQUENCIES)] / 2)


def _is_copy(first: Array, second: Array) -> bool:
    one, other = _detail(first), _detail(second)
    for turned in (np.rot90(side, turns) for side in (other, other.T) for turns in range(4)):
        if (one - turned).std() < MOST_OVERALL:
            # Resizing shifts an edge that both have, such as the rim. A new colony is in only one.
            edges = cv2.dilate(np.minimum(np.abs(one), np.abs(turned)), np.ones((5, 5)))
            if (np.abs(one - turned) - EDGE_ALLOWANCE * edges).max() < MOST_AT_A_POINT:
                return True
    return False
