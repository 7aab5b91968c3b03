"""Which files cover the same ground."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
import shapely

from imagery.ingest.grid import Grid
from imagery.ingest.header import Header

File = TypeVar("File", bound=Header)

BORDER_PIXELS = 4
"""Adjoining files share a few pixels, through rounding or reprojection."""


@dataclass(frozen=True)
class Overlap(Generic[File]):
    one: File
    other: File
    ground: shapely.Geometry
    """In cells."""
    share: float
    """Of the smaller file's outline."""


def overlaps(
    grid: Grid, files: Sequence[File], others: Sequence[File], area: shapely.Geometry | None = None
) -> Iterator[Overlap[File]]:
    """Of `files` with each other and with `others`, within `area`. Each pair comes once."""
    everything = list(dict.fromkeys([*files, *others]))
    outlines = np.array([grid.footprint(file) for file in everything], object)
    pixels = np.array([file.on_ground()[2] for file in everything]) / grid.tile_meters
    sizes, index = shapely.area(outlines), shapely.STRtree(outlines)
    for number in range(len(set(files))):
        near = np.sort(index.query(outlines[number], "intersects"))
        near = near[near > number]
        shared = shapely.intersection(outlines[number], outlines[near])
        grounds = shared if area is None else shapely.intersection(shared, area)
        border = BORDER_PIXELS * np.maximum(pixels[number], pixels[near])
        is_wide = (2 * shapely.area(shared) > border * shapely.length(shared)) & (shapely.area(grounds) > 0)
        shares = shapely.area(shared) / np.minimum(sizes[number], sizes[near])
        for other, ground, share in zip(
            near[is_wide], grounds[is_wide], shares[is_wide].tolist(), strict=True
        ):
            yield Overlap(everything[number], everything[other], ground, share)
