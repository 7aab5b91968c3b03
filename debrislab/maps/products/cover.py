"""Each 50 m cell's share of debris, kept so that a check sample is drawn without reading the map again."""

import math
from pathlib import Path

import numpy as np

from debrislab.maps.products.cells import CELL_METERS, Cells
from debrislab.maps.products.ground import Floats, Integers

MOST_POINTS_A_SIDE = 4


class CellCover:
    def __init__(self) -> None:
        self._keys: list[Integers] = []
        self._shares: list[Floats] = []

    def add(self, cells: Cells) -> None:
        self._keys.append(_keys(cells.places))
        self._shares.append(cells.debris_m2 / CELL_METERS**2)

    def write(self, path: Path) -> None:
        keys, shares = np.concatenate(self._keys), np.concatenate(self._shares)
        np.savez_compressed(path, keys=np.sort(keys), shares=shares[np.argsort(keys)].astype(np.float32))


def cover_of_tiles(path: Path, tiles: Integers, tile_meters: float) -> Floats:
    """For (tiles, 2) columns and rows of any grid: roughly their share of debris, or NaN off the map."""
    with np.load(path) as stored:
        keys, shares = stored["keys"], stored["shares"]
    side = min(math.ceil(tile_meters / CELL_METERS), MOST_POINTS_A_SIDE)
    points = (np.indices((side, side)).reshape(2, -1).T + 0.5) / side
    wanted = _keys(((tiles[:, None] + points) * tile_meters // CELL_METERS).astype(np.int64))
    places = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    found = keys[places] == wanted
    return np.where(found.any(axis=1), (shares[places] * found).mean(axis=1, dtype=np.float64), np.nan)


def _keys(places: Integers) -> Integers:
    return places[..., 0] * 2**32 + places[..., 1]
