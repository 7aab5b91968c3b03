"""Which files cover the same ground."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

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
    """Of `files` with `others`, within `area`. A pair that is in both lists comes once."""
    outlines = {file: grid.footprint(file) for file in {*files, *others}}
    index, done = shapely.STRtree([outlines[other] for other in others]), set[tuple[File, File]]()
    for one in files:
        for other in (others[number] for number in sorted(index.query(outlines[one], "intersects"))):
            if one == other or (other, one) in done:
                continue
            done.add((one, other))
            shared = outlines[one] & outlines[other]
            ground = shared if area is None else shared & area
            border = BORDER_PIXELS * max(one.on_ground()[2], other.on_ground()[2]) / grid.tile_meters
            if ground.area and 2 * shared.area / shared.length > border:
                smaller = min(outlines[one].area, outlines[other].area)
                yield Overlap(one, other, ground, shared.area / smaller)
