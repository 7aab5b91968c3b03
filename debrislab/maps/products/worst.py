"""The places with the most debris."""

from typing import Any

import numpy as np

from consensus.classes import HIGH
from debrislab.maps.products.cells import CELL_METERS, Cells, area_figures
from debrislab.maps.products.ground import lonlat

WORST_AREAS = 9
CELLS_APART = 3
"""Or one wrecked street would fill the whole list."""
CANDIDATES = WORST_AREAS * (2 * CELLS_APART - 1) ** 2
"""Enough even if each cell chosen rules out all those around it."""


class WorstAreas:
    def __init__(self) -> None:
        self._best = Cells.of({})

    def add(self, cells: Cells) -> None:
        known = Cells(np.r_[self._best.places, cells.places], np.r_[self._best.m2, cells.m2])
        # Rounded, so that of cells covered all over, the one with more piles comes first.
        order = np.lexsort((-known.m2[:, HIGH], -known.debris_m2.round()))
        order = order[known.debris_m2[order] > 0][:CANDIDATES]
        self._best = Cells(known.places[order], known.m2[order])

    def listed(self, epsg: int) -> list[dict[str, Any]]:
        """The worst first, each with the place of its centre."""
        places = self._best.places
        chosen: list[int] = []
        for index, place in enumerate(places):
            if (abs(places[chosen] - place).max(axis=1) >= CELLS_APART).all():
                chosen.append(index)
        return [self._described(index, epsg) for index in chosen[:WORST_AREAS]]

    def _described(self, index: int, epsg: int) -> dict[str, Any]:
        east, north = ((self._best.places[index] + 0.5) * CELL_METERS).tolist()
        longitude, latitude = (round(float(degrees), 6) for degrees in lonlat(epsg, east, north))
        place = {"latitude": latitude, "longitude": longitude, "east": east, "north": north}
        return place | area_figures(self._best.m2[index])
