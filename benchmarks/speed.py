"""Times a batch of large photos through `platecount count`, against OpenCFU in the same run."""

import subprocess
import sys
from pathlib import Path
from timeit import timeit

import typer

from benchmarks import opencfu
from platecount.core import photos


def main(folder: Path) -> None:
    """Both programs are timed as whole processes, start-up included. Run it on an idle machine."""
    files = photos.photos_in(folder)
    command = [sys.executable, "-m", "platecount.cli", "count", "--json", str(folder)]
    ours = timeit(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), number=1
    ) / len(files)
    theirs = timeit(lambda: [opencfu.run(file, "reg") for file in files], number=1) / len(files)
    print(f"A plate: platecount {ours * 1000:.0f} ms, OpenCFU {theirs * 1000:.0f} ms.")
    print(f"platecount is {theirs / ours:.1f} times faster.")


if __name__ == "__main__":
    typer.run(main)
