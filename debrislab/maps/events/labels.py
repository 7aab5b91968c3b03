"""People's labels, laid over the model's answer."""

import math
from collections import defaultdict
from itertools import product

import numpy as np

from consensus.classes import NO_DATA, Flags, Mask, with_no_data
from db.review.answers import tile_answers
from db.schema.packing import pack, unpack
from db.schema.tables import Flight, Tile
from db.schema.vocabulary import TileState
from db.tiles.lookups import cells_of
from db.tiles.records import finished_cells
from debrislab.ingest.stored_tiles import cell_of
from debrislab.maps.products.ground import Floats, Integers, pixel_centres, pixel_m2
from debrislab.maps.raster.blocks import Block, FinishedBlocks
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger
from imagery.progress import Progress


class HumanLabels:
    """The final masks of a flight's complete tiles, and its excluded tiles, as they are at one moment.

    The map must be in the event's CRS. Its pixels need not line up with the tiles', nor be of their size.
    """

    def __init__(
        self, project: OpenProject, flight: Flight, blocks: FinishedBlocks, progress: Progress
    ) -> None:
        self._blocks, self._meters = blocks, flight.event.tile_meters or 0
        self._by_block: dict[Block, list[tuple[Tile, bytes | None]]] = defaultdict(list)
        with project.store.read() as session:
            self._cells = {(column, row) for _, column, row in cells_of(session, flight.id)}
            merger, tiles = Merger(project, session), finished_cells(session, flight.id)
            self.excluded = sum(tile.state is TileState.EXCLUDED for tile in tiles)
            for done, tile in enumerate(tiles):
                progress("Collecting people's labels", done, len(tiles))
                packed = None
                if tile.state is TileState.COMPLETE:
                    final = merger.final(tile_answers(session, tile))
                    packed = pack(with_no_data(final, project.picture(tile).valid))
                for block in self._blocks_under(tile):
                    self._by_block[block].append((tile, packed))

    def amend(self, block: Block, classes: Mask) -> Mask:
        self._lay_over(block, classes)
        return classes

    def pixels(self, block: Block) -> Flags:
        """Those that they replace."""
        if block not in self._by_block:
            return np.zeros((self._blocks.grid.block_pixels,) * 2, bool)
        return self._lay_over(block, self._blocks.classes(block))

    def ground_m2(self, progress: Progress) -> tuple[float, float]:
        """How much of the map they replace, and how much of it lies in no tile."""
        grid, blocks, m2 = self._blocks.grid, list(self._blocks), np.zeros(2)
        for done, block in enumerate(blocks):
            progress("Measuring people's labels", done, len(blocks))
            labelled = self.pixels(block).sum() if block in self._by_block else 0
            m2 += np.array([labelled, self._untiled_pixels(block)]) * pixel_m2(grid, block)
        return float(m2[0]), float(m2[1])

    def _untiled_pixels(self, block: Block) -> int:
        (columns, across), (rows, down) = (
            np.unique((centres // self._meters).astype(int), return_inverse=True)
            for centres in pixel_centres(self._blocks.grid, block)
        )
        untiled = np.array([[(column, row) not in self._cells for column in columns] for row in rows])
        if not untiled.any():
            return 0
        return int((untiled[np.ix_(down, across)] & (self._blocks.classes(block) != NO_DATA)).sum())

    def _lay_over(self, block: Block, classes: Mask) -> Flags:
        """Each map pixel takes the label at its centre, where both hold data. Returns those that did.

        Nobody could judge an excluded tile, so it becomes ground that was not seen.
        """
        (eastings, northings), replaced = (
            pixel_centres(self._blocks.grid, block),
            np.zeros(classes.shape, bool),
        )
        for tile, packed in self._by_block.get(block, ()):
            column, row, meters = cell_of(tile)
            columns, across = _pixels_in(eastings / meters, column, tile.width)
            rows, up = _pixels_in(northings / meters, row, tile.height)
            under = np.ix_(rows, columns)
            if packed is None:
                classes[under] = NO_DATA
                continue
            label = unpack(packed, tile)[np.ix_(tile.height - 1 - up, across)]
            replaced[under] = known = (label != NO_DATA) & (classes[under] != NO_DATA)
            classes[under] = np.where(known, label, classes[under])
        return replaced

    def _blocks_under(self, tile: Tile) -> list[Block]:
        column, row, meters = cell_of(tile)
        share = meters / self._blocks.grid.block_meters
        columns, rows = (range(math.floor(at * share), math.ceil((at + 1) * share)) for at in (column, row))
        return list(product(columns, rows))


def _pixels_in(centres: Floats, cell: int, tile_pixels: int) -> tuple[Integers, Integers]:
    """Of map pixels whose centres are given in cells: those in `cell`, and the tile's pixel under each."""
    inside = np.flatnonzero(np.floor(centres) == cell)
    return inside, ((centres[inside] - cell) * tile_pixels).astype(np.int64)
