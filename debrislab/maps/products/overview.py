"""The whole map as one picture of bounded size, and close-ups of its worst areas."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from PIL import ImageEnhance

from consensus.classes import DEBRIS_CLASSES, Mask
from debrislab.maps.products.cells import CELL_METERS, Cells
from debrislab.maps.products.ground import Bounds
from debrislab.maps.products.views import CLASS_COLOURS, Colour, Frame, View
from debrislab.maps.products.worst import cell_centre
from debrislab.maps.raster.blocks import FinishedBlocks
from imagery.progress import Progress

OVERVIEW_PIXELS = 1500
MAX_ASPECT = 3
CLASSES_UP_TO_METERS = 2000
"""On a wider map a pile is under a pixel on paper, so squares are coloured by their cover instead."""
SQUARES_ACROSS = 120
COVER_STEPS = tuple(factor * 10.0**power for power in range(-7, 0) for factor in (1, 3))
COVER_COLOURS = ((255, 224, 102), (253, 152, 39), (227, 50, 28), (128, 0, 38))
COVER_ALPHA = 225
CLOSE_UP_METERS = 150
CLOSE_UP_PIXELS = 450


class CoverSquares:
    """Debris in squares of whole cells, which are as large as it takes to be seen on the overview."""

    def __init__(self, extent: Bounds) -> None:
        west, south, east, north = extent
        self.cells_a_side = math.ceil(max(east - west, north - south) / CELL_METERS / SQUARES_ACROSS)
        self.meters = self.cells_a_side * CELL_METERS
        self._first, last = (np.array(extent) // self.meters).astype(np.int64).reshape(2, 2)
        self._m2 = np.zeros(last - self._first + 1)

    def add(self, cells: Cells) -> None:
        np.add.at(self._m2, tuple((cells.places // self.cells_a_side - self._first).T), cells.debris_m2)

    @property
    def bounds(self) -> Bounds:
        west, south, east, north = np.r_[self._first, self._first + self._m2.shape] * self.meters
        return west, south, east, north

    def levels(self) -> tuple[Mask, list[str]]:
        """North up, 0 where there is no debris, and the names of the levels from 1.

        The scale follows the worst square, so that sparse debris gets the whole range of colours.
        """
        cover = self._m2.T[::-1] / self.meters**2
        needed = len(COVER_COLOURS) - 1
        top = max(int(np.searchsorted(COVER_STEPS, cover.max())), needed)
        steps = COVER_STEPS[top - needed : top]
        percent = [np.format_float_positional(100 * step, 6, trim="-") for step in steps]
        names = [f"{low} to {high}%" for low, high in pairwise(percent)]
        levels = np.searchsorted([0, *steps], cover).astype(np.uint8)
        return levels, [f"under {percent[0]}%", *names, f"over {percent[-1]}%"]


def draw_views(
    blocks: FinishedBlocks,
    extent: Bounds,
    squares: CoverSquares,
    worst: Sequence[dict[str, Any]],
    progress: Progress,
) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The overview of `extent` with its legend, and a close-up of each of the worst areas."""
    whole = View(_overview_frame(extent))
    close = [View(Frame.around(*cell_centre(area), CLOSE_UP_METERS, CLOSE_UP_PIXELS)) for area in worst]
    by_class = max(extent[2] - extent[0], extent[3] - extent[1]) <= CLASSES_UP_TO_METERS
    listed = list(blocks)
    for done, block in enumerate(listed):
        progress("Drawing the report", done, len(listed))
        bounds = blocks.grid.bounds(block)
        showing = [view for view in (whole, *close) if view.shows(bounds)]
        if showing:
            picture = blocks.preview(block)
            for view in showing:
                view.draw_imagery(bounds, picture)
        if marking := [view for view in showing if by_class or view is not whole]:
            classes = blocks.classes(block)
            for view in marking:
                view.draw_marks(bounds, classes)
    overview = _with_classes(whole) if by_class else _with_cover(whole, squares)
    return overview, [view.as_data() for view in close]


def _overview_frame(extent: Bounds) -> Frame:
    """A narrow strip is widened, to leave room for the scale bar and the numbers."""
    west, south, east, north = extent
    sides = np.array([east - west, north - south])
    pixel = sides.max() / OVERVIEW_PIXELS
    size = np.ceil(np.maximum(sides, sides.max() / MAX_ASPECT) / pixel - 1e-6).astype(int)
    middle, half = np.array([west + east, south + north]) / 2, size * pixel / 2
    return Frame(tuple(np.r_[middle - half, middle + half].tolist()), *size.tolist())


def _with_classes(view: View) -> dict[str, Any]:
    return view.as_data() | {"square_side": None, "legend": class_legend()}


def _with_cover(view: View, squares: CoverSquares) -> dict[str, Any]:
    levels, names = squares.levels()
    view.draw_marks(squares.bounds, levels)
    # Bare soil and roofs would pass for the marks' own colours.
    view.imagery = ImageEnhance.Color(view.imagery).enhance(0.35)
    described = {"square_side": squares.meters, "legend": _legend(names, COVER_COLOURS)}
    return view.as_data(COVER_COLOURS, COVER_ALPHA) | described


def class_legend() -> list[dict[str, str]]:
    return _legend([debris_class.name for debris_class in DEBRIS_CLASSES], CLASS_COLOURS)


def _legend(names: Sequence[str], colours: Sequence[Colour]) -> list[dict[str, str]]:
    return [
        {"name": name, "colour": f"#{bytes(rgb).hex()}"} for name, rgb in zip(names, colours, strict=True)
    ]
