"""The collar around flown ground, and the holes in it, which files often fail to flag as no data.

A collar is pure black and joined to the file's edge. Shadows and dark water are one or the other at most.
A white collar is found as a black one in the negative, and only in a file that has a white corner.
"""

import math
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray
from rasterio.io import DatasetReader
from rasterio.windows import Window
from scipy import ndimage

from consensus.classes import Flags
from imagery.ingest.bands import Bands, Planes, read_colours
from imagery.ingest.holes import Holes

BLACK = 3
NEAR_BLACK = 24
"""How bright JPEG leaves the collar beside the imagery."""
CORE_SIDE = 5
"""A black square this wide is no chance dark pixel."""
EDGE_CONTACT = 64
"""Pixels of the file's edge that a collar runs along, at least."""
LOSSY_FRINGE = 16
LOSSLESS_FRINGE = 6
OUTLINE_SIDE = 1024
MARGIN = EDGE_CONTACT + LOSSY_FRINGE + 2
"""How far around a pixel the rule looks. Read this much more, and the answer is the same in every window."""


def has_white_corner(dataset: DatasetReader, bands: Bands) -> bool:
    """Overexposed roofs and sand are pure white too, and often lie on an edge; seldom in a corner."""
    side = min(CORE_SIDE, *dataset.shape)
    corners = product((0, dataset.height - side), (0, dataset.width - side))
    squares = (read_colours(dataset, bands, Window(left, top, side, side))[0] for top, left in corners)
    return any(square.min() >= 255 - BLACK for square in squares)


class Collar:
    """A black one takes in the holes. A white patch inside a file is a roof."""

    def __init__(
        self,
        dataset: DatasetReader,
        bands: Bands,
        meters_per_pixel: float | None,
        *,
        white: bool,
        holes_only: bool,
    ) -> None:
        self._dataset = dataset
        self._bands = bands
        self._white, self._holes_only = white, holes_only
        compression = dataset.tags(ns="IMAGE_STRUCTURE").get("COMPRESSION", "")
        self._lossy = dataset.driver in ("JPEG", "JP2OpenJPEG", "WEBP") or compression.endswith(
            ("JPEG", "WEBP")
        )
        self._contact = max(CORE_SIDE, min(EDGE_CONTACT, min(dataset.shape) // 4))
        self._holes = Holes(meters_per_pixel, lossy=self._lossy)

    def within(self, window: Window, colours: Planes, flagged_valid: Flags) -> Flags | None:
        """The collar's pixels in `window`, or None if there are none."""
        brightness = self._brightness(colours)
        black: Flags = brightness <= BLACK
        if not self._lossy:
            black &= flagged_valid
        if not black.any():
            return None
        squares = _squares(black)
        core = np.zeros_like(black)
        if not self._holes_only:
            if squares.any():
                core = squares & self._near_outline(window)
            self._add_edge_runs(core, black, window)
        if not self._white and (squares & ~core).any():
            core |= squares & self._near_holes(window)
        if not core.any():
            return None
        if not self._lossy:
            return _grown(core, LOSSLESS_FRINGE) & black
        # One more pixel, because the last one mixes collar and ground.
        return _grown(_grown(core, LOSSY_FRINGE) & (brightness <= NEAR_BLACK), 1)

    def _brightness(self, colours: Planes) -> NDArray[np.uint8]:
        brightness: NDArray[np.uint8] = ~colours.min(axis=0) if self._white else colours.max(axis=0)
        return brightness

    def _add_edge_runs(self, core: Flags, black: Flags, window: Window) -> None:
        """A collar can taper to a line along the edge, too thin for a square."""
        (top, bottom), (left, right) = window.toranges()
        height, width = self._dataset.shape
        for on_edge, core_line, black_line in (
            (top == 0, core[0], black[0]),
            (bottom == height, core[-1], black[-1]),
            (left == 0, core[:, 0], black[:, 0]),
            (right == width, core[:, -1], black[:, -1]),
        ):
            if on_edge:
                core_line |= ndimage.binary_opening(black_line, np.ones(self._contact))

    def _near_outline(self, window: Window) -> Flags:
        (top, bottom), (left, right) = window.toranges()
        rows = np.arange(top, bottom) * self._outline.shape[0] // self._dataset.height
        columns = np.arange(left, right) * self._outline.shape[1] // self._dataset.width
        near: Flags = self._outline[rows][:, columns]
        return near

    def _near_holes(self, window: Window) -> Flags:
        """It reads further around for itself, so that a window with nothing black need not."""
        (top, bottom), (left, right) = window.toranges()
        (height, width), reach = self._dataset.shape, self._holes.reach
        x, y = max(0, left - reach), max(0, top - reach)
        wider = Window(x, y, min(width, right + reach) - x, min(height, bottom + reach) - y)
        colours, valid = read_colours(self._dataset, self._bands, wider)
        brightness = self._brightness(colours)
        if not self._lossy:
            brightness[~valid] = 255
        return self._holes.around(brightness)[top - y : bottom - y, left - x : right - x]

    @cached_property
    def _outline(self) -> Flags:
        """A small picture of the whole file: where black is joined to the edge. Read only if needed."""
        step = math.ceil(max(self._dataset.shape) / OUTLINE_SIDE)
        shape = (math.ceil(self._dataset.height / step), math.ceil(self._dataset.width / step))
        colours, valid = read_colours(self._dataset, self._bands, shape=shape)
        regions, count = ndimage.label((self._brightness(colours) <= BLACK) | ~valid, np.ones((3, 3)))
        edge = np.concatenate([regions[0], regions[-1], regions[:, 0], regions[:, -1]])
        is_collar = np.bincount(edge, minlength=count + 1) * step >= self._contact
        is_collar[0] = False
        return _grown(is_collar[regions], 3)


def _squares(black: Flags) -> Flags:
    """The centres of wholly black squares."""
    centres = np.zeros_like(black)
    if min(black.shape) >= CORE_SIDE:
        inner = black
        for _ in range(CORE_SIDE - 1):
            inner = inner[1:] & inner[:-1]
            inner = inner[:, 1:] & inner[:, :-1]
        reach = CORE_SIDE // 2
        centres[reach:-reach, reach:-reach] = inner
    return centres


def _grown(flags: Flags, pixels: int) -> Flags:
    grown: Flags = ndimage.maximum_filter(flags, 2 * pixels + 1)
    return grown
