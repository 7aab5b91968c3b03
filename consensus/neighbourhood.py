"""Debris lies next to debris."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from consensus.classes import Flags
from consensus.selection import Floats

FOUND_WEIGHT, SUSPECTED_WEIGHT = 1.5, 0.3
_AROUND = [step for step in product((-1, 0, 1), repeat=2) if any(step)]


def promise(resemblance: Floats, cells: Floats, positive: Flags, negative: Flags) -> Floats:
    """How well each tile promises, by its own looks and by the eight tiles around it.

    `resemblance` is NaN where it is not known, which counts as average. `cells` are (tiles, 3): a grid's
    number, a column and a row, or NaN off any grid. A labelled neighbour counts by its label alone.

    >>> row = np.array([(0, column, 0) for column in range(4)], float)
    >>> promise(np.full(4, np.nan), row, np.arange(4) == 1, np.zeros(4, bool)).tolist()
    [1.5, 0.0, 1.5, 0.0]
    """
    own, seen = np.zeros(len(resemblance)), ~np.isnan(resemblance)
    if seen.any():
        own[seen] = (resemblance[seen] - resemblance[seen].mean()) / max(resemblance[seen].std(), 1e-9)
    found, suspected = _sums_around(cells, np.stack([positive, own * ~(positive | negative)]))
    promised: Floats = own + FOUND_WEIGHT * np.sqrt(found) + SUSPECTED_WEIGHT * suspected / len(_AROUND)
    return promised


def _sums_around(cells: Floats, values: Floats) -> Floats:
    """By sorting, as a raster of a long slanting coast would be mostly empty."""
    sums, placed = np.zeros(values.shape), np.flatnonzero(~np.isnan(cells).any(axis=1))
    if not placed.size:
        return sums
    whole = cells[placed].astype(np.int64)
    grids, columns, rows = (whole - whole.min(axis=0)).T
    width, height = columns.max() + 2, rows.max() + 2  # One spare, so that no edge wraps round.
    codes: NDArray[np.int64] = (grids * width + columns) * height + rows
    order = np.argsort(codes)
    codes, placed = codes[order], placed[order]
    for east, north in _AROUND:
        wanted = codes + east * height + north
        at = np.searchsorted(codes, wanted).clip(max=len(codes) - 1)
        sums[:, placed] += values[:, placed[at]] * (codes[at] == wanted)
    return sums
