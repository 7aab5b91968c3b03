"""Scores of a mask against the truth, all derived from confusion counts so that they pool by addition."""

import numpy as np
from numpy.typing import NDArray

from consensus.classes import HIGH, LOW, NO_DATA, Mask
from consensus.intervals import Places, Terms, confidence_in_lead

Confusion = NDArray[np.int64]
"""(3, 3) pixel counts: rows are the truth, columns the answer."""

ANY_DEBRIS = (LOW, HIGH)


def confusion(truth: Mask, answer: Mask) -> Confusion:
    """Pixels that are no-data on either side are left out.

    >>> confusion(np.uint8([0, 1, 2, 255]), np.uint8([0, 2, 2, 1])).tolist()
    [[1, 0, 0], [0, 0, 1], [0, 0, 1]]
    """
    valid = (truth != NO_DATA) & (answer != NO_DATA)
    return np.bincount(truth[valid] * 3 + answer[valid], minlength=9).reshape(3, 3).astype(np.int64)


def dice(counts: Confusion, classes: tuple[int, ...] = ANY_DEBRIS) -> float | None:
    """Dice of `classes` taken as one, or None where neither side has any.

    >>> counts = confusion(np.uint8([0, 1, 2]), np.uint8([0, 2, 2]))
    >>> dice(counts), dice(counts, (LOW,)), dice(confusion(np.uint8([0]), np.uint8([0])))
    (1.0, 0.0, None)
    """
    chosen = list(classes)
    marked = int(counts[chosen, :].sum() + counts[:, chosen].sum())
    return 2 * int(counts[np.ix_(chosen, chosen)].sum()) / marked if marked else None


def dice_terms(tiles: Confusion, classes: tuple[int, ...] = ANY_DEBRIS) -> Terms:
    """Of (tiles, 3, 3), for `ratio`. It rests on the truth: with none, one stray pixel is as bad as all."""
    chosen = list(classes)
    truth, answer = tiles[:, chosen].sum((1, 2)), tiles[:, :, chosen].sum((1, 2))
    return np.stack([2 * tiles[:, chosen][:, :, chosen].sum((1, 2)), truth + answer, truth], 1)


def ratio(sums: Terms) -> float | None:
    """The first over the second. None where the last, which is what it rests on, is 0."""
    return float(sums[0] / sums[1]) if sums[-1] else None


def confidence_in_higher_dice(tiles: Confusion, rivals: Confusion, places: Places) -> float:
    """Of any debris, for the first of two answers for the same tiles."""
    return confidence_in_lead(dice_terms(tiles), dice_terms(rivals), places, ratio)
