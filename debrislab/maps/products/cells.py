"""The 50 m grid of debris cover. Its cells lie on multiples of 50 m, wherever the blocks end."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from consensus.classes import HIGH, LOW
from debrislab.maps.products.counting import CLASSES, PixelCounter
from debrislab.maps.products.ground import Floats, Integers, pixel_centres, pixel_m2
from debrislab.maps.raster.blocks import Block, BlockGrid

CELL_METERS = 50


def area_columns(m2: Floats) -> dict[str, Floats]:
    """The figures that every file gives of a piece of ground, from its square metres by class."""
    mapped, debris = m2.sum(axis=-1), m2[..., LOW] + m2[..., HIGH]
    return {
        "mapped_m2": mapped.round(2),
        "low_m2": m2[..., LOW].round(2),
        "high_m2": m2[..., HIGH].round(2),
        "debris_m2": debris.round(2),
        "debris_share": (debris / np.where(mapped > 0, mapped, 1)).round(8),
    }


def area_figures(m2: Floats) -> dict[str, float]:
    return {name: float(value) for name, value in area_columns(m2).items()}


@dataclass(frozen=True)
class Cells:
    places: Integers
    """(cells, 2): column and row. Rows count northwards."""
    m2: Floats
    """(cells, 3), by class."""

    @classmethod
    def of(cls, m2_by_place: dict[tuple[int, int], Floats]) -> Self:
        places = np.array(list(m2_by_place), np.int64).reshape(-1, 2)
        return cls(places, np.array(list(m2_by_place.values())).reshape(-1, len(CLASSES)))

    @property
    def debris_m2(self) -> Floats:
        return self.m2[:, LOW] + self.m2[:, HIGH]


class CellTally:
    """Takes blocks in reading order, and holds a cell only until no later block can reach it."""

    def __init__(self, grid: BlockGrid) -> None:
        self._grid, self._block_row = grid, 0
        self._open: dict[tuple[int, int], Floats] = defaultdict(lambda: np.zeros(len(CLASSES)))

    def add(self, block: Block, counter: PixelCounter) -> Cells:
        """Returns the cells that are now complete."""
        (columns, lefts), (rows, tops) = map(_cells_along, pixel_centres(self._grid, block))
        passed = [] if block[1] == self._block_row else [place for place in self._open if place[1] > rows[0]]
        self._block_row = block[1]
        m2 = counter.in_rectangles(tops, lefts).reshape(-1, len(CLASSES)) * pixel_m2(self._grid, block)
        for (row, column), own in zip(product(rows, columns), m2, strict=True):
            if own.any():
                self._open[column, row] += own
        return Cells.of({place: self._open.pop(place) for place in passed})

    def rest(self) -> Cells:
        return Cells.of(self._open)


def _cells_along(centres: Floats) -> tuple[list[int], Integers]:
    """The cells that a line of pixels passes, and the first pixel in each."""
    cells = (centres // CELL_METERS).astype(np.int64)
    firsts = np.r_[0, np.flatnonzero(np.diff(cells)) + 1]
    return cells[firsts].tolist(), firsts
