"""Drawing the tiles that a total rests on, and what a draw can be expected to give."""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]

FLAT_SHARE = 0.5
"""Of every tile's chance. Without it, one pile that the model missed would wreck the estimate."""
POWER = 0.7
"""The rest goes by this power of the predicted debris. Both were chosen on the Michael val tiles."""
SIZE_SPREAD = 1.0
"""The variance of a positive tile's debris over its squared mean, as in the Michael tiles."""
MODEL_GAIN = 0.7
"""A range from tiles drawn by a model over that from a plain sample, likewise."""


def chances_for(predicted: Floats, count: int) -> Floats:
    """Each tile's chance of being among `count`, from the debris that a model sees in it.

    With nothing seen anywhere, the sample is a plain one.

    >>> chances_for(np.array([0.0, 0.0, 100.0, 900.0]), 2).round(2).tolist()
    [0.27, 0.27, 0.46, 1.0]
    """
    if count >= len(predicted):
        return np.ones(len(predicted))
    roots = predicted**POWER
    sizes = FLAT_SHARE / len(roots) + (1 - FLAT_SHARE) * roots / (roots.sum() or 1)
    certain = np.zeros(len(sizes), bool)
    while True:
        chances = np.where(certain, 1, sizes * (count - certain.sum()) / sizes[~certain].sum())
        if not (chances > 1).any():
            return chances
        certain |= chances > 1


def roughly_by_chance(chances: Floats, random: np.random.Generator) -> Ids:
    """An order in which tiles of like chance are shuffled."""
    return np.argsort(chances * random.uniform(0.95, 1.05, len(chances)))


def pick(chances: Floats, random: np.random.Generator) -> Ids:
    """As many places as the chances add up to, each with exactly its own.

    They lie at even steps in order of chance, so a draw has its share of the tiles where the model sees much.
    """
    order = roughly_by_chance(chances, random)
    ends = np.cumsum(chances[order])
    marks = random.random() + np.arange(round(ends[-1]))
    return np.unique(order[np.searchsorted(ends[:-1], marks, side="right")])


def expected_half_width(count: int, among: int, positive_share: float, *, by_model: bool) -> float:
    """Of the 95% range, as a share of the total, before any tile of the sample is labelled."""
    variance = ((1 + SIZE_SPREAD) / positive_share - 1) * max(1 / count - 1 / among, 0)
    return 2 * math.sqrt(variance) * (MODEL_GAIN if by_model else 1)


def expected_positive_share(positive_share: float, *, by_model: bool) -> float:
    """Among the drawn tiles. A model about doubles the odds."""
    return 2 * positive_share / (1 + positive_share) if by_model else positive_share
