"""The Python API."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from platecount_common.errors import BadInputError, PlatecountError
from platecount_common.imaging import photo_files
from platecount_common.plate.options import CountOptions
from platecount_common.plate.results import Counted, PlateResult
from platecount_common.process import batches
from platecount_common.reasons import Reason
from platecount_postproc.colour_names import to_lab

AnyPath = str | os.PathLike[str]
Counter = Callable[[bytes, CountOptions], PlateResult]


def count(
    photo: AnyPath | bytes,
    options: CountOptions | None = None,
    *,
    model: AnyPath | None = None,
    server: str | None = None,
    token: str | None = None,
) -> PlateResult:
    """Counts one plate, given a file's path or its bytes.

    It is counted in this process unless `server` names a gateway as "HOST:PORT". The token is then
    `token`, or else `PLATECOUNT_TOKEN`. Raises a `PlatecountError` rather than return a false zero.
    """
    counter = _counter(model, server, token, streams=1)
    if isinstance(photo, bytes):
        return counter(photo, options or CountOptions())
    try:
        return counter(photo_files.read_file(Path(photo)), options or CountOptions())
    except BadInputError as error:
        raise error.about(os.fspath(photo)) from error


def count_many(
    paths: AnyPath | Iterable[AnyPath],
    options: CountOptions | None = None,
    *,
    model: AnyPath | None = None,
    server: str | None = None,
    token: str | None = None,
) -> Iterator[Counted]:
    """Counts files, and the photos in folders, on every core. Results come in input order.

    A bad file yields its error and the rest go on. A service that is down raises.
    """
    sources = find_photos([paths] if isinstance(paths, str | os.PathLike) else paths)
    streams = batches.cores() if len(sources) > 1 else 1
    counter = _counter(model, server, token, streams)

    def count_one(source: str) -> Counted:
        try:
            if os.path.isdir(source):  # noqa: PTH112
                closed = not os.access(source, os.R_OK | os.X_OK)
                raise BadInputError(
                    f"the folder {'cannot be read' if closed else 'holds no photos'}",
                    Reason.FOLDER_WITHOUT_PHOTOS,
                )
            return Counted(
                source, counter(photo_files.read_file(Path(source)), options or CountOptions())
            )
        except Exception as error:
            return _failure(source, batches.item_error(error))

    return batches.in_order(count_one, sources, streams + 1)


def _failure(source: str, error: PlatecountError) -> Counted:
    return Counted(source, error=f"{source}: {error}", reason=error.reason)


def find_photos(
    paths: Iterable[AnyPath], passed_over: Callable[[Path], object] | None = None
) -> list[str]:
    """Each path as it was given, with a folder replaced by the photos in it, if there are any."""
    sources = []
    for path in [os.fspath(each) for each in paths]:
        is_folder = os.path.isdir(path)  # noqa: PTH112
        inside = photo_files.photos_in(Path(path), passed_over) if is_folder else []
        sources += [os.path.join(path, file.relative_to(path)) for file in inside] or [path]  # noqa: PTH118
    return sources


def _counter(model: AnyPath | None, server: str | None, token: str | None, streams: int) -> Counter:
    if server and model:
        raise BadInputError(
            "a server counts with its own model: give a model or a server, not both",
            Reason.OPTIONS_CONFLICT,
        )
    if server:
        return _remote(server, token or os.environ.get("PLATECOUNT_TOKEN", ""))
    _build_colour_tables()
    from platecount.server.local import local_counter

    return local_counter(Path(model) if model else None, streams)


@cache
def _build_colour_tables() -> None:
    """OpenCV takes 50 ms over its first Lab colour, which a second core can do during imports."""
    threading.Thread(target=to_lab, args=(np.zeros((1, 3)),)).start()


@lru_cache(maxsize=8)
def _remote(server: str, token: str) -> Counter:
    from platecount.api.remote import RemoteGateway

    return RemoteGateway(server, token).count
