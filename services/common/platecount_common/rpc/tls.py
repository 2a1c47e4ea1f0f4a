"""TLS for servers and clients."""

import os
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path

import grpc


@dataclass(frozen=True)
class Tls:
    """PEM files. A server with an authority demands a client certificate that it has signed."""

    certificate: Path | None = None
    key: Path | None = None
    authority: Path | None = None

    def for_server(self) -> grpc.ServerCredentials:
        assert self.key and self.certificate
        identity = (self.key.read_bytes(), self.certificate.read_bytes())
        return grpc.ssl_server_credentials(
            [identity], _read(self.authority), self.authority is not None
        )

    def for_client(self) -> grpc.ChannelCredentials:
        return grpc.ssl_channel_credentials(
            _read(self.authority), _read(self.key), _read(self.certificate)
        )


def _read(path: Path | None) -> bytes | None:
    return path.read_bytes() if path else None


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def client_tls(address: str) -> Tls | None:
    """A token leaves this machine only under TLS, unless PLATECOUNT_PLAINTEXT says otherwise."""
    if authority := os.environ.get("PLATECOUNT_CA_FILE"):
        return Tls(authority=Path(authority))
    plaintext = os.environ.get("PLATECOUNT_PLAINTEXT", "").lower() in ("1", "true", "yes")
    return None if plaintext or is_loopback(address.rpartition(":")[0]) else Tls()
