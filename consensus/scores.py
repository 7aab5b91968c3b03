"""Scores of a mask against the truth, all derived from confusion counts so that they pool by addition."""

import numpy as np
from numpy.typing import NDArray

from consensus.classes import HIGH, LOW, NO_DATA, Mask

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
