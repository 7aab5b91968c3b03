"""Which sources take part in a mosaic."""

import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import shapely

from imagery.ingest.grid import Grid
from imagery.ingest.rasters import UnreadableRaster
from imagery.ingest.reader import SourceReader
from imagery.ingest.source import Source
from imagery.ingest.tiles import CutReport
from imagery.progress import Progress


def _identity(source: Source) -> tuple[str, tuple[float, ...]]:
    """Equal files lie in different places if their world files differ."""
    return source.sha256, source.on_ground()[0].transform


def without_copies(new: Sequence[Source], earlier: Sequence[Source]) -> list[Source]:
    """One of each set of copies, with the oldest date known: a copy is no newer flight."""
    oldest = {_identity(source): source for source in sorted([*new, *earlier], key=lambda one: -one.taken)}
    copies = {_identity(source): source for source in new}
    return [replace(source, taken=oldest[identity].taken) for identity, source in copies.items()]


def whole_sources(sources: list[Source], report: CutReport, progress: Progress) -> list[Source]:
    for done, source in enumerate(sources):
        progress("Checking files", done, len(sources))
        try:
            with closing(SourceReader(source)) as reader:
                reader.check_whole()
        except UnreadableRaster as error:
            report.failures[source.path] = str(error)
    return [source for source in sources if source.path not in report.failures]


def find_neighbours(
    grid: Grid, new: dict[Source, shapely.Polygon], earlier: Sequence[Source], report: CutReport
) -> dict[Source, shapely.Polygon]:
    """The earlier sources that may share a cell with a new one, and are still there."""
    index = shapely.STRtree(list(new.values()))
    known = set(map(_identity, new))
    neighbours = {}
    for source in earlier:
        footprint = grid.footprint(source)
        if _identity(source) in known or not index.query(footprint, "dwithin", math.sqrt(2)).size:
            continue
        if source.is_unchanged():
            neighbours[source] = footprint
        else:
            report.missing.append(source.path)
    return neighbours
