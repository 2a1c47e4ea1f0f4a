"""The renderer's randomness."""

import numpy as np

from platecount.training.synthetic.primitives import colour, rotation
from platecount_common.arrays import Array


class Rng(np.random.Generator):
    """A seeded generator with the draws that the renderer makes most."""

    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        """As often near `low` as near `high`, in ratio."""
        return float(low * (high / low) ** self.random())

    def integer(self, low: int, high: int) -> int:
        return int(self.integers(low, high + 1))

    def sign(self) -> float:
        return 1.0 if self.chance(0.5) else -1.0

    def angle(self) -> float:
        return self.uniform(0, 2 * np.pi)

    def direction(self) -> Array:
        return rotation(self.angle())[:, 0]

    def tint(self, strength: float) -> Array:
        return colour(*np.exp(self.normal(0, strength, 3)))

    def pick(self, palette: list[tuple[float, float, float]], jitter: float) -> Array:
        shade: Array = colour(*palette[self.integers(len(palette))]) * self.tint(jitter)
        return shade.clip(0, 1)

    def wave(self, samples: int, knots: int) -> Array:
        """A smooth periodic signal of about unit spread."""
        spectrum = np.zeros(samples // 2 + 1, complex)
        knots = min(knots, samples // 2)
        spectrum[1 : knots + 1] = self.normal(size=knots) + 1j * self.normal(size=knots)
        return np.asarray(
            np.fft.irfft(spectrum, samples) * samples / (2 * np.sqrt(knots)), np.float32
        )
