"""Postproc's work on one plate: a pure function from measurements to a result."""

from dataclasses import dataclass, replace

import numpy as np

from platecount.core.arrays import Array
from platecount.core.bundle import Bundle, Settings
from platecount.core.colonies import Colonies
from platecount.core.measurements import Appearance, Measurements
from platecount.core.options import CountOptions
from platecount.core.results import PlateResult, Provenance, Tally
from platecount_postproc import shapes, triage, verdicts
from platecount_postproc.coverage import coverage
from platecount_postproc.lookalikes import lookalike_types
from platecount_postproc.methods import PRESETS
from platecount_postproc.regions import region_share


@dataclass(frozen=True)
class Postproc:
    bundle: Bundle

    def judge(self, measurements: Measurements, options: CountOptions) -> PlateResult:
        self.bundle.require(measurements.model_version)
        return judge(measurements, options, self.bundle.settings)

    def check(self) -> None:
        """Postproc depends on nothing."""


def judge(measurements: Measurements, options: CountOptions, settings: Settings) -> PlateResult:
    detection, method = measurements.detection, PRESETS[options.method]
    survey, agar_reach = detection.survey, settings.thresholds.agar_reach
    appearance = measurements.appearance or verdicts.unclassified(detection.candidates)
    whole = verdicts.apply_method(detection, appearance, method, options, settings)
    colonies = verdicts.apply_filters(whole, appearance.ground, survey.dish, options)
    if measurements.appearance:
        colonies = _with_types(colonies, appearance)
    counted = colonies[colonies.counted]
    share = region_share(survey.dish, agar_reach, options)
    whole_plate_count = round(len(counted) / share)
    cover = coverage(detection, whole.box[whole.counted | whole.unsure], agar_reach)
    flags = dict([
        *triage.growth_flags(cover, settings.triage),
        *triage.count_flags(colonies, whole_plate_count, options.max_countable, settings.triage),
        *triage.photo_flags(survey, cover, whole[whole.counted], settings.triage),
    ])  # fmt: skip
    return PlateResult(
        count=len(counted),
        needs_review=bool(flags),
        flags=tuple(flags),
        review_reasons=tuple(flags.values()),
        unsure_count=int(colonies.unsure.sum()),
        labels=_tallies(counted.label),
        types=_tallies(counted.type[counted.type != ""]),
        sizes=shapes.histogram(counted.diameter_mm),
        confluent_share=round(cover.confluent, 3),
        region_share=round(share, 4),
        whole_plate_count=whole_plate_count,
        width=detection.width,
        height=detection.height,
        dish=survey.dish,
        provenance=Provenance(
            detection.photo_sha256,
            measurements.model_version,
            detection.runtime,
            detection.precision,
            method.version,
        ),
        colonies=colonies,
    )


def _with_types(colonies: Colonies, appearance: Appearance) -> Colonies:
    rows = colonies.counted
    diameters = shapes.diameters(shapes.areas(colonies.outline[rows]))
    names = lookalike_types(appearance.colour[rows], appearance.ground[rows], diameters)
    types = np.zeros(len(colonies), names.dtype)
    types[rows] = names
    return replace(colonies, type=types)


def _tallies(names: Array) -> tuple[Tally, ...]:
    distinct, counts = np.unique(names, return_counts=True)
    return tuple(
        Tally(str(distinct[i]), int(counts[i])) for i in np.argsort(-counts, kind="stable")
    )
