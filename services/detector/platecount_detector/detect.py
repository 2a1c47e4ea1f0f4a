"""The detector's work on one photo."""

import hashlib
from dataclasses import dataclass

import numpy as np

from platecount_common.imaging.photos import Photo, decode
from platecount_common.models.bundle import TEACHER, Bundle, SearchSettings
from platecount_common.models.inference import Runtime
from platecount_common.plate import boxes
from platecount_common.plate.dish import Dish
from platecount_common.plate.measurements import (
    MAX_CANDIDATES,
    Candidates,
    Detection,
    Patches,
    PhotoReference,
    Search,
)
from platecount_common.storage import ObjectStore
from platecount_detector.barcodes import read_barcodes
from platecount_detector.decoders import network, split_regions
from platecount_detector.overview import measure_overview, region_maps
from platecount_detector.patches import cut_patches
from platecount_detector.scaling import Frame
from platecount_detector.search import has_pinpoints, search
from platecount_detector.second_opinion import in_doubt, join_opinions

DISH_MARGIN = 0.02
SOFTEST = 1.35
"""A reduced decode may be enlarged this much; beyond that the photo is decoded again, finer."""


@dataclass(frozen=True)
class Detector:
    bundle: Bundle
    runtime: Runtime
    store: ObjectStore | None = None

    def detect(self, photo: PhotoReference, request: Search) -> tuple[Detection, Patches]:
        self.bundle.require(request.model_version)
        content = photo.content
        if content is None:
            assert self.store is not None, "a photo given by key needs an object store"
            content = self.store.get(photo.key)
        settings = self.bundle.settings.search
        return detect(content, self.runtime, settings, request.dish, request.read_barcodes)

    def check(self) -> None:
        self.runtime.check()
        if self.store is not None:
            self.store.check()


def detect(
    content: bytes,
    runtime: Runtime,
    settings: SearchSettings,
    drawn: Dish | None = None,
    with_barcodes: bool = False,
) -> tuple[Detection, Patches]:
    photo = decode(content, settings.dish_pixels)
    overview = measure_overview(photo, runtime, settings, drawn)
    dish = overview.dish

    def look(name: str, frame: Frame) -> tuple[Candidates, Candidates | None]:
        own = settings.model_copy(update={"decoder": "centres"}) if name == TEACHER else settings
        return split_regions(search(frame, network(name, runtime, own), own), own)

    pixel_size = working_pixel_size(dish, settings)
    frame = dish_frame(photo, content, dish, pixel_size)
    candidates, cells = look("detector", frame)
    on_dish = candidates[dish.relative_radius(boxes.centres(candidates.box)) < 1]
    if (opinion := settings.second_opinion) and in_doubt(on_dish, overview, opinion):
        second, cells = look(TEACHER, frame)
        candidates = join_opinions(candidates, second, opinion.weight)
        candidates = candidates[candidates.score >= settings.candidate_score]
    regions = region_maps(cells, overview)
    if has_pinpoints(on_dish, pixel_size, settings):
        frame = dish_frame(photo, content, dish, pixel_size / settings.pinpoint_zoom)
        candidates, _ = look("detector", frame)
    size = np.array([photo.width, photo.height] * 2, np.float32)
    candidates = Candidates(candidates.box.clip(0, size), candidates.class_scores)
    candidates = candidates[boxes.sizes(candidates.box).min(axis=1) > 0]
    detection = Detection(
        photo_sha256=hashlib.sha256(content).hexdigest(),
        width=photo.width,
        height=photo.height,
        overview=overview,
        candidates=candidates,
        runtime=runtime.name,
        precision=runtime.precision,
        searched=dish.bounds(DISH_MARGIN).clip(0, size),
        barcodes=read_barcodes(content, photo, dish) if with_barcodes else (),
        regions=regions,
    )
    classified = candidates.box if len(candidates) <= MAX_CANDIDATES else candidates.box[:0]
    return detection, cut_patches(frame, classified)


def working_pixel_size(dish: Dish, settings: SearchSettings) -> float:
    """The original's pixels in one working pixel: every dish is searched at about one size."""
    left, top, right, bottom = dish.bounds(DISH_MARGIN)
    return float(max(right - left, bottom - top) / settings.dish_pixels)


def dish_frame(photo: Photo, content: bytes, dish: Dish, pixel_size: float) -> Frame:
    """The part that is searched, from a finer decode if the one at hand is too soft."""
    if photo.reduction > max(pixel_size * SOFTEST, 1):
        photo = decode(content, int(min(photo.width, photo.height) / pixel_size))
    return Frame.of(photo).crop(dish.bounds(DISH_MARGIN)).scaled(pixel_size)
