"""Agreement with its interval. `places` has the place of each tile that is given."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from consensus.agreement import ordinal_alpha, pairwise_agreement
from consensus.intervals import Interval, Measure, Places, Terms, interval
from consensus.overlap import Overlap
from consensus.scores import ratio


@dataclass(frozen=True)
class Agreement:
    value: float
    tiles: int
    interval: Interval | None


def vote_agreement(votes_by_tile: Sequence[Sequence[bool]], places: Places) -> Agreement | None:
    """Krippendorff's alpha, over the tiles with two votes or more."""
    voted = [(votes, place) for votes, place in zip(votes_by_tile, places, strict=True) if len(votes) > 1]
    return _alpha(
        [{(len(votes) - sum(votes), sum(votes)): 1} for votes, _ in voted], [place for _, place in voted]
    )


def mask_agreement(overlaps: Sequence[Overlap], places: Places) -> Agreement | None:
    """Krippendorff's ordinal alpha, with every pixel a unit."""
    units_by_tile = []
    for overlap in overlaps:
        units = Counter[tuple[int, ...]]()
        tallies = (overlap.patterns[..., None] == np.arange(3)).sum(axis=0)
        for tally, count in zip(tallies.tolist(), overlap.counts.tolist(), strict=True):
            units[tuple(tally)] += count
        units_by_tile.append(units)
    return _alpha(units_by_tile, places)


def dice_agreement(overlaps: Sequence[Overlap], places: Places) -> Agreement | None:
    """Of any debris, pooled over every two people who painted the same tile."""
    by_tile = [pairwise_agreement([overlap]).values() for overlap in overlaps]
    rows = [
        (2 * sum(p.shared_pixels for p in pairs), sum(p.marked_pixels for p in pairs)) for pairs in by_tile
    ]
    return _agreement(np.array(rows, np.int64), places, ratio)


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


def _alpha(units_by_tile: Sequence[Mapping[tuple[int, ...], int]], places: Places) -> Agreement | None:
    """Each tile says how many of its units have each tally of answers."""
    kinds = sorted({tally for units in units_by_tile for tally in units})
    table = np.array([[units.get(tally, 0) for tally in kinds] for units in units_by_tile], np.int64)
    tallies = np.array(kinds, np.int64)
    return _agreement(table, places, lambda repeats: ordinal_alpha(tallies, repeats), least=-1)


def _agreement(terms: Terms, places: Places, measure: Measure, least: float = 0) -> Agreement | None:
    if not len(terms) or (value := measure(terms.sum(axis=0))) is None:
        return None
    return Agreement(value, len(terms), interval(terms, places, measure, least))
