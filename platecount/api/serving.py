"""Builds each service from its parts, alone or all in one process."""

from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

import platecount_classifier.service
import platecount_detector.service
import platecount_gateway.service
import platecount_postproc.service
from platecount.api.deployment import Deployment
from platecount.core.batches import cores
from platecount.core.bundle import Bundle
from platecount.core.rpc.server import Service
from platecount_classifier.classify import Classifier
from platecount_detector.detect import Detector
from platecount_gateway.database import Database
from platecount_gateway.peers import RemoteClassifier, RemoteDetector, RemotePostproc
from platecount_gateway.pipeline import Pipeline
from platecount_gateway.tokens import Tokens
from platecount_gateway.uploads import Uploads
from platecount_postproc.judge import Postproc


def everything(deployment: Deployment, bundle: Bundle, data_dir: Path) -> Service:
    stages = (
        _detector(deployment, bundle, data_dir),
        _classifier(deployment, bundle),
        Postproc(bundle),
    )
    return _gateway_over(Pipeline(bundle.version, *stages), deployment, data_dir)


def gateway(deployment: Deployment, bundle: Bundle, data_dir: Path) -> Service:
    pipeline = Pipeline(
        bundle.version,
        RemoteDetector("detector", deployment.detector),
        RemoteClassifier("classifier", deployment.classifier),
        RemotePostproc("postproc service", deployment.postproc),
    )
    return _gateway_over(pipeline, deployment, data_dir)


def detector(deployment: Deployment, bundle: Bundle, data_dir: Path) -> Service:
    return platecount_detector.service.service(_detector(deployment, bundle, data_dir))


def classifier(deployment: Deployment, bundle: Bundle, data_dir: Path) -> Service:
    return platecount_classifier.service.service(_classifier(deployment, bundle))


def postproc(deployment: Deployment, bundle: Bundle, data_dir: Path) -> Service:
    return platecount_postproc.service.service(Postproc(bundle))


SERVICES: dict[str, Callable[[Deployment, Bundle, Path], Service]] = {
    build.__name__: build for build in (gateway, detector, classifier, postproc)
}


def _detector(deployment: Deployment, bundle: Bundle, data_dir: Path) -> Detector:
    runtime = deployment.runtime(bundle, ("surveyor", "detector"), cores())
    return Detector(bundle, runtime, deployment.store(data_dir))


def _classifier(deployment: Deployment, bundle: Bundle) -> Classifier:
    return Classifier(bundle, deployment.runtime(bundle, ("classifier",), cores()))


def _gateway_over(pipeline: Pipeline, deployment: Deployment, data_dir: Path) -> Service:
    tokens = Tokens(Database(data_dir))
    uploads = Uploads(deployment.store(data_dir), timedelta(minutes=deployment.upload_minutes))
    return platecount_gateway.service.service(pipeline, uploads, tokens)
