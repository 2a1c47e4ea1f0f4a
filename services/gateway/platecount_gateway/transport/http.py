"""The public API over HTTP: every unary RPC as JSON, and plain routes for photos.

The RPC routes speak the unary part of the Connect protocol. They are made here from the
descriptors, since a LIMS needs what Connect's own server lacks: zeros printed, and typos refused.
"""

import base64
import io
import math
from collections.abc import Callable, Iterator
from typing import Any

import anyio
from google.protobuf import json_format, message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from platecount.v1.samples_pb2 import File
from platecount_common.errors import BadInputError, PlatecountError, ThrottledError
from platecount_common.imaging import overlay, photos
from platecount_common.reasons import Reason
from platecount_common.rpc import statuses, value_limit
from platecount_common.rpc.admission import MemoryReservation, too_large
from platecount_common.rpc.middleware import Middleware
from platecount_gateway.lims.records.documents import public_json
from platecount_gateway.pipeline.uploads import Uploads, photo_key
from platecount_gateway.transport import limits

JSON, PROTO = "application/json", "application/proto"
LARGEST_PICTURE_SIDE = 8192
HEADERS = {"cache-control": "no-store", "x-content-type-options": "nosniff"}
STALL_SECONDS = 30.0

Answer = Callable[[Request, MemoryReservation], Response]


def rpc_routes(
    service: ServiceDescriptor, handlers: object, middleware: Middleware
) -> Iterator[Route]:
    for method in service.methods:
        if not (method.client_streaming or method.server_streaming):
            answer = _rpc(method, getattr(handlers, method.name))
            yield Route(
                f"/{service.full_name}/{method.name}",
                _endpoint(method.name, answer, middleware),
                methods=["POST"],
            )


def photo_routes(uploads: Uploads, middleware: Middleware) -> list[Route]:
    def post(request: Request, reservation: MemoryReservation) -> Response:
        key = uploads.accept(_body(request, photos.MAX_BYTES, reservation)).key
        return JSONResponse({"photo_sha256": key.rsplit("/", 1)[1]})

    def original(request: Request, _: MemoryReservation) -> Response:
        return Response(
            uploads.store.get(photo_key(request.path_params["sha256"])),
            media_type="application/octet-stream",
        )

    def upright(request: Request, _: MemoryReservation) -> Response:
        side = request.query_params.get("side", str(LARGEST_PICTURE_SIDE))
        if not (side.isdecimal() and len(side) < 5 and 16 <= int(side) <= LARGEST_PICTURE_SIDE):
            raise BadInputError(
                f"side is from 16 to {LARGEST_PICTURE_SIDE} pixels", Reason.FIELD_INVALID
            )
        content = uploads.store.get(photo_key(request.path_params["sha256"]))
        return Response(
            overlay.to_jpeg(overlay.picture_of(content, int(side), enlarge=False)[0]),
            media_type="image/jpeg",
        )

    return [
        Route("/photos", _endpoint("PostPhoto", post, middleware), methods=["POST"]),
        Route("/photos/{sha256}.jpg", _endpoint("GetPhoto", upright, middleware)),
        Route("/photos/{sha256}", _endpoint("GetPhoto", original, middleware)),
    ]


def _endpoint(name: str, answer: Answer, middleware: Middleware) -> Callable[[Request], Response]:
    """Starlette runs it on a worker thread."""

    def endpoint(request: Request) -> Response:
        timeout = request.headers.get("connect-timeout-ms", "")
        seconds = int(timeout[:10]) / 1000 if timeout.isdecimal() else None
        try:
            with middleware.handle(name, request.headers, seconds) as reservation:
                response = answer(request, reservation)
        except PlatecountError as error:
            response = _error_response(error)
        response.headers.update(HEADERS)
        return response

    return endpoint


def _error_response(error: PlatecountError) -> Response:
    """Connect's error, with the reason also in plain text for a client that has no protobuf."""
    status = statuses.to_status(error)
    body = {
        "code": error.status.lower(),
        "reason": error.reason,
        "message": status.message,
        "details": [
            {
                "type": detail.TypeName(),
                "value": base64.b64encode(detail.value).decode().rstrip("="),
            }
            for detail in status.details
        ],
    }
    response = JSONResponse(body, error.http_status)
    if isinstance(error, ThrottledError):
        response.headers["retry-after"] = str(math.ceil(error.retry_seconds))
    return response


def _rpc(method: MethodDescriptor, handler: Callable[[Any, None], Any]) -> Answer:
    kind = message_factory.GetMessageClass(method.input_type)
    largest = limits.largest_request(method.name)

    def answer(request: Request, reservation: MemoryReservation) -> Response:
        binary = request.headers.get("content-type") == PROTO
        body = _body(request, largest, reservation)
        if binary:
            value_limit.check_binary(body, method.input_type)
        else:
            value_limit.check_json(body)
        try:
            message = kind.FromString(body) if binary else json_format.Parse(body or "{}", kind())
        except (json_format.ParseError, DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise BadInputError(
                f"the request is not a {method.input_type.name}: {error}", Reason.REQUEST_MALFORMED
            ) from error
        reply = handler(message, None)
        if isinstance(reply, File) and "download" in request.query_params:
            disposition = {"content-disposition": f'attachment; filename="{reply.name}"'}
            return Response(reply.content, media_type=reply.media_type, headers=disposition)
        return (
            Response(reply.SerializeToString(), media_type=PROTO)
            if binary
            else Response(public_json(reply), media_type=JSON)
        )

    return answer


def _body(request: Request, largest: int, reservation: MemoryReservation) -> bytes:
    announced = int(request.headers.get("content-length", 0))

    async def read() -> bytes:
        body = io.BytesIO()
        with anyio.fail_after(STALL_SECONDS) as stall:
            async for chunk in request.stream():
                body.write(chunk)
                if body.tell() > largest:
                    raise too_large(largest)
                if not announced:
                    reservation.add(len(chunk))
                stall.deadline = anyio.current_time() + STALL_SECONDS
        return body.getvalue()

    if announced > largest:
        raise too_large(largest)
    reservation.add(announced)
    try:
        return anyio.from_thread.run(read)
    except (ClientDisconnect, TimeoutError) as error:
        raise BadInputError("the request was cut short", Reason.REQUEST_MALFORMED) from error
