"""Each annotator's confusion, learned from all their tiles without any truth.

This is Dawid and Skene's EM (1979), which STAPLE applies to pixels.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from consensus.overlap import Overlap

Shares = NDArray[np.float64]

# What is expected of someone unknown; rows are the truth. With these, the rule is close to a majority.
NEWCOMER = np.array([[0.90, 0.07, 0.03], [0.12, 0.74, 0.14], [0.10, 0.16, 0.74]])
NEWCOMER_CLASS_SHARES = np.array([0.5, 0.25, 0.25])
NEWCOMER_WEIGHT = 2.0
"""That expectation counts as much as this many tiles, so one tile can't make or ruin a name."""
ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class Reliability:
    class_shares: Shares = field(default_factory=NEWCOMER_CLASS_SHARES.copy)
    confusions: dict[int, Shares] = field(default_factory=dict)
    """By annotator: the chance of each answer (columns) given each truth (rows)."""

    def of(self, annotator: int) -> Shares:
        return self.confusions.get(annotator, NEWCOMER)


def learn_reliability(overlaps: Sequence[Overlap]) -> Reliability:
    """Tiles on which nobody marked anything teach nothing, and are passed over."""
    tiles = [overlap for overlap in overlaps if len(overlap.annotators) > 1 and overlap.counts[1:].any()]
    if not tiles:
        return Reliability()
    weights = np.concatenate([_pattern_weights(overlap) for overlap in tiles])
    # One entry for each answer within each pattern: which pattern, whose answer, and what it was.
    sizes = [len(overlap.counts) for overlap in tiles]
    starts = np.cumsum([0, *sizes])
    pattern = np.concatenate(
        [np.tile(np.arange(starts[i], starts[i + 1]), len(t.annotators)) for i, t in enumerate(tiles)]
    )
    ids, who = np.unique(
        np.concatenate([np.repeat(t.annotators, len(t.counts)) for t in tiles]), return_inverse=True
    )
    cell = who * 3 + np.concatenate([overlap.patterns.ravel() for overlap in tiles])

    confusions, shares = np.tile(NEWCOMER, (len(ids), 1, 1)), NEWCOMER_CLASS_SHARES
    for _ in range(ITERATIONS):
        evidence = [np.bincount(pattern, np.log(confusions[:, truth]).ravel()[cell]) for truth in range(3)]
        belief = softmax(np.log(shares)[:, None] + evidence, axis=0) * weights
        seen = [np.bincount(cell, belief[truth, pattern], len(ids) * 3).reshape(-1, 3) for truth in range(3)]
        confusions = _normalised(np.stack(seen, axis=1) + NEWCOMER_WEIGHT * NEWCOMER)
        shares = _normalised(belief.sum(axis=1) + NEWCOMER_WEIGHT * NEWCOMER_CLASS_SHARES)
    return Reliability(shares, dict(zip(ids.tolist(), confusions, strict=True)))


def _pattern_weights(overlap: Overlap) -> Shares:
    """Every tile weighs the same, and its blank ground as much as all that was marked.

    By pixel count, the blank ground would make everyone look almost infallible about "no debris", and
    then any lone mark would be believed.
    """
    marked = overlap.counts[1:]
    return np.concatenate([[1.0], marked / marked.sum()])


def _normalised(amounts: Shares) -> Shares:
    shares: Shares = amounts / amounts.sum(axis=-1, keepdims=True)
    return shares
