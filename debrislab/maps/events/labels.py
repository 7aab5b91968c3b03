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
from debrislab.maps.products.facts import Ground
from debrislab.maps.products.ground import Floats, Integers, pixel_centres, pixel_m2
from debrislab.maps.raster.blocks import Block, FinishedBlocks
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger
from imagery.ingest.tiles import half_covered
from imagery.progress import Progress


class HumanLabels:
    """The final masks of a flight's complete tiles, and its excluded tiles, as they are at one moment.

    The map must be in the event's CRS. Its pixels need not line up with the tiles', nor be of their size.
    """

    def __init__(
        self, project: OpenProject, flight: Flight, blocks: FinishedBlocks, progress: Progress
    ) -> None:
        self._blocks, self._meters = blocks, flight.event.tile_meters or 0
        self._nowhere = np.zeros((blocks.grid.block_pixels,) * 2, bool)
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

    def ground(self, block: Block) -> Mask:
        ground = np.full((self._blocks.grid.block_pixels,) * 2, Ground.MODELLED, np.uint8)
        ground[self._untiled(block)[1]] = Ground.NOT_INGESTED
        ground[self._replaced(block)] = Ground.LABELLED
        return ground

    def ground_m2(self, progress: Progress) -> list[float]:
        """Of the map: what they replace, its strips, and what was not ingested."""
        grid, blocks, m2 = self._blocks.grid, list(self._blocks), np.zeros(3)
        for done, block in enumerate(blocks):
            progress("Measuring people's labels", done, len(blocks))
            parts = self._replaced(block), *self._untiled(block)
            m2 += np.array([np.count_nonzero(part) for part in parts]) * pixel_m2(grid, block)
        return [float(part) for part in m2]

    def _replaced(self, block: Block) -> Flags:
        if block not in self._by_block:
            return self._nowhere
        return self._lay_over(block, self._blocks.classes(block))

    def _untiled(self, block: Block) -> tuple[Flags, Flags]:
        """Pixels with data in no tile: those of cells that are under half covered, and the others."""
        columns, rows = (
            (centres // self._meters).astype(int) for centres in pixel_centres(self._blocks.grid, block)
        )
        strips, others = self._nowhere.copy(), self._nowhere.copy()
        cells = [cell for cell in product(set(columns), set(rows)) if cell not in self._cells]
        has_data = self._blocks.classes(block) != NO_DATA if cells else self._nowhere
        for column, row in cells:
            under = np.ix_(rows == row, columns == column)
            (others if half_covered(has_data[under]) else strips)[under] = has_data[under]
        return strips, others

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
