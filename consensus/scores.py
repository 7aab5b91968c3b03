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


def resampled_dices(tiles: Confusion, resamples: int = 1000) -> NDArray[np.float64]:
    """Pooled Dice of any debris on seeded resamples of (tiles, 3, 3); NaN for one whose truth has none.

    As many tiles are drawn alike, so two answers for the same tiles compare resample by resample.

    >>> right, wrong = np.diag([5, 1, 1]), np.outer([5, 1, 1], [1, 0, 0])
    >>> np.unique(resampled_dices(np.stack([right, wrong])).round(2)).tolist()
    [0.0, 0.67, 1.0]
    """
    parts = (tiles[:, LOW:, LOW:], tiles[:, LOW:], tiles[:, :, LOW:])
    sums, random = np.stack([part.sum((1, 2)) for part in parts], 1), np.random.default_rng(0)
    both, truth, answer = np.array([random.choice(sums, len(sums)).sum(0) for _ in range(resamples)]).T
    return np.where(truth > 0, 2 * both / np.maximum(truth + answer, 1), np.nan)


def wins_clearly(tiles: Confusion, rivals: Confusion, share: float) -> bool:
    """Whether the first of two answers for the same tiles has the higher Dice on `share` of the resamples."""
    own, other = resampled_dices(tiles), resampled_dices(rivals)
    return bool(np.sum(own > other) >= share * np.sum(~np.isnan(own)) > 0)
