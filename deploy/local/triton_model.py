"""Stands in for Triton's ONNX Runtime backend, which the build in NVIDIA's wheel lacks.

Triton runs a backend that is only a model.py, so it serves the stock repository as it is.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as backend

# As in platecount_common.models.inference.local, which Triton's own interpreter cannot import.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        self._input = json.loads(arguments["model_config"])["input"][0]["name"]
        onnx = Path(arguments["model_repository"], arguments["model_version"], "model.onnx")
        # Triton runs two instances of each network, and whole plates share cores best.
        options = {
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": max((os.cpu_count() or 1) // 2, 1),
            "ENABLE_CPU_PINNING": False,
        }
        self._model = openvino.Core().compile_model(onnx, "CPU", options)

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        outputs = self._model(backend.get_input_tensor_by_name(request, self._input).as_numpy())
        tensors = [
            backend.Tensor(port.any_name, np.ascontiguousarray(values))
            for port, values in outputs.items()
        ]
        return backend.InferenceResponse(tensors)
