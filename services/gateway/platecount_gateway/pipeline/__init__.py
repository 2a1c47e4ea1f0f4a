"""Takes one photo through the three services, whether they are in this process or remote."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from platecount_common.cfu.series import Calculation, Series
from platecount_common.models.bundle import Bundle
from platecount_common.plate.measurements import (
    Appearance,
    Detection,
    Measurements,
    Patches,
    PhotoReference,
    Search,
)
from platecount_common.plate.options import CountOptions
from platecount_common.plate.results import PlateResult
from platecount_common.plate.review import Edit


class Stage(Protocol):
    def check(self) -> None:
        """Raises unless the stage can do its work."""


class Detector(Stage, Protocol):
    def detect(self, photo: PhotoReference, request: Search) -> tuple[Detection, Patches]: ...


class Classifier(Stage, Protocol):
    def classify(self, patches: Patches, model_version: str) -> Appearance: ...


class Postproc(Stage, Protocol):
    def judge(
        self, measurements: Measurements, options: CountOptions, edits: Sequence[Edit] = ()
    ) -> PlateResult: ...

    def calculate(self, series: Series) -> Calculation: ...


@dataclass(frozen=True)
class Pipeline:
    bundle: Bundle
    detector: Detector
    classifier: Classifier
    postproc: Postproc
    registered: Callable[[str], Bundle] | None = None
    """Finds a model by its version. Without it, only `bundle` counts."""

    def bundle_of(self, version: str) -> Bundle:
        bundle = self.registered(version) if self.registered else self.bundle
        bundle.require(version)
        return bundle

    def measure(self, photo: PhotoReference, request: Search) -> Measurements:
        version = request.model_version
        settings = self.bundle_of(version).settings
        detection, patches = self.detector.detect(photo, request)
        appearance = self.classifier.classify(patches, version) if len(patches) else None
        return Measurements(version, settings.model_dump_json(), detection, appearance)

    def count(self, photo: PhotoReference, options: CountOptions, version: str = "") -> PlateResult:
        search = Search(version or self.bundle.version)
        return self.postproc.judge(self.measure(photo, search), options)

    def check(self) -> None:
        for stage in (self.detector, self.classifier, self.postproc):
            stage.check()
