"""Where a service finds the others, read from `PLATECOUNT_*` environment variables."""

from pathlib import Path

from pydantic import PositiveFloat, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from platecount.core.bundle import Bundle
from platecount.core.errors import BadInputError
from platecount.core.inference import Runtime
from platecount.core.store import ObjectStore
from platecount.core.store.folder import FolderStore


class Deployment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PLATECOUNT_")

    detector: str = "127.0.0.1:50052"
    classifier: str = "127.0.0.1:50053"
    postproc: str = "127.0.0.1:50054"
    triton: str = ""
    s3_url: str = ""
    s3_bucket: str = "platecount"
    s3_access_key: str = ""
    s3_secret_key: SecretStr = SecretStr("")
    upload_minutes: PositiveFloat = 60

    @classmethod
    def from_environment(cls) -> "Deployment":
        try:
            return cls()
        except ValidationError as error:
            problems = [
                f"PLATECOUNT_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors()
            ]
            raise BadInputError("; ".join(problems)) from None

    def store(self, data_dir: Path) -> ObjectStore:
        if not self.s3_url:
            return FolderStore(data_dir / "objects")
        from platecount.core.store.s3 import S3Store

        return S3Store(
            self.s3_url, self.s3_access_key, self.s3_secret_key.get_secret_value(), self.s3_bucket
        )

    def runtime(self, bundle: Bundle, networks: tuple[str, ...], streams: int) -> Runtime:
        onnx = {name: bundle.onnx[name] for name in networks}
        if self.triton:
            from platecount.core.inference.triton import TritonRuntime

            return TritonRuntime(self.triton, onnx)
        from platecount.core.inference.local import LocalRuntime

        return LocalRuntime(onnx, streams)
