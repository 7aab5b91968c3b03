"""Cutting georeferenced sources into tiles, a grid cell each."""

import hashlib
import random
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TypeVar

import shapely

from imagery.ingest.bbox import Bbox
from imagery.ingest.cells import Cell, blocks_over, touching
from imagery.ingest.empty_cells import EmptyCells
from imagery.ingest.grid import Grid
from imagery.ingest.locations import Location
from imagery.ingest.mosaic import Mosaic, threads
from imagery.ingest.room import PROBED_TILES, require_room_for_tiles
from imagery.ingest.selection import find_neighbours, without_copies
from imagery.ingest.source import Source
from imagery.ingest.tiles import CutReport, CutTile
from imagery.ingest.waiting import ReadAhead
from imagery.progress import Progress, silent

Block = dict[Cell, list[Source]]
Item = TypeVar("Item")


def cut_cells(
    grid: Grid,
    new: Sequence[Source],
    earlier: Sequence[Source],
    report: CutReport,
    progress: Progress = silent,
    *,
    bbox: Bbox | None = None,
    cut_before: Mapping[str, Sequence[Bbox]] | None = None,
    cut_from: Mapping[Cell, str] | None = None,
    empty: EmptyCells | None = None,
    sample: int = 0,
    stored_in: Path | None = None,
) -> Generator[CutTile, None, None]:
    """Every cell that touches a `new` source and `bbox`, once. `earlier` sources fill these too, by priority.

    `cut_before` holds, by its hash, the areas of a new source that need no cutting again, and `cut_from`
    that field of the tiles that exist. `empty` learns of cells that give none.
    Of many cells, a `sample` from all over comes first. None comes unless all will fit in `stored_in`.
    """
    new = without_copies(new)
    to_cut = set(new)
    area = grid.area(bbox) if bbox else None
    neighbours = find_neighbours(grid, new, area, earlier, report)
    with Mosaic(grid, [*new, *neighbours]) as mosaic, threads() as encoders, ReadAhead() as ahead:
        planned = _plan(mosaic, to_cut, area, cut_before or {})
        # An earlier source may be finer than the new one, and then needs smaller blocks.
        blocks = [block for cells in planned for block in mosaic.split(mosaic.sources_of(cells))]
        total, made = sum(map(len, blocks)), set[Cell]()
        for cell, sources in chain.from_iterable(block.items() for block in blocks):
            digest = _digest(grid, cell, sources)
            if cut_from and cut_from.get(cell) == digest:
                report.cut_before += 1
                made.add(cell)
            elif empty and digest in empty:
                report.left_out += 1
                made.add(cell)

        def cut(blocks: Sequence[Block], failures: dict[Location, str], in_sample: bool) -> Iterator[CutTile]:
            # The next blocks are read while the caller stores this one.
            started = (
                ahead.submit(_cut_block, mosaic, encoders, block, to_cut, failures, in_sample)
                for block in blocks
            )
            waiting = deque(islice(started, 2))
            while waiting:
                progress("Cutting tiles", len(made), total)
                for cell, coming in waiting.popleft().result().items():
                    made.add(cell)
                    digest, tile = coming.result()
                    if tile:
                        yield replace(tile, cut_from=digest, in_sample=in_sample)
                    else:
                        report.left_out += 1
                        if empty:
                            empty.add(digest)
                waiting.extend(islice(started, 1))

        cells = [{cell: sources} for block in _without(made, blocks) for cell, sources in block.items()]
        if stored_in:
            _require_room(stored_in, mosaic, cells, lambda: progress("Cutting tiles", len(made), total))
        # Damage that the sample meets is left to be met again in order, after the whole tiles before it.
        failures: dict[Location, str] = {}
        yield from cut(spread_sample(cells, sample), failures, in_sample=True)
        if failures:
            mosaic.close()
        yield from cut(_without(made, blocks), report.failures, in_sample=False)
        progress("Cutting tiles", total, total)


def _require_room(folder: Path, mosaic: Mosaic, cells: Sequence[Block], show: Callable[[], None]) -> None:
    def pixels(block: Block) -> int:
        return sum(size_of(sources[0]) ** 2 for sources in block.values())

    def probes() -> Iterator[tuple[int, int]]:
        for block in evenly(cells, PROBED_TILES):
            show()
            for cell, canvas in mosaic.paint(block, failures={}).items():
                tile = canvas.to_tile(cell, mosaic.grid)
                yield pixels(block), len(tile.png) if tile else 0
        mosaic.close()  # Damage is left to be met again, in order.

    size_of = cache(mosaic.tile_size)
    require_room_for_tiles(folder, sum(map(pixels, cells)), probes())


def evenly(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count`, in order: one at random from each equal run, as a fixed step would make stripes."""
    if len(items) <= count:
        return list(items)
    chance, edges = random.Random(0), (len(items) * number // count for number in range(count + 1))
    return [items[chance.randrange(start, end)] for start, end in pairwise(edges)]


def spread_sample(items: Sequence[Item], count: int) -> list[Item]:
    """None where all of them would be done soon after it."""
    return evenly(items, count) if 0 < 2 * count < len(items) else []


def _without(cells: set[Cell], blocks: Sequence[Block]) -> list[Block]:
    rests = ({cell: sources for cell, sources in block.items() if cell not in cells} for block in blocks)
    return list(filter(None, rests))


def _digest(grid: Grid, cell: Cell, sources: Iterable[Source]) -> str:
    described = sorted(repr((one.sha256, one.placement, one.bands, one.mask_sha256)) for one in sources)
    return hashlib.sha256(repr((grid, cell, described)).encode()).hexdigest()[:16]


def _plan(
    mosaic: Mosaic, new: set[Source], area: shapely.Geometry | None, cut_before: Mapping[str, Sequence[Bbox]]
) -> Iterator[list[Cell]]:
    """File by file and north to south, because JPEG, PNG and striped TIFF files only read fast that way."""
    planned: set[Cell] = set()
    for source in filter(new.__contains__, mosaic.sources):
        finished = shapely.union_all([mosaic.grid.area(bbox) for bbox in cut_before.get(source.sha256, ())])
        for block in blocks_over(mosaic.footprints[source], area, mosaic.block_side(source)):
            if cells := sorted(set(block).difference(touching(finished, block)) - planned):
                planned.update(cells)
                yield cells


def _cut_block(
    mosaic: Mosaic,
    encoders: ThreadPoolExecutor,
    block: Block,
    new: set[Source],
    failures: dict[Location, str],
    in_sample: bool,
) -> dict[Cell, Future[tuple[str, CutTile | None]]]:
    """Returns once the block is painted, so that the next can be read while its tiles are encoded."""
    canvases = mosaic.paint(block, failures=failures)
    at_hand = {cell: [one for one in sources if one.path not in failures] for cell, sources in block.items()}

    def is_sound(cell: Cell) -> bool:
        """With a gap left by a damaged new file it is a half tile, unless a whole new file gave to it."""
        if in_sample:
            return at_hand[cell] == block[cell]
        whole = new.intersection(at_hand[cell])
        gave = any(source.sha256 in canvases[cell].hashes for source in whole)
        return gave or whole == new.intersection(block[cell])

    def to_tile(cell: Cell) -> tuple[str, CutTile | None]:
        return _digest(mosaic.grid, cell, at_hand[cell]), canvases.pop(cell).to_tile(cell, mosaic.grid)

    return {cell: encoders.submit(to_tile, cell) for cell in list(filter(is_sound, block))}
