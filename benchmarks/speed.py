"""Times a batch of large photos through `platecount count`, against OpenCFU in the same run."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import typer

from benchmarks import opencfu
from platecount.core import photos


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main(folder: Path) -> None:
    """Both programs are timed as whole processes, start-up included. Run it on an idle machine."""
    files = photos.photos_in(folder)
    command = [sys.executable, "-m", "platecount.cli", "count", "--json", str(folder)]
    ours = seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL)) / len(
        files
    )
    theirs = seconds(lambda: [opencfu.run(file, "reg") for file in files]) / len(files)
    print(
        f"{len(files)} photos. A plate: platecount {ours * 1000:.0f} ms, OpenCFU {theirs * 1000:.0f} ms."
    )
    print(f"platecount is {theirs / ours:.1f} times faster.")


if __name__ == "__main__":
    typer.run(main)
