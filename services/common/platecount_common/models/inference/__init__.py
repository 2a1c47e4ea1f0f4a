"""Runs a bundle's networks: in this process, or on Triton."""

from typing import Protocol

from platecount_common.arrays import Array

INPUT = "images"


class Runtime(Protocol):
    name: str
    precision: str

    def run(self, network: str, images: Array) -> dict[str, Array]:
        """The outputs, by name, for a `uint8` batch (N, H, W, 3). Safe to call from threads."""

    def check(self) -> None:
        """Raises unless the networks can run."""
