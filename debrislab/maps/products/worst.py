"""The worst places: the cells with the most piles, and then those with the most debris elsewhere."""

import math
from itertools import product
from typing import Any

import numpy as np

from consensus.classes import HIGH, NO_DATA, is_debris
from debrislab.maps.products.cells import CELL_METERS, Cells, area_figures
from debrislab.maps.products.ground import Floats, Integers, lonlat, pixel_centres
from debrislab.maps.raster.blocks import FinishedBlocks

WORST_AREAS = 9
FOR_PILES = 6
LEAST_M2 = 10
"""Less is a speck, or a sliver at the imagery's edge."""
CELLS_APART = 3
"""From any listed cell with as much debris, or one wrecked street would fill the rest of the list too."""
CANDIDATES = WORST_AREAS * (2 * CELLS_APART - 1) ** 2
"""Enough even if each cell chosen rules out all those around it."""


class WorstAreas:
    def __init__(self) -> None:
        self._best = Cells.of({})

    def add(self, cells: Cells) -> None:
        known = Cells(np.r_[self._best.places, cells.places], np.r_[self._best.m2, cells.m2])
        kept = np.union1d(*_ranked(known))
        self._best = Cells(known.places[kept], known.m2[kept])

    def listed(self, blocks: FinishedBlocks) -> list[dict[str, Any]]:
        """The worst first."""
        places, (by_piles, by_debris) = self._best.places, _ranked(self._best)
        chosen, debris = by_piles.tolist(), self._best.debris_m2.round()
        for index in by_debris:
            is_near = abs(places[chosen] - places[index]).max(axis=1) < CELLS_APART
            if not (is_near & (debris[chosen] >= debris[index])).any():
                chosen.append(index)
        return [self._described(index, blocks) for index in chosen[:WORST_AREAS]]

    def _described(self, index: int, blocks: FinishedBlocks) -> dict[str, Any]:
        east, north = _pin((self._best.places[index] + 0.5) * CELL_METERS, blocks)
        longitude, latitude = (round(float(degrees), 6) for degrees in lonlat(blocks.grid.epsg, east, north))
        place = {"latitude": latitude, "longitude": longitude, "east": east, "north": north}
        return place | area_figures(self._best.m2[index])


def cell_centre(area: dict[str, Any]) -> tuple[float, float]:
    east, north = ((area[axis] // CELL_METERS + 0.5) * CELL_METERS for axis in ("east", "north"))
    return east, north


def _ranked(cells: Cells) -> tuple[Integers, Integers]:
    """By piles, and by all debris. Rounded, so that the other measure decides between cells alike in one."""
    piles, debris = cells.m2[:, HIGH].round(), cells.debris_m2.round()
    by_piles, by_debris = np.lexsort((-debris, -piles)), np.lexsort((-piles, -debris))
    return (
        by_piles[piles[by_piles] >= LEAST_M2][:FOR_PILES],
        by_debris[debris[by_debris] >= LEAST_M2][:CANDIDATES],
    )


def _pin(centre: Floats, blocks: FinishedBlocks) -> tuple[float, float]:
    """A cell's centre or, where the map does not show that, the cell's debris that is nearest to it."""
    grid, listed, half = blocks.grid, set(blocks), CELL_METERS / 2
    columns, rows = (
        range(math.floor((at - half) / grid.block_meters), math.ceil((at + half) / grid.block_meters))
        for at in centre
    )
    debris = []
    for block in sorted(listed.intersection(product(columns, rows))):
        eastings, northings = pixel_centres(grid, block)
        across, down = abs(eastings - centre[0]), abs(northings - centre[1])
        classes = blocks.classes(block)
        at_centre = classes[np.ix_(down <= grid.meters_per_pixel, across <= grid.meters_per_pixel)]
        if block == tuple(centre // grid.block_meters) and (at_centre != NO_DATA).all():
            return float(centre[0]), float(centre[1])
        row, column = np.nonzero(is_debris(classes) & (down <= half)[:, None] & (across <= half))
        debris.append(np.c_[eastings[column], northings[row]])
    places = np.concatenate(debris)
    east, north = places[np.hypot(*(places - centre).T).argmin()].round(3).tolist()
    return east, north
