"""Outlines in metres, x to the east and y to the south, and the noise that roughens them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray
from PIL import Image

Points = NDArray[np.float64]
"""(..., 2) of x and y."""
Field = NDArray[np.floating]
"""(height, width) of numbers."""


@dataclass(frozen=True)
class Frame:
    """Coordinates of one object: `u` runs along `angle`, and `v` to its left."""

    origin: Points
    angle: float

    def at(self, uv: ArrayLike) -> Points:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        points: Points = self.origin + np.asarray(uv) @ np.array([[cos, sin], [sin, -cos]])
        return points

    def moved(self, u: float, v: float, turn: float = 0) -> "Frame":
        return Frame(self.at((u, v)), self.angle + turn)

    def box(self, u0: float, v0: float, u1: float, v1: float) -> Points:
        return self.at([(u0, v0), (u1, v0), (u1, v1), (u0, v1)])

    def centred(self, length: float, width: float) -> Points:
        return self.box(-length / 2, -width / 2, length / 2, width / 2)


def blob(rng: Generator, frame: Frame, length: float, width: float) -> Points:
    """A ragged ellipse."""
    angles = np.linspace(0, 2 * np.pi, 36, endpoint=False)
    lobes = np.arange(2, 8)[:, None]
    radius = 1 + (0.3 / lobes * np.sin(lobes * angles + rng.uniform(0, 7, lobes.shape))).sum(axis=0)
    return frame.at(np.stack([np.cos(angles) * length, np.sin(angles) * width], axis=1) * radius[:, None] / 2)


def noise(rng: Generator, shape: tuple[int, ...], *wavelengths: float) -> Field:
    """Smooth noise with a standard deviation near 1. Wavelengths are in pixels."""
    total = np.zeros(shape, np.float32)
    for wavelength in wavelengths:
        height, width = (length / max(1, wavelength) for length in shape)
        knots = Image.fromarray(rng.standard_normal((int(height) + 2, int(width) + 2), np.float32))
        total += np.asarray(
            knots.resize((shape[1], shape[0]), Image.Resampling.BICUBIC, (0, 0, width, height))
        )
    total /= 0.8 * math.sqrt(len(wavelengths))
    return total
