"""The three services in this process, passing arrays without serialising."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from platecount.core.bundle import Bundle
from platecount.core.inference.local import LocalRuntime
from platecount.core.measurements import PhotoReference
from platecount.core.options import CountOptions
from platecount.core.results import PlateResult
from platecount.core.store import ObjectStore
from platecount_classifier.classify import Classifier
from platecount_detector.detect import Detector
from platecount_gateway.pipeline import Pipeline
from platecount_postproc.judge import Postproc


def local_pipeline(bundle: Bundle, streams: int = 1, store: ObjectStore | None = None) -> Pipeline:
    runtime = LocalRuntime(bundle.onnx, streams)
    return Pipeline(
        bundle,
        Detector(bundle, runtime, store),
        Classifier(bundle, runtime),
        Postproc(),
    )


def local_counter(model: Path | None, streams: int) -> Callable[[bytes, CountOptions], PlateResult]:
    # A laboratory's folder is read every time, since training may have replaced its model.
    pipeline = _kept_pipeline(Bundle.load(model) if model else _shipped(), streams)
    return lambda content, options: pipeline.count(PhotoReference(content=content), options)


_kept_pipeline = lru_cache(maxsize=4)(local_pipeline)
_shipped = lru_cache(Bundle.load)
