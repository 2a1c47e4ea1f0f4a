"""The classifier's work on one plate's patches."""

from dataclasses import dataclass

import numpy as np

from platecount_classifier.colour import colours
from platecount_common.models.bundle import Bundle
from platecount_common.models.inference import Runtime
from platecount_common.plate import boxes
from platecount_common.plate.measurements import Appearance, Patches

BATCH = 64


@dataclass(frozen=True)
class Classifier:
    bundle: Bundle
    runtime: Runtime

    def classify(self, patches: Patches, model_version: str) -> Appearance:
        self.bundle.require(model_version)
        return classify(patches, self.runtime)

    def check(self) -> None:
        self.runtime.check()


def classify(patches: Patches, runtime: Runtime) -> Appearance:
    # Whole batches only: a runtime prepares its kernels anew for every shape that it meets.
    padded = np.pad(patches.pixels, ((0, -len(patches) % BATCH), (0, 0), (0, 0), (0, 0)))
    batches = [runtime.run("classifier", batch) for batch in np.split(padded, len(padded) // BATCH)]
    outputs = {
        name: np.concatenate([batch[name] for batch in batches])[: len(patches)]
        for name in batches[0]
    }
    colour, background = colours(patches.pixels, outputs["rays"])
    return Appearance(
        kinds=outputs["kinds"],
        species=outputs["species"],
        embedding=outputs["embedding"].astype(np.float16),
        rays=outputs["rays"] * boxes.widths(patches.box)[:, None],
        colour=colour,
        background=background,
    )
