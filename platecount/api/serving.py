"""Builds each service from its parts, alone or all in one process."""

from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import structlog

import platecount_classifier.service
import platecount_detector.service
import platecount_gateway.service
import platecount_postproc.service
from platecount.api.deployment import Deployment
from platecount.core.batches import cores
from platecount.core.bundle import Bundle
from platecount.core.errors import BadInputError
from platecount.core.rpc.server import Server, Service
from platecount.core.rpc.tls import is_loopback
from platecount_classifier.classify import Classifier
from platecount_detector.detect import Detector
from platecount_gateway.access.oidc import Provider
from platecount_gateway.access.sessions import Sessions
from platecount_gateway.peers import RemoteClassifier, RemoteDetector, RemotePostproc
from platecount_gateway.pipeline import Pipeline
from platecount_gateway.records.kinds import USERS
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import reading
from platecount_gateway.uploads import Uploads
from platecount_postproc.judge import Postproc

EVERYTHING = "everything"
FIRST_ADMIN = "platecount user create NAME --role admin --full-name 'FULL NAME'"
log = structlog.get_logger()


@dataclass(frozen=True)
class Installation:
    deployment: Deployment
    bundle: Bundle
    data_dir: Path
    watched: Path | None = None

    def server(self, name: str, host: str, grpc_port: int, http_port: int) -> Server:
        public = name in (EVERYTHING, "gateway")
        tls = self.deployment.public_tls if public else self.deployment.mutual_tls
        if not (tls or is_loopback(host) or self.deployment.plaintext):
            needed = (
                "PLATECOUNT_TLS_CERTIFICATE and PLATECOUNT_TLS_KEY"
                if public
                else "the PLATECOUNT_MTLS_* files"
            )
            raise BadInputError(
                f"on {host} passwords and photos would travel unencrypted: set {needed}, "
                "or PLATECOUNT_PLAINTEXT=1 if a proxy or a mesh encrypts them"
            )
        services = {
            EVERYTHING: lambda: self._gateway(
                Pipeline(self.bundle, self._detector(), self._classifier(), Postproc())
            ),
            "gateway": lambda: self._gateway(self._remote_pipeline()),
            "detector": lambda: platecount_detector.service.service(self._detector()),
            "classifier": lambda: platecount_classifier.service.service(self._classifier()),
            "postproc": lambda: platecount_postproc.service.service(Postproc()),
        }
        return Server(services[name](), host, grpc_port, http_port, tls)

    def _detector(self) -> Detector:
        runtime = self.deployment.runtime(self.bundle, ("surveyor", "detector"), cores())
        return Detector(self.bundle, runtime, self.deployment.store(self.data_dir))

    def _classifier(self) -> Classifier:
        return Classifier(
            self.bundle, self.deployment.runtime(self.bundle, ("classifier",), cores())
        )

    def _remote_pipeline(self) -> Pipeline:
        settings, tls = self.deployment, self.deployment.mutual_tls
        return Pipeline(
            self.bundle,
            RemoteDetector("detector", settings.detector, tls),
            RemoteClassifier("classifier", settings.classifier, tls),
            RemotePostproc("postproc service", settings.postproc, tls),
        )

    def _gateway(self, pipeline: Pipeline) -> Service:
        settings = self.deployment
        database = settings.database(self.data_dir)
        uploads = Uploads(
            settings.store(self.data_dir),
            timedelta(minutes=settings.upload_minutes),
            settings.inbox,
        )
        provider = (
            Provider(settings.oidc_issuer, settings.oidc_client_id, settings.oidc_role_claim)
            if settings.oidc_issuer
            else None
        )
        with reading(database) as ledger:
            if not provider and not ledger.all(USERS):
                command = f"{FIRST_ADMIN} --data-dir {self.data_dir}"
                log.warning(
                    "there are no users yet, and no default password", create_the_admin_with=command
                )
        return platecount_gateway.service.service(
            Lab(database, uploads, pipeline),
            Sessions(
                database, settings.session_hours * 3600, settings.signing_minutes * 60, provider
            ),
            platecount_gateway.service.Intake(
                settings.lease_seconds, self.watched, settings.settle_seconds
            ),
        )
