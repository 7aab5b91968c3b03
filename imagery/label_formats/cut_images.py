"""A label made on a large plain image, cut as ingest cut that image."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from consensus.classes import NO_DATA, Mask
from consensus.errors import DebrislabError
from imagery.ingest.plain import UNSCALED_TILE_PIXELS
from imagery.label_formats import limits

PART_NAME = re.compile(r"(?P<image>.+)_r(?P<row>[0-9]{2,})_c(?P<column>[0-9]{2,})")


@dataclass(frozen=True)
class ImagePart:
    row: int
    column: int
    shape: tuple[int, int]
    meters_per_pixel: float | None


@dataclass(frozen=True)
class CutImage:
    height: int
    width: int
    meters_per_pixel: float | None

    def upright(self, parts: Sequence[ImagePart]) -> "CutImage":
        """As people see it. A camera may have stored it on its side, which only its parts still show."""
        if self.height * self.width > limits.MAX_PIXELS:
            raise DebrislabError(
                f"Its image has over {limits.MAX_PIXELS:,} pixels, the limit. Label the tiles instead."
            )
        for image in (self, CutImage(self.width, self.height, self.meters_per_pixel)):
            if all(map(image._holds, parts)):
                return image
        raise DebrislabError("Its image's tiles do not add up to that image. Label the tiles instead.")

    def cut(self, mask: Mask, part: ImagePart) -> Mask:
        (top, bottom), (left, right) = self._spans(part)
        pixels = mask[top:bottom, left:right]
        if self.meters_per_pixel is None:
            return pixels
        scale = part.shape[0] / self._side(part)
        height, width = (max(1, round(length * scale)) for length in pixels.shape)
        square = np.full(part.shape, NO_DATA, np.uint8)
        resized = Image.fromarray(pixels).resize((width, height), Image.Resampling.NEAREST)
        square[:height, :width] = np.asarray(resized)
        return square

    def _side(self, part: ImagePart) -> int:
        if self.meters_per_pixel and part.meters_per_pixel:
            return round(part.meters_per_pixel * part.shape[0] / self.meters_per_pixel)
        return UNSCALED_TILE_PIXELS

    def _spans(self, part: ImagePart) -> list[tuple[int, int]]:
        counts = [math.ceil(length / self._side(part)) for length in (self.height, self.width)]
        return [
            (length * number // count, length * (number + 1) // count)
            for length, number, count in zip(
                (self.height, self.width), (part.row, part.column), counts, strict=True
            )
        ]

    def _holds(self, part: ImagePart) -> bool:
        (top, bottom), (left, right) = self._spans(part)
        fits = self.meters_per_pixel is not None or part.shape == (bottom - top, right - left)
        return fits and bottom <= self.height and right <= self.width
