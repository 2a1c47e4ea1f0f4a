"""Plates a second with records, on one process and on the real stack, against the command's."""

import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import psutil
import typer
from sqlalchemy import text

from benchmarks import photo_sets
from benchmarks.servers.serving import Api, Gateway
from benchmarks.speed import count
from deploy.local.stack import Stack
from platecount.v1.plates_pb2 import NewReading, SubmitPlateRequest
from platecount.v1.records_pb2 import Plate
from platecount_common.roles import Role
from platecount_gateway.database import Database

SENDERS, WARM_UP = 2, 6


def submit_all(api: Api, photos: list[Path], numbers: range, placed: bool) -> None:
    """Returns when every one is counted and recorded. With no place, barcodes are looked for."""

    def submit(number: int) -> str:
        # Bytes after a JPEG's end make it another photo to the store, and the same to the decoder.
        content = photos[number % len(photos)].read_bytes() + str(number).encode()
        request = SubmitPlateRequest(reading=NewReading(content=content))
        if placed:
            sample = {"id": f"S{number}", "tests": [{"code": "TVC", "method": "iso-7218-2007"}]}
            api.call("SampleService/CreateSample", sample=sample)
            request.place.sample_id, request.place.dilution = f"S{number}", "1"
        reply = api.send("PlateService/SubmitPlate", request.SerializeToString())
        return Plate.FromString(reply.result()).id

    with ThreadPoolExecutor(SENDERS) as pool:
        plates = list(pool.map(submit, numbers))
    while api.call("PlateService/ListPlates", state="queued", page_size=1)["plates"]:
        time.sleep(0.2)
    assert api.call("PlateService/GetPlate", plate_id=plates[-1])["state"] == "counted"


def core_seconds(pids: dict[str, int]) -> dict[str, float]:
    spent: Counter[str] = Counter()
    for name, pid in pids.items():
        process = psutil.Process(pid)
        for member in (process, *process.children(recursive=True)):
            spent[name] += sum(member.cpu_times()[:4])  # type: ignore[assignment]
    return dict(spent)


def measure(
    api: Api, pids: dict[str, int], photos: list[Path], plates: int, placed: bool = True
) -> tuple[float, str]:
    submit_all(api, photos, range(-WARM_UP, 0), placed)
    before, began = core_seconds(pids), time.perf_counter()
    submit_all(api, photos, range(plates), placed)
    rate, after = plates / (time.perf_counter() - began), core_seconds(pids)
    costs = (f"{name} {1000 * (after[name] - before[name]) / plates:.0f}" for name in pids)
    return rate, ", ".join(costs)


def writing_seconds(api: Api, photos: list[Path], first: int) -> float:
    """At most how long a plate and its sample keep other writers waiting, when sent one by one."""

    def spent() -> float:
        calls = partial(api.metric, "platecount_rpc_seconds_sum")
        stages = partial(api.metric, "platecount_stage_seconds_sum")
        intake = calls(method="CreateSample") + calls(method="SubmitPlate") - stages(stage="store")
        return intake + stages(stage="record")

    before = spent()
    for number in range(first, first + len(photos)):
        submit_all(api, photos, range(number, number + 1), placed=True)
    return (spent() - before) / len(photos)


def database_bytes(stack: Stack) -> int:
    with closing(Database(stack.database_url)) as database, database.begin_read() as connection:
        return int(connection.scalar(text("SELECT pg_database_size(current_database())")))


def main(folder: Path, plates: int = 150) -> None:
    """The callers share the cores with the servers. Run it on an idle machine."""
    photos = photo_sets.large(folder)
    count(photos[:2])
    command = plates / count(photos, plates).seconds
    rows = {"`platecount count`": (command, "")}
    with ExitStack() as held:
        for name, placed in (("`platecount serve`", True), ("The same, with no place", False)):
            gateway = Gateway(held)
            rows[name] = measure(gateway, {"all": gateway.process.pid}, photos, plates, placed)
        stored = sum(
            path.stat().st_size for path in gateway.folder.glob("objects/**/*") if path.is_file()
        )
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch).chmod(0o755)
        with Stack(Path(scratch)) as stack:
            empty, public = database_bytes(stack), stack.gateway()
            api = Api(public.address, public.url, public.token(Role.ADMIN))
            pids = {part: process.pid for part, process in stack.processes.items()}
            rows["The stack"] = measure(api, pids, photos, plates)
            grown = database_bytes(stack) - empty
            writing = writing_seconds(api, photos, plates)
    print(f"| {plates} large photos | Plates a second | Of the command's | Core-ms a plate |")
    print("|---|---|---|---|")
    for name, (rate, costs) in rows.items():
        print(f"| {name} | {rate:.1f} | {rate / command:.0%} | {costs} |")
    number, photo = plates + WARM_UP, sum(path.stat().st_size for path in photos) / len(photos)
    print(f"\nA plate takes {grown / number / 1e3:.1f} kB in PostgreSQL.")
    print(f"Writing it there takes at most {writing * 1000:.0f} ms.")
    print(f"In the store it takes {stored / number / 1e3:,.0f} kB; a photo, {photo / 1e3:,.0f}.")


if __name__ == "__main__":
    typer.run(main)
