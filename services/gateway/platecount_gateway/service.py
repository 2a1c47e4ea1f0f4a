"""Assembles the gateway: its handlers on both transports, and its background work."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from starlette.routing import BaseRoute

from platecount.v1 import (
    access_pb2,
    access_pb2_grpc,
    gateway_pb2,
    gateway_pb2_grpc,
    models_pb2,
    models_pb2_grpc,
    plates_pb2,
    plates_pb2_grpc,
    samples_pb2,
    samples_pb2_grpc,
)
from platecount_common.process import batches
from platecount_common.rpc.server import Service
from platecount_common.rpc.serving import Door
from platecount_gateway import http, limits, web
from platecount_gateway.access.guard import guard
from platecount_gateway.access.sessions import Sessions
from platecount_gateway.chores import Chore, repeat
from platecount_gateway.intake.queue import Worker
from platecount_gateway.intake.watch import Watcher
from platecount_gateway.monitoring.backlogs import Backlogs
from platecount_gateway.monitoring.stages import observed
from platecount_gateway.outputs import delivering
from platecount_gateway.records import recalculation, rechecks
from platecount_gateway.records.adoption import Adoption
from platecount_gateway.records.lab import Lab
from platecount_gateway.rpc.access import Access
from platecount_gateway.rpc.counting import Counting
from platecount_gateway.rpc.models import Models
from platecount_gateway.rpc.plates import Plates
from platecount_gateway.rpc.samples import Samples

PUBLIC_SERVICES = tuple(
    descriptor
    for module in (gateway_pb2, samples_pb2, plates_pb2, access_pb2, models_pb2)
    for descriptor in module.DESCRIPTOR.services_by_name.values()
)
POLL_SECONDS, GAUGE_SECONDS, SWEEP_SECONDS = 0.5, 5, 300
UPGRADE_SECONDS = 5
DELIVERERS = 2


@dataclass(frozen=True)
class Intake:
    lease_seconds: float
    watched: Path | None
    settle_seconds: float
    counts_at_once: int = batches.cores() + 1


def service(lab: Lab, sessions: Sessions, intake: Intake) -> Service:
    lab = replace(lab, pipeline=observed(lab.pipeline))
    adoption = Adoption(lab)
    handlers: dict[Any, object] = {
        gateway_pb2_grpc.add_GatewayServiceServicer_to_server: Counting(lab),
        samples_pb2_grpc.add_SampleServiceServicer_to_server: Samples(lab),
        plates_pb2_grpc.add_PlateServiceServicer_to_server: Plates(lab),
        access_pb2_grpc.add_AccessServiceServicer_to_server: Access(lab, sessions),
        models_pb2_grpc.add_ModelServiceServicer_to_server: Models(lab),
    }

    def register(server: grpc.Server) -> None:
        for add, servicer in handlers.items():
            add(servicer, server)

    def check_records() -> None:
        lab.database.check()
        lab.uploads.store.check()
        adoption.step()

    def check() -> None:
        check_records()
        lab.pipeline.check()

    def routes(door: Door) -> Iterator[BaseRoute]:
        yield from http.photo_routes(lab.uploads, door)
        for descriptor, servicer in zip(PUBLIC_SERVICES, handlers.values(), strict=True):
            yield from http.rpc_routes(descriptor, servicer, door)
        yield web.source_route()
        yield web.app_route(sessions.provider.issuer if sessions.provider else "")

    return Service(
        tuple(descriptor.full_name for descriptor in PUBLIC_SERVICES),
        register,
        check,
        partial(guard, sessions),
        _chores(lab, intake, adoption),
        routes,
        limits.lanes(intake.counts_at_once),
        # While the models are away, records can still be read and plates still queued.
        least=check_records,
        largest_request=limits.largest_request,
    )


def _chores(lab: Lab, intake: Intake, adoption: Adoption) -> tuple[Chore, ...]:
    def sweep() -> None:
        """Returns nothing, or a sweep that deleted something would be repeated at once."""
        lab.uploads.sweep()

    def count(worker: Worker) -> bool:
        return adoption.settled.is_set() and worker.step()

    workers = [Worker(lab, intake.lease_seconds) for _ in range(intake.counts_at_once)]
    chores = [
        repeat("count", partial(count, worker), POLL_SECONDS, lab.plates_waiting)
        for worker in workers
    ]
    chores += [
        repeat("deliver", partial(delivering.deliver_next, lab.database), POLL_SECONDS)
    ] * DELIVERERS
    chores.append(repeat("expire uploads", sweep, SWEEP_SECONDS))
    chores.append(repeat("recheck plates", partial(rechecks.step, lab), UPGRADE_SECONDS))
    chores.append(repeat("recalculate", recalculation.Sweep(lab).step, UPGRADE_SECONDS))
    backlogs = Backlogs(lab.database, lab.most_queued)
    chores.append(repeat("measure backlogs", backlogs.step, GAUGE_SECONDS))
    if intake.watched:
        chores.append(
            repeat(
                "watch",
                Watcher(lab, intake.watched, intake.settle_seconds).step,
                min(intake.settle_seconds, 1),
            )
        )
    return tuple(chores)
