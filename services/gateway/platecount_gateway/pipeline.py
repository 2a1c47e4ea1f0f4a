"""The way of one plate through the three services, whether they are here or elsewhere."""

from dataclasses import dataclass
from typing import Protocol

from platecount.core.measurements import (
    Appearance,
    Detection,
    Measurements,
    Patches,
    PhotoReference,
)
from platecount.core.options import CountOptions
from platecount.core.results import PlateResult


class Stage(Protocol):
    def check(self) -> None:
        """Raises unless the stage can do its work."""


class Detector(Stage, Protocol):
    def detect(self, photo: PhotoReference, model_version: str) -> tuple[Detection, Patches]: ...


class Classifier(Stage, Protocol):
    def classify(self, patches: Patches, model_version: str) -> Appearance: ...


class Postproc(Stage, Protocol):
    def judge(self, measurements: Measurements, options: CountOptions) -> PlateResult: ...


@dataclass(frozen=True)
class Pipeline:
    model_version: str
    detector: Detector
    classifier: Classifier
    postproc: Postproc

    def measure(self, photo: PhotoReference) -> Measurements:
        detection, patches = self.detector.detect(photo, self.model_version)
        appearance = self.classifier.classify(patches, self.model_version) if len(patches) else None
        return Measurements(self.model_version, detection, appearance)

    def count(self, photo: PhotoReference, options: CountOptions) -> PlateResult:
        return self.postproc.judge(self.measure(photo), options)

    def check(self) -> None:
        for stage in (self.detector, self.classifier, self.postproc):
            stage.check()
