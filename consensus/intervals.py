"""How sure a figure over tiles is. Neighbouring tiles are alike, so the unit of evidence is the place.

Its spread is the jackknife's, leaving out one place at a time, with Student's t for how few they are.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtr, stdtrit

LEAST_PLACES = 5
LEAST_FREEDOM = 3
"""With less, one large place stretches an interval from 0 to 1. In simulation this still covers 95%."""
TOO_FEW_PLACES = f"too few places for an interval, which needs {LEAST_PLACES}"

Interval = tuple[float, float]
Terms = NDArray[Any]
"""One row for each tile, of numbers that add up across tiles."""
Measure = Callable[[Terms], float | None]
"""The figure for a sum of rows, or None if they say nothing of it."""
Places = Sequence[Hashable]
"""Each tile's."""


@dataclass(frozen=True)
class _Spread:
    value: float
    error: float
    places: int
    """Those that give the figure on their own."""
    freedom: float


def interval(terms: Terms, places: Places, measure: Measure, least: float = 0) -> Interval | None:
    """Of 95%, for a figure from `least` to 1. None with fewer than `LEAST_PLACES` that give the figure.

    It is Korn and Graubard's: the exact binomial one, for as many trials as would spread as much.

    >>> np.round(interval(np.tile([0, 9], (10, 1)), range(10), lambda sums: sums[0] / sums[1]), 2).tolist()
    [0.0, 0.31]
    """
    spread = _jackknife(terms, places, measure)
    if spread is None or spread.places < LEAST_PLACES:
        return None
    span, trials = 1 - least, float(spread.places)
    share = min(max((spread.value - least) / span, 0), 1)
    if 0 < share < 1 and spread.error:
        widening = stdtrit(max(spread.freedom, LEAST_FREEDOM), 0.975) / 1.96
        trials = share * (1 - share) * (span / spread.error / widening) ** 2
    hits, misses = share * trials, (1 - share) * trials
    lower = betaincinv(hits, misses + 1, 0.025) if hits else 0
    upper = betaincinv(hits + 1, misses, 0.975) if misses else 1
    return float(least + span * lower), float(least + span * upper)


def confidence_in_lead(terms: Terms, rivals: Terms, places: Places, measure: Measure) -> float:
    """From 0 to 1, that the first of two answers for the same tiles scores higher on such ground.

    One place alone can't tell, which is 0.5.
    """

    def lead(sums: Terms) -> float | None:
        own, other = map(measure, sums)
        return None if own is None or other is None else own - other

    spread = _jackknife(np.stack([terms, rivals], 1), places, lead)
    if spread is None:
        return 0.5
    return float(stdtr(spread.freedom, spread.value / max(spread.error, 1e-12)))


def _jackknife(terms: Terms, places: Places, measure: Measure) -> _Spread | None:
    numbers = {place: number for number, place in enumerate(dict.fromkeys(places))}
    sums = np.zeros((len(numbers), *terms.shape[1:]), terms.dtype)
    np.add.at(sums, [numbers[place] for place in places], terms)
    total, telling = sums.sum(0), sum(measure(own) is not None for own in sums)
    if telling < 2 or (value := measure(total)) is None:
        return None
    without = [measure(total - own) for own in sums]
    squares = np.array([(one - value) ** 2 for one in without if one is not None])
    error = math.sqrt(squares.sum() * (len(squares) - 1) / len(squares))
    # Where a few places make most of the spread, it is known as poorly as if there were only those.
    evenness = squares.sum() ** 2 / (squares**2).sum() if error else math.inf
    return _Spread(value, error, telling, min(telling - 1, evenness))
