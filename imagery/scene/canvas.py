"""The scene while it is drawn: colour, height and true class, all addressed in metres."""

import math
from typing import cast

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from PIL import Image, ImageChops, ImageDraw, ImageFilter

from consensus.classes import NO_DEBRIS
from imagery.scene.shapes import Points, noise

HEIGHT_LEVELS_PER_METER = 16
SUN = np.array([-math.sqrt(0.5), -math.sqrt(0.5)])
"""Towards the light. It is in the north-west because the eye then reads heights as heights, not pits."""
SHADOW_TINT = (100, 110, 132)
HAZE = (0.8, 0.16, 0.02, 7, 0.06, 0.88, 0.02, 8, 0.06, 0.16, 0.74, 11)
"""A colour matrix: the air between plane and ground greys colours and lifts shadows."""
GRAIN_SIDE = 701


class Canvas:
    def __init__(self, ground: Image.Image, pixels_per_meter: float) -> None:
        self.scale = pixels_per_meter
        self.colour = ground
        self.heights = Image.new("L", ground.size)
        self.classes = Image.new("L", ground.size, NO_DEBRIS)
        self._colour_pen = ImageDraw.Draw(self.colour, "RGBA")
        self._height_pen = ImageDraw.Draw(self.heights)
        self._class_pen = ImageDraw.Draw(self.classes)

    def fill(self, outline: Points, colour: ArrayLike, height: float | None = None) -> None:
        """A fourth value in `colour` is its opacity."""
        self.fill_many(outline[None], np.asarray(colour)[None], None if height is None else [height])

    def fill_many(self, outlines: Points, colours: ArrayLike, heights: ArrayLike | None = None) -> None:
        polygons = self._in_pixels(outlines)
        for polygon, colour in zip(polygons, np.clip(colours, 0, 255).astype(int).tolist(), strict=True):
            self._colour_pen.polygon(polygon, tuple(colour))
        if heights is not None:
            levels = (np.asarray(heights) * HEIGHT_LEVELS_PER_METER).astype(int).tolist()
            for polygon, level in zip(polygons, levels, strict=True):
                self._height_pen.polygon(polygon, level)

    def stroke(self, path: Points, colour: tuple[int, ...], width: float) -> None:
        """A line thinner than a pixel is drawn fainter instead."""
        opacity = (colour[3] if len(colour) > 3 else 255) * min(1, width * self.scale)
        pixels = max(1, round(width * self.scale))
        self._colour_pen.line(self._in_pixels(path[None])[0], (*colour[:3], int(opacity)), pixels)

    def label(self, outlines: Points, value: int) -> None:
        for polygon in self._in_pixels(outlines):
            self._class_pen.polygon(polygon, value)

    def height_at(self, point: Points) -> float:
        x, y = int(point[0] * self.scale), int(point[1] * self.scale)
        inside = 0 <= x < self.heights.width and 0 <= y < self.heights.height
        return cast(int, self.heights.getpixel((x, y))) / HEIGHT_LEVELS_PER_METER if inside else 0

    def stamp(self, centre: Points, sprite: Image.Image, heights: Image.Image) -> None:
        """Puts an RGBA sprite over everything. What it hides is no longer debris."""
        left, top = (centre * self.scale - np.array(sprite.size) / 2).astype(int).tolist()
        box = (left, top, left + sprite.width, top + sprite.height)
        self.colour.paste(sprite, box, sprite)
        self.heights.paste(ImageChops.lighter(self.heights.crop(box), heights), box)
        self.classes.paste(NO_DEBRIS, box, heights.point(lambda level: 255 * (level > 0)))

    def photograph(self, rng: Generator) -> Image.Image:
        """Adds what a camera would see: shadows, stains, grain, haze and a lens's softness."""
        shaded = ImageChops.multiply(self.colour, Image.new("RGB", self.colour.size, SHADOW_TINT))
        lit = Image.composite(shaded, self.colour, self._shadows())
        stained = ImageChops.overlay(lit, self._grain(rng)).convert("RGB", HAZE)
        return stained.filter(ImageFilter.Kernel((3, 3), (1, 3, 1, 3, 14, 3, 1, 3, 1)))

    def _shadows(self) -> Image.Image:
        """Drags the heights away from the sun, sinking as they go; what ends up covered is in shade."""
        heights = np.asarray(self.heights)
        ceiling = heights.copy()
        shift = 1
        while (drop := math.ceil(shift * 2.4 * HEIGHT_LEVELS_PER_METER / self.scale)) < 160:
            dragged = np.maximum(ceiling[:-shift, :-shift], drop) - drop
            np.maximum(ceiling[shift:, shift:], dragged, out=ceiling[shift:, shift:])
            shift *= 2
        return Image.fromarray(np.minimum(ceiling - heights, 5) * np.uint8(51))

    def _grain(self, rng: Generator) -> Image.Image:
        patch = noise(rng, (GRAIN_SIDE, GRAIN_SIDE), 1, 0.3 * self.scale, 1.2 * self.scale)
        levels = (128 + 4.6 * patch).astype(np.uint8)
        width, height = self.colour.size
        mirrored = np.pad(levels, ((0, height), (0, width)), mode="symmetric")
        return Image.fromarray(mirrored[:height, :width]).convert("RGB")

    def _in_pixels(self, outlines: Points) -> list[list[float]]:
        pixels: list[list[float]] = (outlines * self.scale).reshape(-1, 2 * outlines.shape[1]).tolist()
        return pixels
