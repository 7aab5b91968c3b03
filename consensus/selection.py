"""Which unlabelled tiles are most worth people's time."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from consensus.classes import NO_DEBRIS, Flags

Floats = NDArray[np.floating]

PEAK_SHARE = 0.02
"""A tile is judged by this share of its pixels, as one pile makes it positive."""
UNCERTAINTY_WEIGHT = 0.3
LIKENESS_WEIGHT = 0.3


def appeal(chances: Floats, valid: Flags) -> tuple[float, float]:
    """How likely a tile is to hold debris, and how unsure the model is. `chances` is (3, height, width)."""
    nothing = chances[NO_DEBRIS][valid]
    if not nothing.size:
        return 0.0, 0.0
    peak = max(round(PEAK_SHARE * nothing.size), 1)
    return 1 - float(np.partition(nothing, peak - 1)[:peak].mean()), 1 - float(
        chances.max(axis=0)[valid].mean()
    )


def rank_tiles(appeals: Floats, embeddings: Floats) -> list[int]:
    """The tiles' indices, best first. A tile loses rank for looking like one that is ahead of it.

    Likelihood and uncertainty are used as ranks, since an early model's chances are poorly calibrated.

    >>> twin, other = [1.0, 0.0], [0.0, 1.0]
    >>> appeals = np.array([[chance, 0.1] for chance in (0.9, 0.8, 0.7, 0.1, 0.1, 0.1)])
    >>> rank_tiles(appeals, np.array([twin, twin, other, twin, twin, twin]))[:3]
    [0, 2, 1]
    """
    worth = rankdata(appeals, axis=0) / len(appeals) @ [1 - UNCERTAINTY_WEIGHT, UNCERTAINTY_WEIGHT]
    # All tiles of one survey look alike to an encoder; what matters is how they differ from the usual one.
    directions = embeddings - embeddings.mean(axis=0)
    directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-9)
    likeness, order = np.zeros(len(worth)), []
    for _ in range(len(worth)):
        best = int(np.argmax(worth - LIKENESS_WEIGHT * likeness))
        order.append(best)
        worth[best] = -np.inf
        likeness = np.maximum(likeness, directions @ directions[best])
    return order
