"""Inference on NVIDIA Triton."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import tritonclient.grpc as triton
from tritonclient.utils import InferenceServerException

from platecount.core import calls
from platecount.core.arrays import Array
from platecount.core.errors import DeadlineError, UnavailableError
from platecount.core.inference import INPUT
from platecount.core.rpc.client import CHANNEL_OPTIONS
from platecount.core.rpc.tls import Tls


class TritonRuntime:
    """Make one for the life of the process: `tritonclient` leaks when clients come and go."""

    name = "triton"
    precision = "f32"

    def __init__(self, address: str, onnx: Mapping[str, Path], tls: Tls | None = None) -> None:
        credentials = tls.for_client() if tls else None
        self._client = triton.InferenceServerClient(
            address, creds=credentials, channel_args=CHANNEL_OPTIONS
        )
        self._versions = {name: path.parent.name for name, path in onnx.items()}

    def run(self, network: str, images: Array) -> dict[str, Array]:
        tensor = triton.InferInput(INPUT, list(images.shape), "UINT8")
        tensor.set_data_from_numpy(images)
        with _errors():
            reply = self._client.infer(
                network,
                [tensor],
                model_version=self._versions[network],
                request_id=calls.current().request_id,
                client_timeout=calls.seconds_left(),
            )
        outputs = {
            output.name: reply.as_numpy(output.name) for output in reply.get_response().outputs
        }
        # Beside the wrong numpy, Triton answers with empty tensors, which would count as 0.
        if not outputs or any(
            len(values) != len(images) or not values.size for values in outputs.values()
        ):
            raise UnavailableError(f"triton returned empty tensors for the {network}")
        return outputs

    def check(self) -> None:
        for network, version in self._versions.items():
            with _errors():
                ready = self._client.is_model_ready(
                    network, version, client_timeout=calls.PROBE_SECONDS
                )
            if not ready:
                raise UnavailableError(f"triton has not loaded version {version} of the {network}")


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except InferenceServerException as error:
        if "DEADLINE_EXCEEDED" in str(error.status()):
            raise DeadlineError("triton did not answer in time") from error
        raise UnavailableError(f"triton is unavailable: {error.message()}") from error
