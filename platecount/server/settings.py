"""An installation's settings, from `PLATECOUNT_*` variables: see docs/serving.md."""

from pathlib import Path
from typing import Self

from pydantic import (
    Field,
    FilePath,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from platecount_common.errors import BadInputError, NotFoundError
from platecount_common.models.bundle import Bundle
from platecount_common.models.inference import Runtime
from platecount_common.process.batches import cores
from platecount_common.reasons import Reason
from platecount_common.rpc.tls import Tls
from platecount_common.storage import ObjectStore
from platecount_common.storage.folder import FolderStore
from platecount_gateway.database import FILE, Database, sqlite_url


class Deployment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="PLATECOUNT_", env_ignore_empty=True)

    detector: str = "127.0.0.1:50052"
    classifier: str = "127.0.0.1:50053"
    postproc: str = "127.0.0.1:50054"
    triton: str = ""
    database_url: SecretStr = SecretStr("")
    s3_url: str = ""
    inbox: str = "inbox"
    s3_bucket: str = "platecount"
    s3_access_key: str = ""
    s3_secret_key: SecretStr = SecretStr("")

    tls_certificate: FilePath | None = None
    tls_key: FilePath | None = None
    mtls_certificate: FilePath | None = None
    mtls_key: FilePath | None = None
    mtls_authority: FilePath | None = None
    plaintext: bool = False

    oidc_issuer: str = ""
    oidc_client_id: str = ""
    oidc_role_claim: str = "roles"
    session_hours: PositiveFloat = 12
    signing_minutes: PositiveFloat = 5

    upload_minutes: PositiveFloat = 60
    lease_seconds: PositiveFloat = 30
    settle_seconds: PositiveFloat = 2

    counts_at_once: int = Field(default=cores() + 1, ge=1, le=64)
    most_queued: PositiveInt = 5000
    probe_port: int | None = Field(default=None, ge=0, le=65535)

    @model_validator(mode="after")
    def _has_whole_sets_of_files(self) -> Self:
        for prefix in ("tls", "mtls"):
            given = {name: value for name, value in self if name.startswith(prefix)}
            if any(given.values()) and not all(given.values()):
                raise ValueError(
                    f"set all of PLATECOUNT_{', PLATECOUNT_'.join(given).upper()}, or none"
                )
        return self

    @classmethod
    def from_environment(cls) -> "Deployment":
        try:
            return cls()
        except ValidationError as error:
            problems = [
                "".join(f"PLATECOUNT_{str(n).upper()}: " for n in e["loc"][:1]) + e["msg"]
                for e in error.errors()
            ]
            raise BadInputError("; ".join(problems), Reason.SETTING_INVALID) from None

    @property
    def public_tls(self) -> Tls | None:
        return Tls(self.tls_certificate, self.tls_key) if self.tls_key else None

    @property
    def mutual_tls(self) -> Tls | None:
        return (
            Tls(self.mtls_certificate, self.mtls_key, self.mtls_authority)
            if self.mtls_key
            else None
        )

    def database(self, data_dir: Path, create: bool = True, migrate: bool = True) -> Database:
        url = self.database_url.get_secret_value()
        if not (url or create or (data_dir / FILE).exists()):
            raise NotFoundError(
                f"there are no records in {data_dir}: give the server's --data-dir",
                Reason.RECORDS_MISSING,
            )
        return Database(url or sqlite_url(data_dir), migrate)

    def store(self, data_dir: Path) -> ObjectStore:
        if not self.s3_url:
            return FolderStore(data_dir / "objects")
        from platecount_common.storage.s3 import S3Store

        return S3Store(
            self.s3_url, self.s3_access_key, self.s3_secret_key.get_secret_value(), self.s3_bucket
        )

    def runtime(self, bundle: Bundle, networks: tuple[str, ...], streams: int) -> Runtime:
        onnx = {name: bundle.onnx[name] for name in networks}
        if self.triton:
            from platecount_common.models.inference.triton import TritonRuntime

            return TritonRuntime(self.triton, onnx, self.mutual_tls)
        from platecount.server.local import prepare
        from platecount_common.models.inference.local import LocalRuntime

        # Now, so that a server whose model cannot run never says that it is ready.
        prepare(runtime := LocalRuntime(onnx, streams), bundle, networks)
        return runtime
