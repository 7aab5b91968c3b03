"""Agreement with its interval. Tiles are resampled whole, as a tile's pixels are not independent."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from consensus.agreement import ordinal_alpha, pairwise_agreement
from consensus.overlap import Overlap

RESAMPLES = 1000
Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Agreement:
    value: float
    tiles: int
    interval: tuple[float, float] | None
    """95%, by percentiles. None if it would have no width, and so look certain."""


def vote_agreement(votes_by_tile: Sequence[Sequence[bool]]) -> Agreement | None:
    """Krippendorff's alpha, over the tiles with two votes or more."""
    return _alpha([{(len(votes) - sum(votes), sum(votes)): 1} for votes in votes_by_tile if len(votes) > 1])


def mask_agreement(overlaps: Sequence[Overlap]) -> Agreement | None:
    """Krippendorff's ordinal alpha, with every pixel a unit."""
    units_by_tile = []
    for overlap in overlaps:
        units = Counter[tuple[int, ...]]()
        tallies = (overlap.patterns[..., None] == np.arange(3)).sum(axis=0)
        for tally, count in zip(tallies.tolist(), overlap.counts.tolist(), strict=True):
            units[tuple(tally)] += count
        units_by_tile.append(units)
    return _alpha(units_by_tile)


def dice_agreement(overlaps: Sequence[Overlap]) -> Agreement | None:
    """Of any debris, pooled over every two people who painted the same tile."""
    by_tile = [pairwise_agreement([overlap]).values() for overlap in overlaps]
    rows = [(sum(p.shared_pixels for p in pairs), sum(p.marked_pixels for p in pairs)) for pairs in by_tile]
    return _resampled(np.array(rows, np.int64), lambda sums: 2 * sums[0] / sums[1] if sums[1] else None)


def unanimous_shares(overlaps: Sequence[Overlap]) -> tuple[float | None, float | None]:
    """The pixels that all painters gave one class: of all pixels, and of those that anyone called debris.

    >>> from consensus.overlap import overlap_of
    >>> unanimous_shares([overlap_of(np.uint8([[[0, 0, 1, 1]], [[0, 0, 1, 2]]]), (1, 2))])
    (0.75, 0.5)
    """
    pixels = sum(int(one.counts.sum()) for one in overlaps)
    blank = sum(int(one.counts[0]) for one in overlaps)
    same = sum(int(one.counts[(one.patterns == one.patterns[0]).all(axis=0)].sum()) for one in overlaps)
    return same / pixels if pixels else None, (same - blank) / (pixels - blank) if pixels > blank else None


def _alpha(units_by_tile: Sequence[Mapping[tuple[int, ...], int]]) -> Agreement | None:
    """Each tile says how many of its units have each tally of answers."""
    kinds = sorted({tally for units in units_by_tile for tally in units})
    table = np.array([[units.get(tally, 0) for tally in kinds] for units in units_by_tile], np.int64)
    tallies = np.array(kinds, np.int64)
    return _resampled(table, lambda repeats: ordinal_alpha(tallies, repeats))


def _resampled(table: Counts, measure: Callable[[Counts], float | None]) -> Agreement | None:
    """`measure` takes the sum of some of the table's rows, of which each tile has one."""
    tiles = len(table)
    if not tiles or (value := measure(table.sum(axis=0))) is None:
        return None
    random = np.random.default_rng(0)
    times_drawn = (np.bincount(random.integers(tiles, size=tiles), minlength=tiles) for _ in range(RESAMPLES))
    values = [one for times in times_drawn if (one := measure(times @ table)) is not None]
    lower, upper = np.percentile(values, [2.5, 97.5]).tolist()
    return Agreement(float(value), tiles, None if np.isclose(lower, upper) else (lower, upper))
