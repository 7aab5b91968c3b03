"""Pictures of a part of the map: its imagery, and transparent marks to lay over it."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image

from consensus.classes import DEBRIS_CLASSES, NO_DEBRIS, Mask
from debrislab.maps.products.ground import Bounds, Floats, Integers
from imagery.images import Picture

Colour = tuple[int, int, int]

BACKGROUND = (226, 229, 233)
CLASS_COLOURS = [debris_class.colour for debris_class in DEBRIS_CLASSES]
MARK_ALPHA = 150


@dataclass(frozen=True)
class Frame:
    """A rectangle of ground, north up, and its size as a picture."""

    bounds: Bounds
    width: int
    height: int

    @classmethod
    def around(cls, east: float, north: float, meters: float, pixels: int) -> "Frame":
        half = meters / 2
        return cls((east - half, north - half, east + half, north + half), pixels, pixels)

    def centres(self) -> tuple[Floats, Floats]:
        """The eastings of the picture's columns, and the northings of its rows."""
        west, south, east, north = self.bounds
        across, down = ((np.arange(count) + 0.5) / count for count in (self.width, self.height))
        return west + across * (east - west), north - down * (north - south)


class View:
    """Drawn a block at a time."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.imagery = Image.new("RGB", (frame.width, frame.height), BACKGROUND)
        self.marks: Mask = np.full((frame.height, frame.width), NO_DEBRIS, np.uint8)
        self._eastings, self._northings = frame.centres()

    def shows(self, bounds: Bounds) -> bool:
        return all(len(pixels) for pixels in self._pixels_in(bounds))

    def draw_imagery(self, bounds: Bounds, picture: Picture) -> None:
        (columns, rows), (west, south, east, north) = self._pixels_in(bounds), bounds
        half = (self.frame.bounds[2] - self.frame.bounds[0]) / self.frame.width / 2
        across = (self._eastings[columns[[0, -1]]] + (-half, half) - west) / (east - west)
        down = (north - self._northings[rows[[0, -1]]] + (-half, half)) / (north - south)
        (left, right), (top, bottom) = np.clip([across, down], 0, 1) * len(picture.valid)
        image = Image.fromarray(picture.pixels)
        if not picture.valid.all():
            image.paste(BACKGROUND, mask=Image.fromarray(~picture.valid))
        part = image.resize(
            (len(columns), len(rows)), Image.Resampling.BICUBIC, (left, top, right, bottom), 2
        )
        self.imagery.paste(part, (columns[0], rows[0]))

    def draw_marks(self, bounds: Bounds, values: Mask) -> None:
        """Each pixel takes the value at its centre: classes are never blended."""
        (columns, rows), (west, south, east, north) = self._pixels_in(bounds), bounds
        height, width = values.shape
        across = ((self._eastings[columns] - west) / (east - west) * width).astype(int).clip(max=width - 1)
        down = ((north - self._northings[rows]) / (north - south) * height).astype(int).clip(max=height - 1)
        self.marks[np.ix_(rows, columns)] = values[np.ix_(down, across)]

    def as_data(self, colours: Sequence[Colour] = CLASS_COLOURS, alpha: int = MARK_ALPHA) -> dict[str, Any]:
        """With its two pictures as data: addresses, which a page needs no other file to show."""
        buffer = io.BytesIO()
        self.imagery.save(buffer, "JPEG", quality=80)
        return {
            "bounds": self.frame.bounds,
            "imagery": _data_address("jpeg", buffer.getvalue()),
            "marks": _data_address("png", encode_marks(self.marks, colours, alpha)),
        }

    def _pixels_in(self, bounds: Bounds) -> tuple[Integers, Integers]:
        west, south, east, north = bounds
        return (
            np.flatnonzero((self._eastings >= west) & (self._eastings < east)),
            np.flatnonzero((self._northings >= south) & (self._northings < north)),
        )


def encode_marks(values: Mask, colours: Sequence[Colour] = CLASS_COLOURS, alpha: int = MARK_ALPHA) -> bytes:
    """A PNG in which value 1 has the first colour, and so on. Any other value is clear."""
    image = Image.fromarray(values * (values <= len(colours)))
    image.putpalette([0, 0, 0, 0, *(part for colour in colours for part in (*colour, alpha))], "RGBA")
    buffer = io.BytesIO()
    image.save(buffer, "PNG")
    return buffer.getvalue()


def _data_address(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
