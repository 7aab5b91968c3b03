"""People's labels, laid over the model's answer."""

import math
from collections import defaultdict
from itertools import product

import numpy as np

from consensus.classes import NO_DATA, Mask, with_no_data
from db.review.answers import tile_answers
from db.schema.packing import pack, unpack
from db.schema.tables import Tile
from db.tiles.records import complete_cells
from debrislab.ingest.stored_tiles import cell_of
from debrislab.maps.products.ground import Floats, Integers, pixel_centres, pixel_m2
from debrislab.maps.raster.blocks import Block, FinishedBlocks
from debrislab.project.opening import OpenProject
from debrislab.review.merging import Merger
from imagery.progress import Progress


class HumanLabels:
    """The final masks of a flight's complete tiles, as they are at one moment.

    The map must be in the event's CRS. Its pixels need not line up with the tiles', nor be of their size.
    """

    def __init__(
        self, project: OpenProject, flight_id: int, blocks: FinishedBlocks, progress: Progress
    ) -> None:
        self._blocks = blocks
        self._by_block: dict[Block, list[tuple[Tile, bytes]]] = defaultdict(list)
        with project.store.read() as session:
            merger, tiles = Merger(project, session), complete_cells(session, flight_id)
            for done, tile in enumerate(tiles):
                progress("Collecting people's labels", done, len(tiles))
                mask = with_no_data(merger.final(tile_answers(session, tile)), project.picture(tile).valid)
                packed = pack(mask)
                for block in self._blocks_under(tile):
                    self._by_block[block].append((tile, packed))

    def amend(self, block: Block, classes: Mask) -> Mask:
        self._lay_over(block, classes)
        return classes

    def ground_m2(self, progress: Progress) -> float:
        """How much of the map they replace."""
        labelled, m2 = [block for block in self._blocks if block in self._by_block], 0.0
        for done, block in enumerate(labelled):
            progress("Measuring people's labels", done, len(labelled))
            m2 += self._lay_over(block, self._blocks.classes(block)) * pixel_m2(self._blocks.grid, block)
        return m2

    def _lay_over(self, block: Block, classes: Mask) -> int:
        """Each map pixel takes the label at its centre, where both hold data. Returns how many did."""
        (eastings, northings), replaced = pixel_centres(self._blocks.grid, block), 0
        for tile, packed in self._by_block.get(block, ()):
            column, row, meters = cell_of(tile)
            columns, across = _pixels_in(eastings / meters, column, tile.width)
            rows, up = _pixels_in(northings / meters, row, tile.height)
            label = unpack(packed, tile)[np.ix_(tile.height - 1 - up, across)]
            model = classes[np.ix_(rows, columns)]
            known = (label != NO_DATA) & (model != NO_DATA)
            classes[np.ix_(rows, columns)] = np.where(known, label, model)
            replaced += int(known.sum())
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
