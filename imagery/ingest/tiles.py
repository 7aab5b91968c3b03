"""What cutting gives back, and the sizes a tile may have."""

import math
from dataclasses import dataclass, field

from consensus.classes import Flags
from consensus.errors import DebrislabError
from imagery.images import Picture
from imagery.ingest.locations import Location

MIN_TILE_PIXELS = 16
MAX_TILE_PIXELS = 1024
MAX_TILE_METERS = 10_000


@dataclass(frozen=True)
class CutTile:
    name: str
    cell: tuple[int, int] | None
    """(column, row) on the grid; None for a plain image."""
    picture: Picture
    png: bytes
    meters_per_pixel: float | None
    split_key: str
    source_hashes: tuple[str, ...]
    """Of the sources that gave pixels, best first."""
    cut_from: str = ""
    """A digest of its cell and all the sources at hand for it. With the same, it comes out the same."""
    in_sample: bool = False
    """It was cut ahead of the rest, as one of a sample that is spread over all the ground."""


@dataclass
class CutReport:
    """Filled while tiles are cut."""

    failures: dict[Location, str] = field(default_factory=dict)
    """Sources that could not be read, each with a message that names it."""
    missing: list[Location] = field(default_factory=list)
    """Earlier sources of this ground that have moved or changed, or are URLs."""
    left_out: int = 0
    """Cells under half covered."""
    cut_before: int = 0
    """Cells that were not cut, as they already have a tile from the same sources."""


def half_covered(valid: Flags) -> bool:
    return 2 * int(valid.sum()) >= valid.size


def tile_pixels(tile_meters: float, meters_per_pixel: float) -> int:
    """The side of a tile at about its source's resolution."""
    return max(1, min(MAX_TILE_PIXELS, round(tile_meters / meters_per_pixel)))


def check_tile_meters(tile_meters: float) -> None:
    if not 0 < tile_meters <= MAX_TILE_METERS:
        raise DebrislabError(f"--tile-meters is {tile_meters:g}. Give more than 0, up to {MAX_TILE_METERS}.")


def check_fine_enough(path: Location, meters_per_pixel: float, tile_meters: float) -> None:
    if tile_pixels(tile_meters, meters_per_pixel) < MIN_TILE_PIXELS:
        raise DebrislabError(
            f"{path} is too coarse for {tile_meters:g} m tiles: with {meters_per_pixel:.3g} m pixels, a tile "
            f"would be under {MIN_TILE_PIXELS} px wide. Use finer imagery, or "
            f"--tile-meters {math.ceil(MIN_TILE_PIXELS * meters_per_pixel)} or more."
        )
