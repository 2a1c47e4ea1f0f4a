"""An installation's models: which are registered, and which one counts."""

from collections.abc import Iterator

import structlog
from sqlalchemy import select

from platecount.v1.models_pb2 import Model
from platecount_common.cfu.methods import Method
from platecount_common.errors import ConflictError, StateError
from platecount_common.models.archive import put_model, put_wanted
from platecount_common.models.bundle import Bundle, shipped_models
from platecount_common.storage import ObjectStore
from platecount_gateway.database.schema import jobs
from platecount_gateway.records import checks
from platecount_gateway.records.documents import now
from platecount_gateway.records.kinds import METHODS, MODELS, PLATES
from platecount_gateway.records.lab import Lab
from platecount_gateway.records.ledger import SYSTEM, Ledger, reading, writing
from platecount_gateway.records.pinning import kept_version, promoted, takes_over
from platecount_gateway.records.readings import QUEUED
from platecount_gateway.trial import check_settings, try_model

log = structlog.get_logger()


def register_own(lab: Lab) -> None:
    """The model that the server was started with counts only if it displaces none."""
    bundle = lab.pipeline.bundle
    label = "shipped" if bundle.folder == shipped_models() else ""
    put_model(lab.uploads.store, bundle)
    with writing(lab.database) as ledger:
        waits = would_wait(ledger, bundle.version)
        model = _record(lab, ledger, bundle, label)
        if takes_over(ledger, model.version):
            # An admin's choice of this same model must stay on record as theirs.
            if not model.promoted:
                _promote(ledger, model, "the server was started with it")
            return
        if waits:
            _stop_waiting(ledger, model, "the server was started with another")
            model.waiting = True
            ledger.save(MODELS, model, "model.waiting", "the server was started with it")
        log.warning(
            "a new model waits for an admin to promote it"
            if waits
            else "an admin's choice of model stands over the one that the server was started with",
            in_use=kept_version(ledger),
            started_with=model.version,
        )


def would_wait(ledger: Ledger, version: str) -> bool:
    """Whether an admin has yet to decide on this model, if a server is started with it."""
    model, chosen = ledger.find(MODELS, version), promoted(ledger)
    decided = model and not model.waiting and chosen and chosen.promoted_by != SYSTEM
    return not (decided or takes_over(ledger, version))


def register(lab: Lab, actor: str, bundle: Bundle, label: str) -> Model:
    label = checks.line("a model's label", label, checks.LONGEST_NAME)
    check_settings(bundle.settings)
    put_model(lab.uploads.store, bundle)
    with writing(lab.database, actor) as ledger:
        return _record(lab, ledger, bundle, label)


def promote(lab: Lab, actor: str, version: str, reason: str) -> Model:
    checks.reason(reason)
    version = proven(lab, version)
    with writing(lab.database, actor) as ledger:
        return _promote(ledger, usable(ledger, version), reason)


def roll_back(lab: Lab, actor: str, from_version: str, reason: str) -> Model:
    checks.reason(reason)
    with reading(lab.database) as ledger:
        seen = _to_roll_back(ledger, from_version)
    version = proven(lab, seen.replaced_version)
    with writing(lab.database, actor) as ledger:
        leaving = _to_roll_back(ledger, seen.version)
        leaving.replaced_version = ""
        return _swap(ledger, leaving, usable(ledger, version), "model.rolled_back_to", reason)


def proven(lab: Lab, version: str) -> str:
    """A registered model's version, once it has counted. Call it outside any transaction."""
    with reading(lab.database) as ledger:
        version = usable(ledger, version).version
    try_model(lab.pipeline, lab.uploads, version)
    return version


def usable(ledger: Ledger, version: str) -> Model:
    model = ledger.get(MODELS, version.strip().lower())
    if model.retired:
        raise StateError(f"model {model.version} is retired: register it again")
    return model


def retire(lab: Lab, ledger: Ledger, version: str, reason: str) -> Model:
    model = ledger.get(MODELS, version.strip().lower())
    if need := next(_needs(lab, ledger, model), None):
        raise StateError(f"model {model.version} cannot be retired: {need}")
    model.retired, model.waiting = True, False
    ledger.save(MODELS, model, "model.retired", checks.reason(reason))
    publish(ledger, lab.uploads.store)
    return model


def _needs(lab: Lab, ledger: Ledger, model: Model) -> Iterator[str]:
    if model.promoted:
        yield "it is promoted"
    if model.version == lab.pipeline.bundle.version:
        yield "the services are started with it"
    for method in ledger.all(METHODS):
        if Method.model_validate_json(method.rules_json).model == model.version:
            yield f"version {method.version} of the method {method.name} names it"
    for plate in ledger.all(PLATES, PLATES.table.c.id.in_(select(jobs.c.plate_id))):
        if any(r.state == QUEUED and r.model_version == model.version for r in plate.readings):
            yield "photos wait for it"


def publish(ledger: Ledger, store: ObjectStore) -> None:
    """In a writer's transaction, so that two gateways cannot write their lists out of order."""
    put_wanted(store, [model.version for model in ledger.all(MODELS) if not model.retired])


def _record(lab: Lab, ledger: Ledger, bundle: Bundle, label: str) -> Model:
    if (model := ledger.find(MODELS, bundle.version)) is None:
        model = Model(
            version=bundle.version,
            label=label,
            classes=bundle.settings.classes,
            create_time=now(),
            registered_by=ledger.actor,
        )
    model.retired = False
    ledger.save(MODELS, model, "model.registered")
    publish(ledger, lab.uploads.store)
    return model


def _to_roll_back(ledger: Ledger, expected: str) -> Model:
    model = promoted(ledger)
    if model and expected and model.version != expected.strip().lower():
        raise ConflictError(f"the promoted model is now {model.version}, not {expected[:40]}")
    if not (model and model.replaced_version):
        raise StateError("the promoted model replaced no other, so there is none to return to")
    return model


def _promote(ledger: Ledger, model: Model, reason: str) -> Model:
    leaving = promoted(ledger)
    if leaving and leaving.version == model.version:
        leaving = None
    elif leaving:
        model.replaced_version = leaving.version
    return _swap(ledger, leaving, model, "model.promoted", reason)


def _swap(ledger: Ledger, leaving: Model | None, model: Model, action: str, reason: str) -> Model:
    if leaving:
        leaving.promoted, leaving.promoted_by = False, ""
        ledger.save(MODELS, leaving, "model.replaced", reason)
    _stop_waiting(ledger, model, reason)
    model.promoted, model.promoted_by, model.waiting = True, ledger.actor, False
    ledger.save(MODELS, model, action, reason)
    return model


def _stop_waiting(ledger: Ledger, preferred: Model, reason: str) -> None:
    for model in ledger.all(MODELS):
        if model.waiting and model.version != preferred.version:
            model.waiting = False
            ledger.save(MODELS, model, "model.passed_over", reason)
