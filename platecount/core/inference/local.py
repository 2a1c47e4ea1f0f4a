"""Inference in this process, on OpenVINO."""

import os
import sys
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from platecount.core.arrays import Array
from platecount.core.inference import INPUT

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
# Importing openvino tries to load its model converter, which is slow and is the part that reports
# usage. An entry of None makes that optional import fail at once.
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402

_first_run = threading.Lock()
_has_run = threading.Event()


class LocalRuntime:
    name = "openvino"
    precision = "f32"

    def __init__(self, onnx: Mapping[str, Path], streams: int = 1, threads: int = 0) -> None:
        """`streams` calls run side by side and share `threads` threads (0: one a core)."""
        options = {
            "INFERENCE_PRECISION_HINT": self.precision,
            "NUM_STREAMS": str(streams),
            "INFERENCE_NUM_THREADS": threads,
            "ENABLE_CPU_PINNING": False,
        }
        core = openvino.Core()
        self._models = {
            name: core.compile_model(path, "CPU", options) for name, path in onnx.items()
        }
        self._idle: dict[str, list[Any]] = {name: [] for name in onnx}
        self._turns = threading.Semaphore(streams)

    def run(self, network: str, images: Array) -> dict[str, Array]:
        if _has_run.is_set():
            return self._run(network, images)
        # OpenVINO's bindings set themselves up on first use, and deadlock if two threads do so.
        with _first_run:
            outputs = self._run(network, images)
            _has_run.set()
        return outputs

    def _run(self, network: str, images: Array) -> dict[str, Array]:
        with self._turns:
            try:
                request = self._idle[network].pop()
            except IndexError:
                request = self._models[network].create_infer_request()
            outputs = request.infer({INPUT: images})
            self._idle[network].append(request)
        return {port.any_name: values for port, values in outputs.items()}

    def check(self) -> None:
        """The networks were compiled when this was made, and cannot go away."""
