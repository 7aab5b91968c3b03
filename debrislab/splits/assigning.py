"""Train or val, for the new tiles of one event.

A tile takes the split of the first of these that has one: its cell on another flight, the same ground in
another event, its block, and its block's ground in another event. A new block goes where it keeps the event
nearest to a fifth val. A plain image is one block, and shares the split of any image that it is a copy of.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, product

import numpy as np
import shapely

from db.schema.tables import Event
from db.schema.vocabulary import Split
from db.tiles import splits
from db.tiles.records import NewTile
from debrislab.project.opening import OpenProject
from debrislab.splits.known_ground import KnownGround, likenesses
from imagery.ground import Ground, strips_of
from imagery.ingest import Bbox, Cell, Grid, Source
from imagery.ingest.cells import boxes_of
from imagery.likeness import Likenesses, is_telling
from imagery.splits import choose_val

SomeTile = NewTile | splits.PlacedTile
LEAST_OVERLAP = 0.005


class Splitter:
    """`sources` and `bbox` tell how large a block will grow, when only its first tiles have been cut."""

    def __init__(
        self,
        project: OpenProject,
        event: Event,
        grid: Grid | None,
        sources: Sequence[Source] = (),
        bbox: Bbox | None = None,
    ) -> None:
        self._project, self._event, self._grid = project, event, grid
        self._known = KnownGround(project)
        self._to_come = shapely.union_all([grid.footprint(one) for one in sources] if grid else [])
        if grid and bbox:
            self._to_come &= grid.area(bbox).buffer(0.5, join_style="mitre")
        shapely.prepare(self._to_come)
        self._places: dict[Cell | str, Split] = {}
        self._blocks: dict[str, Split] = {Split.TRAIN: Split.TRAIN, Split.VAL: Split.VAL}
        """A copy of a stored picture is in the block that is named after that picture's split."""
        self._copies: dict[str, str] = {}
        self._met: set[str] = set()
        self._counts: Counter[Split] = Counter()
        if not event.is_test:
            with project.store.read() as session:
                self.keep((tile, tile.split) for tile in splits.placed_tiles(session, event.id))

    def keep(self, tiles: Iterable[tuple[SomeTile, Split]]) -> None:
        """These have their split for good."""
        by_block: dict[str, Counter[Split]] = defaultdict(Counter)
        for tile, split in tiles:
            if (place := _place(tile)) not in self._places:
                self._places[place] = split
                self._counts[split] += 1
                by_block[tile.block][split] += 1
        self._blocks |= {block: counts.most_common(1)[0][0] for block, counts in by_block.items()}

    def with_splits(self, tiles: Sequence[NewTile]) -> list[NewTile]:
        chosen = [Split.TEST] * len(tiles) if self._event.is_test else self.train_or_val(tiles)
        return [replace(tile, split=split) for tile, split in zip(tiles, chosen, strict=True)]

    def train_or_val(self, tiles: Sequence[SomeTile]) -> list[Split]:
        new = {place: tile for tile in tiles if (place := _place(tile)) not in self._places}
        cells = {place: tile for place, tile in new.items() if isinstance(place, tuple)}
        self._split_cells(cells)
        self._split_plain([tile for place, tile in new.items() if isinstance(place, str)])
        return [self._places[_place(tile)] for tile in tiles]

    def _split_cells(self, tiles: dict[Cell, SomeTile]) -> None:
        if not (tiles and self._grid):
            return
        arriving: dict[str, set[Cell]] = defaultdict(set)
        for cell, tile in tiles.items():
            if tile.block not in self._met:
                arriving[tile.block].add(cell)
        self._met.update(arriving)
        spans = {block: self._grid.block_around(*min(cells)) for block, cells in arriving.items()}
        boxes = [
            shapely.box(columns.start, rows.start, columns.stop, rows.stop)
            for columns, rows in spans.values()
        ]
        elsewhere = self._elsewhere(self._grid, [*boxes, *boxes_of(list(tiles))], tiles)
        for block, split in zip(spans, elsewhere, strict=False):
            if split:
                self._blocks.setdefault(block, split)
        self._share_out({block: len(arriving[block] | self._expected(*spans[block])) for block in spans})
        for (cell, tile), split in zip(tiles.items(), elsewhere[len(boxes) :], strict=True):
            self._places[cell] = split or self._blocks[tile.block]

    def _expected(self, columns: range, rows: range) -> set[Cell]:
        cells = [cell for cell in product(columns, rows) if cell not in self._places]
        return set(compress(cells, shapely.contains_xy(self._to_come, np.reshape(cells, (-1, 2)) + 0.5)))

    def _elsewhere(
        self, grid: Grid, shapes: list[shapely.Geometry], cells: Iterable[Cell]
    ) -> list[Split | None]:
        """For each shape, the split that other events give to most of its ground."""
        others = (
            key for key, event in self._known.events.items() if key != self._event.id and not event.is_test
        )
        shares = {split: np.zeros(len(shapes)) for split in (Split.TRAIN, Split.VAL)}
        for holding in self._known.near(grid, Ground(grid, strips_of(cells)).bounds, others, meters=300):
            share = holding.ground.shares_of(grid, shapes)
            # No val tile is left to spoil there, so nothing that a model has learnt need become val.
            is_spent = holding.holder.is_removed and holding.split is Split.TRAIN
            shares[holding.split] += np.where(share > 1e-6, np.inf, 0) if is_spent else share
        return [
            None if max(train, val) < LEAST_OVERLAP else Split.VAL if val > train else Split.TRAIN
            for train, val in zip(*shares.values(), strict=True)
        ]

    def _split_plain(self, tiles: Sequence[SomeTile]) -> None:
        if not tiles:
            return
        pictures, bits = self._pictures, likenesses(self._project, [tile.content_hash for tile in tiles])
        blocks = []
        for tile in tiles:
            original = self._original_of(tile, bits[tile.content_hash]) if tile.content_hash in bits else None
            if original and tile.block not in self._blocks:
                self._copies.setdefault(tile.block, original)
            blocks.append(original or self._copies.get(tile.block, tile.block))
            if not original and tile.content_hash in bits:
                pictures.add(bits[tile.content_hash], blocks[-1])
        self._share_out(Counter(blocks))
        self._places |= {_place(tile): self._blocks[block] for tile, block in zip(tiles, blocks, strict=True)}

    def _original_of(self, tile: SomeTile, bits: bytes) -> str | None:
        if (block := self._pictures.find(bits)) or not is_telling(bits):
            return block
        with self._project.store.read() as session:
            same = splits.cells_with_pixels(session, tile.content_hash)
        return next((split for _, split in same if split is not Split.TEST), None)

    @cached_property
    def _pictures(self) -> Likenesses[str]:
        pictures = Likenesses[str]()
        for _, split, bits in self._known.pictures:
            if split is not Split.TEST:
                pictures.add(bits, split)
        return pictures

    def _share_out(self, sizes: dict[str, int]) -> None:
        new = [block for block in sizes if block not in self._blocks]
        for block in sizes.keys() & self._blocks.keys():
            self._counts[self._blocks[block]] += sizes[block]
        val = choose_val(new, [sizes[block] for block in new], self._counts[Split.VAL], self._counts.total())
        for block in new:
            self._blocks[block] = Split.VAL if block in val else Split.TRAIN
            self._counts[self._blocks[block]] += sizes[block]


def _place(tile: SomeTile) -> Cell | str:
    if tile.cell_column is None or tile.cell_row is None:
        return f"{tile.block}/{tile.content_hash}"
    return tile.cell_column, tile.cell_row
