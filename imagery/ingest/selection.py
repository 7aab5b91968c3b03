"""Which sources take part in a mosaic."""

import datetime
import math
from collections.abc import Sequence

import shapely

from imagery.ingest.grid import Grid
from imagery.ingest.source import Source
from imagery.ingest.tiles import CutReport

CELL_DIAGONAL = math.sqrt(2)


def _identity(source: Source) -> tuple[str, tuple[float, ...]]:
    """Equal files lie in different places if their world files differ."""
    return source.sha256, source.on_ground()[0].transform


def without_copies(sources: Sequence[Source]) -> list[Source]:
    """One of each set of copies, that with the oldest date: a copy is no later flight."""
    kept: dict[object, Source] = {}
    for source in sources:
        other = kept.setdefault(_identity(source), source)
        kept[_identity(source)] = min(other, source, key=lambda one: one.flown or datetime.date.max)
    return list(kept.values())


def find_neighbours(
    grid: Grid,
    new: Sequence[Source],
    area: shapely.Geometry | None,
    earlier: Sequence[Source],
    report: CutReport,
) -> list[Source]:
    """The earlier sources that may share a cell in `area` with a new one, and can still be read."""
    index = shapely.STRtree([grid.footprint(source) for source in new])
    neighbours = []
    for source in earlier:
        footprint = grid.footprint(source)
        near = [new[number] for number in index.query(footprint, "dwithin", CELL_DIAGONAL)]
        if not near or any(map(source.is_copy_of, near)):
            continue
        if area is not None and not shapely.dwithin(area, footprint, CELL_DIAGONAL):
            continue
        if source.can_be_read():
            neighbours.append(source)
        else:
            report.missing.append(source.path)
    return neighbours
