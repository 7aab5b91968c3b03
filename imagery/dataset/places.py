"""Where a dataset's tiles lie, as far as tiles.csv tells. Tiles of one place are alike."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress

from imagery.ingest.grid import SPLIT_BLOCK_METERS

USUAL_TILE_METERS = 50
_CELL = re.compile(r".*_e(-?\d{1,9})_n(-?\d{1,9})(-\d+)?")
_PIECE = re.compile(r"(.*)_r\d+_c\d+(-\d+)?")


def block_of(cells: Mapping[str, str], tile_meters: float | None) -> str:
    """A row's own `block`, else its block of ground, else the picture it was cut from, else its name.

    >>> [block_of({"name": name, "event": "Ian"}, 50) for name in ("Ian_e7_n8", "pier_r00_c01", "roof")]
    ['Ian/1/2', 'pier', 'roof']
    """
    name, event, meters = cells["name"], cells.get("event", ""), tile_meters or USUAL_TILE_METERS
    if block := cells.get("block"):
        return f"{event}/{block}"
    with suppress(KeyError, ValueError, OverflowError):
        west, south, east, north = (
            float(cells[side].replace(",", ".")) for side in ("west", "south", "east", "north")
        )
        if math.isclose(east - west, meters, rel_tol=0.1):  # Else they are not in metres.
            return _ground(cells.get("crs") or event, (west + east) / 2, (south + north) / 2)
    if cell := _CELL.fullmatch(name):
        return _ground(event, (int(cell[1]) + 0.5) * meters, (int(cell[2]) + 0.5) * meters)
    return piece[1] if (piece := _PIECE.fullmatch(name)) else name


def _ground(grid: str, east: float, north: float) -> str:
    return f"{grid}/{east // SPLIT_BLOCK_METERS:.0f}/{north // SPLIT_BLOCK_METERS:.0f}"
