"""Named processes, each with its log: starting, signalling, stopping and killing them."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from deploy.local.tools import Launch

STOP_SECONDS = 40


class Processes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.processes: dict[str, subprocess.Popen[bytes]] = {}

    def run(self, part: str, launch: Launch) -> None:
        with (self.folder / f"{part}.log").open("ab") as log:
            self.processes[part] = subprocess.Popen(
                launch.command,
                env=os.environ | launch.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def family(self, part: str) -> list[psutil.Process]:
        """PostgreSQL and Triton do their work in children."""
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(self.processes[part].pid)
            return [parent, *parent.children(recursive=True)]
        return []

    def signal_family(self, part: str, number: signal.Signals) -> None:
        for member in self.family(part):
            with suppress(psutil.NoSuchProcess):
                member.send_signal(number)

    def stop(self, *parts: str) -> list[int]:
        """Stops them cleanly if they will, and returns their exit statuses."""
        for part in parts:
            # To PostgreSQL, SIGTERM means waiting for every client to leave.
            clean = signal.SIGINT if part == "postgres" else signal.SIGTERM
            self.processes[part].send_signal(clean)
        for part in parts:
            with suppress(subprocess.TimeoutExpired):
                self.processes[part].wait(STOP_SECONDS)
        return self.kill(*parts)

    def kill(self, *parts: str) -> list[int]:
        for part in parts:
            if (process := self.processes[part]).poll() is None:
                # Held still first, so that it starts no child between the listing and the kill.
                process.send_signal(signal.SIGSTOP)
                mapped = psutil.Process(process.pid).memory_maps()
                self.signal_family(part, signal.SIGKILL)
                # A killed Triton would leave these in memory until the machine restarts.
                for path in (each.path for each in mapped):
                    if path.startswith("/dev/shm/triton_"):
                        Path(path).unlink(missing_ok=True)
        return [self.processes.pop(part).wait() for part in parts]
