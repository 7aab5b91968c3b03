"""Comparing overlapping files: closely on a sample of their cells, then copies coarsely all over."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import shapely
from PIL import Image

from imagery.images import Picture
from imagery.ingest.cells import TOUCH, Cell, blocks_over
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.grid import Grid
from imagery.ingest.likeness import PIXEL_METERS, pictures_differ
from imagery.ingest.mosaic import BLOCK_PIXELS
from imagery.ingest.reader import SourceReader, from_rgba, to_rgba
from imagery.ingest.source import Source
from imagery.ingest.surveys import SEAM_SHARE, STRIP_SHARE, Pair
from imagery.ingest.tiles import MIN_TILE_PIXELS
from imagery.ingest.warping import view_cells
from imagery.progress import Progress

StoredTile = Callable[[Cell], Picture | None]
"""A flight's tile of a cell, if it has one."""

MOST_PAIRS = 48
MOST_CELLS = 600
MOST_PIXELS = 200_000_000
MOST_REMOTE_CELLS = 48
"""The sample's effort buys that many cells, or pixels of local files, or cells of URLs."""
SEAM_CELLS = 4
MAX_SIDE = 128
COARSE_METERS = 2.0
SQUARES_AT_ONCE = 8
COLLAR_LEVELS = 16
"""Ground this near to a collar's colour is not compared. Finding the true collar can take a whole file."""
_EVEN_STEPS = (0.7548776662, 0.5698402910)
"""Multiples of these fill a square evenly, however many are taken."""


def differing(
    grid: Grid,
    pairs: Sequence[Pair],
    new: Collection[Source],
    stored: StoredTile | None,
    progress: Progress,
) -> list[Pair]:
    """A file that can't be read is passed over: cutting it will name the fault."""

    def stand_in(pair: Pair) -> StoredTile | None:
        return None if pair.other in new or pair.other.can_be_read() else stored

    found, unseen = [], set(pairs)
    samples = list(_samples(grid, pairs))
    for done, (pair, cells, is_whole) in enumerate(samples):
        progress("Comparing files that overlap", done, len(samples))
        if _differs(grid, pair, [cells], stand_in(pair), PIXEL_METERS):
            found.append(pair)
        if is_whole:
            unseen.remove(pair)
    if found:
        return found
    # Neighbouring sheets are left to the sample: reading all their margins would hold up the first tile.
    rest = list(_each_ground_once([pair for pair in pairs if pair in unseen and pair.share > STRIP_SHARE]))
    for done, pair in enumerate(rest):
        show = partial(progress, "Comparing all the ground that files share", done, len(rest))
        if _differs_anywhere(grid, pair, stand_in(pair), show):
            found.append(pair)
    return found


def _samples(grid: Grid, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, list[Cell], bool]]:
    """Some pairs, some cells of each, and whether those are all. No number of files raises the effort."""
    # Small ones first, which leave what they don't need to the rest.
    chosen = sorted(_most_telling(pairs), key=lambda pair: (pair.share >= SEAM_SHARE, pair.ground.area))
    effort_left = 1.0
    for done, pair in enumerate(chosen):
        effort = _effort_of_a_cell(grid, pair)
        count = max(1, int(effort_left / (len(chosen) - done) / effort))
        cells = _spread_over(pair.ground, min(count, SEAM_CELLS) if pair.share < SEAM_SHARE else count)
        effort_left -= len(cells) * effort
        yield pair, cells, len(cells) < count


def _each_ground_once(pairs: Sequence[Pair]) -> Iterator[Pair]:
    """Each file with the best one on each part of its ground, however many others lie there."""
    compared: dict[Source, shapely.Geometry] = defaultdict(shapely.Polygon)
    for pair in sorted(pairs, key=lambda pair: min(pair.one.priority, pair.other.priority)):
        worse = max(pair.one, pair.other, key=lambda source: source.priority)
        if (ground := pair.ground - compared[worse]).area > TOUCH:
            compared[worse] |= pair.ground
            yield replace(pair, ground=ground)


def _differs_anywhere(grid: Grid, pair: Pair, stored: StoredTile | None, show: Callable[[], None]) -> bool:
    """In squares of many cells, which cost little more than one, unless stored tiles must stand in."""
    finest = min(source.on_ground()[1] for source in (pair.one, pair.other))
    meters = min(MAX_SIDE * COARSE_METERS, BLOCK_PIXELS * finest)
    cells = 1 if stored else max(1, int(meters / grid.tile_meters))
    ground = shapely.transform(pair.ground, lambda points: points / cells)

    def batches() -> Iterator[list[Cell]]:
        squares = (square for one in blocks_over(ground, None, 1) for square in one)
        while some := list(islice(squares, SQUARES_AT_ONCE)):
            show()
            yield some

    coarse = Grid(grid.epsg, cells * grid.tile_meters)
    return _differs(coarse, replace(pair, ground=ground), batches(), stored, COARSE_METERS)


def _most_telling(pairs: Sequence[Pair]) -> list[Pair]:
    """The widest overlap between each two kinds of file, then the next, so that a stray file is met."""
    kind_of = cache(lambda source: (source.series, source.coarseness))
    seen: Counter[frozenset[object]] = Counter()
    turns = []
    for pair in sorted(pairs, key=lambda pair: (-round(pair.share, 2), pair.one.ends_sha256)):
        kinds = frozenset(map(kind_of, (pair.one, pair.other)))
        seen[kinds] += 1
        turns.append((seen[kinds], pair))
    return [pair for _, pair in sorted(turns, key=lambda turn: turn[0])[:MOST_PAIRS]]


def _effort_of_a_cell(grid: Grid, pair: Pair) -> float:
    sources = pair.one, pair.other
    pixels = sum((grid.tile_meters / source.on_ground()[1]) ** 2 for source in sources)
    is_fetched = any(not isinstance(source.path, Path) and source.can_be_read() for source in sources)
    return max(1 / (MOST_REMOTE_CELLS if is_fetched else MOST_CELLS), pixels / MOST_PIXELS)


def _spread_over(ground: shapely.Geometry, count: int) -> list[Cell]:
    """North to south, which is how striped files read fast."""
    corners = np.reshape(ground.bounds, (2, 2))
    shares = (0.5 + np.outer(np.arange(8 * MOST_CELLS), _EVEN_STEPS)) % 1
    points = corners[0] + shares * (corners[1] - corners[0])
    inside = np.floor(points[shapely.contains_xy(ground, *points.T)]).astype(int).tolist()
    cells = list(dict.fromkeys((column, row) for column, row in inside))[:count]
    return sorted(cells, key=lambda cell: (-cell[1], cell[0]))


def _differs(
    grid: Grid, pair: Pair, batches: Iterable[Sequence[Cell]], stored: StoredTile | None, finest: float
) -> bool:
    """In any of the batches, with pixels of `finest` metres or more. `stored` stands in for `pair.other`."""
    meters = max(finest, pair.one.on_ground()[2], pair.other.on_ground()[2])
    side = min(MAX_SIDE, max(MIN_TILE_PIXELS, round(grid.tile_meters / meters)))
    grey = not (pair.one.is_colour and pair.other.is_colour)
    with suppress(UnreadableRaster), ExitStack() as files:

        def opened(source: Source) -> StoredTile:
            return partial(
                _read, files.enter_context(closing(SourceReader(source, rough=True))), grid, 2 * side
            )

        read_one, read_other = opened(pair.one), stored or opened(pair.other)
        for cells in batches:
            pictures = (
                (_within(pair.ground, cell, _shrunk(one, side)), _shrunk(other, side))
                for cell in cells
                if (other := read_other(cell)) and (one := read_one(cell))
            )
            if pictures_differ(pictures, grid.tile_meters / side, grey=grey):
                return True
    return False


def _read(reader: SourceReader, grid: Grid, side: int, cell: Cell) -> Picture | None:
    if (view := view_cells(reader, grid, [cell], side).get(cell)) is None:
        return None
    picture = view.warp(side)
    is_ground = picture.pixels.max(axis=2) > COLLAR_LEVELS
    if reader.source.white_corner:
        is_ground &= picture.pixels.min(axis=2) < 255 - COLLAR_LEVELS
    return Picture(picture.pixels, picture.valid & is_ground)


def _within(ground: shapely.Geometry, cell: Cell, picture: Picture) -> Picture:
    steps = (np.arange(len(picture.valid)) + 0.5) / len(picture.valid)
    inside = shapely.contains_xy(ground, *np.meshgrid(cell[0] + steps, cell[1] + 1 - steps))
    return Picture(picture.pixels, picture.valid & inside)


def _shrunk(picture: Picture, side: int) -> Picture:
    return from_rgba(to_rgba(picture).resize((side, side), Image.Resampling.BOX))
