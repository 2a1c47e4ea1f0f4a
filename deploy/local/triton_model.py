"""Runs an ONNX file in Triton's Python backend, for builds of Triton that lack ONNX Runtime."""

import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import triton_python_backend_utils as backend

# As in platecount.core.inference.local, which Triton's own interpreter cannot import.
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"
sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]

import openvino  # noqa: E402


class TritonPythonModel:
    def initialize(self, arguments: dict[str, str]) -> None:
        self._input = json.loads(arguments["model_config"])["input"][0]["name"]
        options = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
        self._model = openvino.Core().compile_model(
            Path(__file__).with_name("model.onnx"), "CPU", options
        )

    def execute(self, requests: list[Any]) -> list[Any]:
        return [self._answer(request) for request in requests]

    def _answer(self, request: Any) -> Any:
        outputs = self._model(backend.get_input_tensor_by_name(request, self._input).as_numpy())
        tensors = [
            backend.Tensor(port.any_name, np.ascontiguousarray(values))
            for port, values in outputs.items()
        ]
        return backend.InferenceResponse(tensors)
