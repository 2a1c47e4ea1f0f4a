"""Renders training scenes once, on every core, and keeps them in a work folder."""

import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from platecount.training.render.plate import Scene
from platecount.training.render.scenes import render_overview, render_window

SHARD = 250
SIDE = 320


def _window(seed: int) -> Scene:
    return replace(render_window(seed, SIDE), maps=np.zeros(0))


def _overview(seed: int) -> Scene:
    scene = render_overview(seed, SIDE)
    maps = (np.clip(scene.maps, 0, 1) * 255).astype(np.uint8)
    return replace(scene, maps=maps, outlines=scene.outlines[:0], species=scene.species[:0])


KINDS: dict[str, Callable[[int], Scene]] = {"window": _window, "overview": _overview}


def scenes(folder: Path, kind: str, seeds: range, workers: int | None = None) -> list[Scene]:
    """The scenes of these seeds, rendering the ones that the folder lacks."""
    folder.mkdir(parents=True, exist_ok=True)
    shards = [seeds[start : start + SHARD] for start in range(0, len(seeds), SHARD)]
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        paths = list(pool.map(partial(_render_shard, folder, kind), shards))
    return [scene for path in paths for scene in pickle.loads(path.read_bytes())]


def _render_shard(folder: Path, kind: str, seeds: range) -> Path:
    path = folder / f"{kind}-{seeds.start}-{seeds.stop}.pickle"
    if not path.exists():
        cv2.setNumThreads(1)
        unfinished = path.with_suffix(".partial")
        unfinished.write_bytes(pickle.dumps([KINDS[kind](seed) for seed in seeds]))
        unfinished.rename(path)
    return path
