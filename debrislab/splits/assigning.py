"""Train or val, for the new tiles of one event.

A tile takes the split of the first of these that has one: its cell on another flight, the same ground in
another event, its block, and its block's ground in another event. A new block goes where it keeps the event
nearest to a fifth val. A plain image is one block, and shares the split of any image that it is a copy of.
A tile that shows ground of both train and val, as one on another grid can, is neither.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress, product

import numpy as np
import shapely
from scipy.cluster.hierarchy import DisjointSet

from db.schema.tables import Event
from db.schema.vocabulary import Split
from db.tiles import splits
from db.tiles.records import NewTile
from debrislab.project.opening import OpenProject
from debrislab.splits.known_ground import Holding, KnownGround, likeness_of
from imagery.ground import Ground, strips_of
from imagery.ingest import Bbox, Cell, Grid, Source
from imagery.ingest.cells import boxes_of
from imagery.likeness import Likenesses
from imagery.splits import choose_val

SomeTile = NewTile | splits.PlacedTile
LEARNING = (Split.TRAIN, Split.VAL)
LEAST_SHARE, ROUNDING = 0.005, 1e-6
"""Of a block, and of a cell, that lies on other ground."""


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
        self._places: dict[Cell | str, Split] = {split: split for split in Split}
        """A stored picture goes by the name of its split."""
        self._blocks: dict[str, Split] = {}
        self._met: set[str] = set()
        self._counts: Counter[Split] = Counter()
        self.in_neither = 0
        """Of the new places."""
        if not event.is_test:
            with project.store.read() as session:
                self.keep((tile, tile.split) for tile in splits.placed_tiles(session, event.id))

    def keep(self, tiles: Iterable[tuple[SomeTile, Split]]) -> None:
        """These have their split for good."""
        by_block: dict[str, Counter[Split]] = defaultdict(Counter)
        for tile, split in tiles:
            if (place := _place(tile)) not in self._places:
                self._places[place] = split
                if split in LEARNING:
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
        self._split_plain({place: tile for place, tile in new.items() if isinstance(place, str)})
        self.in_neither += sum(self._places[place] is Split.NEITHER for place in new)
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
        near = self._held_near(self._grid, tiles)
        shares = np.zeros((2, len(boxes)))
        for holding in near:
            shares[int(holding.split is Split.VAL)] += holding.ground.shares_of(self._grid, boxes)
        for block, (train, val) in zip(spans, shares.T, strict=True):
            if max(train, val) > LEAST_SHARE:
                self._blocks.setdefault(block, Split.VAL if val > train else Split.TRAIN)
        self._share_out({block: len(arriving[block] | self._expected(*spans[block])) for block in spans})
        cells = list(boxes_of(list(tiles)))
        touched = [holding.ground.shares_of(self._grid, cells) > ROUNDING for holding in near]
        for (cell, tile), *touches in zip(tiles.items(), *touched, strict=True):
            under = list(compress(near, touches))
            split = _agreed(holding.split for holding in under)
            # A removed val tile is scored no more, so learning from its ground spoils nothing.
            if split is Split.NEITHER and all(
                one.holder.is_removed for one in under if one.split is Split.VAL
            ):
                split = Split.TRAIN
            self._places[cell] = split or self._blocks[tile.block]

    def _expected(self, columns: range, rows: range) -> set[Cell]:
        cells = [cell for cell in product(columns, rows) if cell not in self._places]
        return set(compress(cells, shapely.contains_xy(self._to_come, np.reshape(cells, (-1, 2)) + 0.5)))

    def _held_near(self, grid: Grid, cells: Iterable[Cell]) -> list[Holding]:
        """The train and val ground of other events."""
        others = (
            key for key, event in self._known.events.items() if key != self._event.id and not event.is_test
        )
        near = self._known.near(grid, Ground(grid, strips_of(cells)).bounds, others, meters=300)
        return [holding for holding in near if holding.split in LEARNING]

    def _split_plain(self, tiles: dict[str, SomeTile]) -> None:
        originals = self._find_originals(tiles)
        joined = DisjointSet(tile.block for tile in tiles.values())
        for place, tile in tiles.items():
            for original in tiles.keys() & originals[place]:
                joined.merge(tile.block, tiles[original].block)
        # Blocks that show each other go by the name of one, which takes any split that they have.
        groups = {block: min(group) for group in joined.subsets() for block in group}
        for place, tile in tiles.items():
            known = [self._blocks.get(tile.block), *map(self._places.get, originals[place])]
            if settled := next((split for split in known if split in LEARNING), None):
                self._blocks.setdefault(groups[tile.block], settled)
        self._share_out(Counter(groups[tile.block] for tile in tiles.values()))
        for place, tile in tiles.items():
            usual = self._blocks.setdefault(tile.block, self._blocks[groups[tile.block]])
            self._places[place] = _agreed([self._places[one] for one in originals[place]]) or usual

    def _find_originals(self, tiles: dict[str, SomeTile]) -> dict[str, list[str]]:
        """For each, the earlier places that show the same. Later tiles can then find these too."""
        originals: dict[str, list[str]] = defaultdict(list)
        kept = {}
        for place, tile in tiles.items():
            if likeness := likeness_of(self._project, tile.content_hash):
                with self._project.store.read() as session:
                    same = splits.cells_with_pixels(session, tile.content_hash) if likeness.is_telling else []
                originals[place] = [*self._pictures.find(likeness), *(split for _, split in same)]
                kept[tile.content_hash] = likeness.to_bytes()
                self._pictures.add(kept[tile.content_hash], place)
        if kept:
            with self._project.store.write() as session:
                splits.store_likenesses(session, kept)
        return originals

    @cached_property
    def _pictures(self) -> Likenesses[str]:
        return self._known.pictures(lambda _, split: split if split in LEARNING else None)

    def _share_out(self, sizes: dict[str, int]) -> None:
        new = [block for block in sizes if block not in self._blocks]
        for block in sizes.keys() & self._blocks.keys():
            self._counts[self._blocks[block]] += sizes[block]
        val = choose_val(new, [sizes[block] for block in new], self._counts[Split.VAL], self._counts.total())
        for block in new:
            self._blocks[block] = Split.VAL if block in val else Split.TRAIN
            self._counts[self._blocks[block]] += sizes[block]


def _agreed(shown: Iterable[Split]) -> Split | None:
    """For a tile that shows ground of these splits."""
    sides = set(shown).intersection(LEARNING)
    return Split.NEITHER if len(sides) > 1 else next(iter(sides), None)


def _place(tile: SomeTile) -> Cell | str:
    if tile.cell_column is None or tile.cell_row is None:
        return f"{tile.block}/{tile.content_hash}"
    return tile.cell_column, tile.cell_row
