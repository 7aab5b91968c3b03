"""How well a team agrees: Krippendorff's alpha, and Dice between each two people."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from consensus.overlap import Overlap


def ordinal_alpha(tallies: NDArray[np.int64], repeats: NDArray[np.int64]) -> float | None:
    """Krippendorff's alpha with the ordinal metric, which for two values is the nominal one.

    A row of `tallies` says how many people gave each value to one unit, and `repeats` how many units
    are like it. None where all answers are the same, as there is then nothing to agree about.

    >>> ordinal_alpha(np.array([[2, 0], [0, 2]]), np.array([5, 5]))
    1.0
    """
    answers = tallies.sum(axis=1)
    pairable = answers > 1
    tallies, weights = tallies[pairable], repeats[pairable] / (answers[pairable] - 1)
    # Pairs of equal values are overcounted here, which is harmless: their distance is 0.
    coincidences = (tallies * weights[:, None]).T @ tallies
    totals = (repeats[pairable] @ tallies).astype(np.float64)
    ranks = np.cumsum(totals) - totals / 2
    distances = np.subtract.outer(ranks, ranks) ** 2
    expected = (np.outer(totals, totals) * distances).sum()
    return float(1 - (totals.sum() - 1) * (coincidences * distances).sum() / expected) if expected else None


def vote_alpha(votes_by_tile: Iterable[Sequence[bool]]) -> float | None:
    tallies = np.array([(len(votes) - sum(votes), sum(votes)) for votes in votes_by_tile], np.int64).reshape(
        -1, 2
    )
    return ordinal_alpha(tallies, np.ones(len(tallies), np.int64))


def mask_alpha(overlaps: Sequence[Overlap]) -> float | None:
    """Every pixel is a unit."""
    if not overlaps:
        return None
    tallies = [(overlap.patterns[..., None] == np.arange(3)).sum(axis=0) for overlap in overlaps]
    return ordinal_alpha(np.concatenate(tallies), np.concatenate([overlap.counts for overlap in overlaps]))


@dataclass
class PairAgreement:
    """Of any debris, pooled over the tiles that both painted."""

    tiles: int = 0
    shared_pixels: int = 0
    marked_pixels: int = 0

    @property
    def dice(self) -> float | None:
        return 2 * self.shared_pixels / self.marked_pixels if self.marked_pixels else None


def pairwise_agreement(overlaps: Iterable[Overlap]) -> dict[tuple[int, int], PairAgreement]:
    """By the two annotators, the lower id first."""
    pairs: dict[tuple[int, int], PairAgreement] = defaultdict(PairAgreement)
    for overlap in overlaps:
        marked = (overlap.patterns > 0).astype(np.int64)
        shared = (marked * overlap.counts) @ marked.T
        for first, second in combinations(np.argsort(overlap.annotators), 2):
            pair = pairs[overlap.annotators[first], overlap.annotators[second]]
            pair.tiles += 1
            pair.shared_pixels += int(shared[first, second])
            pair.marked_pixels += int(shared[first, first] + shared[second, second])
    return dict(pairs)
