"""Which model counts a photo. That is settled when it is submitted."""

from sqlalchemy import select

from platecount.v1.models_pb2 import Model
from platecount_common.cfu.methods import Method
from platecount_gateway.records.kinds import MODELS, PLATES, SAMPLES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import SYSTEM, Ledger


def promoted(ledger: Ledger) -> Model | None:
    return next(iter(ledger.all(MODELS, MODELS.table.c.promoted)), None)


def version_for(lab: Lab, ledger: Ledger, method: Method | None = None) -> str:
    if method and method.model:
        return method.model
    return kept_version(ledger) or lab.pipeline.bundle.version


def kept_version(ledger: Ledger) -> str:
    """The promoted model or, in records that have none, the one that was given the last photo."""
    if model := promoted(ledger):
        return model.version
    columns = PLATES.table.c
    photographed = select(columns.model_version).where(columns.model_version != "")
    return ledger.connection.scalar(photographed.order_by(columns.position.desc()).limit(1)) or ""


def takes_over(ledger: Ledger, version: str) -> bool:
    """Whether a server that is started with this model counts with it, and needs no admin."""
    chosen = promoted(ledger)
    if kept_version(ledger) in ("", version):
        return True
    has_records = any(
        ledger.connection.scalar(select(kind.table.c.id).limit(1)) for kind in (SAMPLES, PLATES)
    )
    return not (has_records or (chosen and chosen.promoted_by != SYSTEM))
