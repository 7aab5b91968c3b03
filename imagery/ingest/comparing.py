"""Comparing overlapping files on a sample of their cells, at a bounded cost."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from imagery.images import Picture
from imagery.ingest.cells import Cell, blocks_over
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.grid import Grid
from imagery.ingest.likeness import changed_share
from imagery.ingest.mosaic import Mosaic
from imagery.ingest.overlaps import Overlap
from imagery.ingest.source import Source
from imagery.progress import Progress

StoredTile = Callable[[Cell], Picture | None]
"""A flight's tile of a cell, if it has one."""


def differing(
    grid: Grid, pairs: Sequence[Overlap[Source]], stored: StoredTile | None, progress: Progress
) -> Iterator[Overlap[Source]]:
    for pair in sorted(pairs, key=lambda pair: -pair.share)[:24]:
        if not (pair.one.can_be_read() and pair.other.can_be_read()):
            continue
        cells = [cell for block in blocks_over(pair.ground, None, 16) for cell in block]
        cells = cells[:: math.ceil(len(cells) / 16) or 1]
        with closing(Mosaic(grid, [pair.one])) as one, closing(Mosaic(grid, [pair.other])) as other:
            try:
                first, second = one.read(cells, 32), other.read(cells, 32)
            except UnreadableRaster:
                continue
        if any((changed_share(first[cell], second[cell]) or 0) > 0.05 for cell in first.keys() & second):
            yield pair
