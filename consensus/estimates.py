"""A flight's debris, from people's labels on tiles drawn at random (docs/totals.md).

Each draw gives a total of its own: the tiles that it took as known count once, and each tile that it picked
counts for one over its chance. Given all that went before, that total is unbiased, whatever set the chances.
So the draws' errors are uncorrelated, and each tile takes a weighted mean of the draws that account for it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import gammaincinv

from consensus.classes import Flags
from consensus.sampling import Floats, Ids, chances_for, pick, roughly_by_chance

TAIL = 0.025
LEAST_TO_COVER = 10
FEW_TILES = 2
MOST_STRIP = 0.5
"""Of a cell. More imagery than that makes a tile."""


@dataclass(frozen=True)
class Draw:
    """All are tiles' ids. A tile that has been removed since holds no debris."""

    frame: Ids
    """Those that had a chance."""
    known: Ids
    """Those that were finished, or picked by an earlier draw."""
    picked: Ids
    chances: Floats
    """Of the picked."""
    size: int
    """How many were picked, with any removed since."""

    @property
    def effort(self) -> float:
        """About one over its variance."""
        return self.size / (len(self.frame) - self.size + 1e-6)


@dataclass(frozen=True)
class Range:
    """With its 95% range."""

    value: float
    lower: float
    upper: float

    @property
    def half_width(self) -> float:
        return (self.upper - self.lower) / 2

    @property
    def step(self) -> int:
        """The last digit that the range supports."""
        step: int = 10 ** math.floor(math.log10(max(self.half_width / 3, 1)))
        return step

    def rounded(self, step: int) -> Self:
        """A range only widens.

        >>> (found := Range(12_345.6, 8_210.0, 17_890.0)).rounded(found.step)
        Range(value=12000, lower=8000, upper=18000)
        """
        value = round(self.value / step) * step
        if step == 1 and self.half_width < 0.5:
            return type(self)(value, value, value)
        return type(self)(value, math.floor(self.lower / step) * step, math.ceil(self.upper / step) * step)


@dataclass(frozen=True)
class Estimate:
    tiles: int
    """In the draws that it rests on."""
    debris_m2: Range
    low_m2: Range
    high_m2: Range
    unseen_share: float
    """Of the tiles, those too cloudy or blurred to judge. Their debris is in no figure."""
    strip_share: float = 0.0
    """Of the ground, the strips along the imagery's edge. They count at the rate of the tiles."""

    def rounded(self) -> Self:
        """To one step, so that the classes add up."""
        step = self.debris_m2.step
        both, low, high = (one.rounded(step) for one in (self.debris_m2, self.low_m2, self.high_m2))
        value = low.value + high.value
        debris = Range(value, min(both.lower, value), max(both.upper, value))
        return type(self)(
            self.tiles, debris, low, high, round(self.unseen_share, 3), round(self.strip_share, 3)
        )


@dataclass(frozen=True)
class Population:
    """A flight's tiles as they are now, by ascending id."""

    ids: Ids
    finished: Flags
    """Complete or excluded."""

    def among(self, ids: Ids) -> Flags:
        return np.isin(self.ids, ids)


@dataclass(frozen=True)
class Gaps:
    """What keeps the draws from giving a figure."""

    unfinished: Ids
    """Picked tiles. Those finished so far would not do: the slow ones are those with debris."""
    uncovered: Ids
    """Tiles that came, or lost their labels, after the draws, and so had no chance."""

    def __bool__(self) -> bool:
        return bool(len(self.unfinished) or len(self.uncovered))


def gaps_in(tiles: Population, draws: Sequence[Draw]) -> Gaps:
    picked, covered = _picked(tiles, draws), np.zeros(len(tiles.ids), bool)
    for draw in draws:
        covered = tiles.among(draw.frame) | (covered & ~tiles.among(draw.known))
    return Gaps(tiles.ids[picked & ~tiles.finished], tiles.ids[~(covered | picked | tiles.finished)])


def usable_draws(tiles: Population, draws: Sequence[Draw]) -> Sequence[Draw] | None:
    """The earlier ones stand while people work on a later one. A flight that is all labelled needs none."""
    runs = (draws[:count] for count in range(len(draws), -1, -1))
    return next((run for run in runs if not gaps_in(tiles, run)), None)


def next_draws(
    tiles: Population, earlier: Sequence[Draw], predicted: Floats, count: int, random: np.random.Generator
) -> list[Draw]:
    """Of up to `count` tiles in all. Tiles that have had no chance yet first get a draw of their own."""
    known, draws = tiles.finished | _picked(tiles, earlier), []

    def draw(frame: Flags, counted: Flags, size: int) -> None:
        if size > 0 and frame.any():
            chances = chances_for(predicted[frame], size)
            places, ids = pick(chances, random), tiles.ids[frame]
            draws.append(Draw(ids, tiles.ids[counted], ids[places], chances[places], len(places)))

    if own := min(tiles_to_cover(tiles, earlier), count):
        draw(tiles.among(gaps_in(tiles, earlier).uncovered), np.zeros_like(known), own)
    known |= _picked(tiles, draws)
    draw(~known, known, count - own)
    return draws


def tiles_to_cover(tiles: Population, draws: Sequence[Draw]) -> int:
    """How many picks would sample the uncovered tiles as densely as the others."""
    if not draws:
        return 0
    uncovered, picked = len(gaps_in(tiles, draws).uncovered), sum(draw.size for draw in draws)
    density = picked / len(np.unique(np.concatenate([draw.frame for draw in draws])))
    return min(max(math.ceil(uncovered * density), LEAST_TO_COVER), uncovered)


def _picked(tiles: Population, draws: Sequence[Draw]) -> Flags:
    return tiles.among(np.concatenate([tiles.ids[:0], *(draw.picked for draw in draws)]))


def estimate_totals(
    tiles: Population,
    draws: Sequence[Draw],
    m2: Floats,
    excluded: Flags,
    tile_m2: float,
    strips_m2: float = 0.0,
) -> Estimate | None:
    """`m2` is (tiles, 2): the low and high debris of each complete tile, and 0 for the others."""
    if (usable := usable_draws(tiles, draws)) is None:
        return None
    weights = _Weights(tiles, [] if tiles.finished.all() else usable)
    unseen = min(max(float(weights.counts @ excluded), float(excluded.sum())) / len(excluded), 1)
    seen_m2 = (1 - unseen) * len(excluded) * tile_m2
    strips = _Strips(strips_m2, strips_m2 / seen_m2) if seen_m2 else _Strips(0, 0)
    missed = weights.missed_tile(m2.sum(axis=1), tile_m2)
    low, high, both = (weights.total(one, missed, tile_m2, strips) for one in (*m2.T, m2.sum(axis=1)))
    value = low.value + high.value
    debris = Range(value, min(both.lower, value), max(both.upper, value))
    sampled = sum(len(draw.picked) for draw in usable)
    return Estimate(sampled, debris, low, high, unseen, strips.over_tiles / (1 + strips.over_tiles))


@dataclass(frozen=True)
class _Strips:
    m2: float
    over_tiles: float
    """Their ground over that of the tiles."""


class _Weights:
    def __init__(self, tiles: Population, draws: Sequence[Draw]) -> None:
        shares, framed_later = np.zeros((len(draws), len(tiles.ids))), np.zeros(len(tiles.ids), bool)
        known = np.zeros(shares.shape, bool)
        for number, draw in reversed(list(enumerate(draws))):
            framed, known[number] = tiles.among(draw.frame), tiles.among(draw.known) & ~framed_later
            shares[number] = draw.effort * (framed | known[number])
            framed_later |= framed
        accounted = shares.any(axis=0)
        shares[:, accounted] /= shares[:, accounted].sum(axis=0)

        self.counts: Floats = (shares * known).sum(axis=0) + ~accounted
        """How many times each tile's debris goes into the total."""
        self._picks: list[tuple[Ids, Floats, Floats]] = []
        self._most_weight, self._unfinished = 0.0, int((~tiles.finished).sum())
        for draw, share in zip(draws, shares, strict=True):
            still_there = np.isin(draw.picked, tiles.ids)
            places, chances = np.searchsorted(tiles.ids, draw.picked[still_there]), draw.chances[still_there]
            self.counts[places] += share[places] / chances
            self._picks.append((places, share[places] / chances, chances))
            most = share[tiles.among(draw.frame)].max(initial=0)
            least_chance = draw.chances.min(initial=draw.size / len(draw.frame))
            self._most_weight = max(self._most_weight, most * (1 / least_chance - 1))

    def missed_tile(self, m2: Floats, tile_m2: float) -> float:
        """What one more tile with debris would add, were it drawn where the model sees least.

        Its size is taken mostly from the tiles of low chance, as a good model misses only small things.
        """
        say = (m2 > 0) * np.maximum(self.counts - 1, 1e-3) ** 2
        if not say.any():
            return self._most_weight * tile_m2
        # The mean of a few is more often too small than too large.
        size = float(np.average(m2, weights=say)) * (1 + FEW_TILES / np.count_nonzero(say))
        return self._most_weight * min(size, tile_m2)

    def total(self, m2: Floats, missed: float, tile_m2: float, strips: _Strips) -> Range:
        """A gamma range, in Fay and Feuer's form: most tiles are zero, so a normal one misses too often.

        Its upper end allows for one more tile: the heaviest seen again, or a `missed` one, of either class.
        """
        labelled, inferred = float(m2.sum()), np.maximum(self.counts - 1, 0) * m2
        sure, rest = float(np.minimum(self.counts, 1) @ m2), float(inferred.sum())
        variance = sum(_variance(weight * m2[places], chances) for places, weight, chances in self._picks)
        extra = max(float(inferred.max(initial=0)), missed)
        # Debris falls on the strips by chance, in pieces like those of the tiles.
        rest += strips.over_tiles * (sure + rest)
        variance *= (1 + strips.over_tiles) ** 2
        variance += strips.over_tiles * MOST_STRIP * float(self.counts @ m2**2)
        extra = max(extra, min(MOST_STRIP * float(m2.max()), strips.m2))
        lower = sure + _gamma_point(rest, variance, TAIL)
        upper = sure + _gamma_point(rest + extra, variance + extra**2, 1 - TAIL)
        # No less than people have labelled, nor more than the rest of the ground could hold.
        figures = sure + rest, lower, max(upper, labelled + extra)
        return Range(*np.clip(figures, labelled, labelled + self._unfinished * tile_m2 + strips.m2).tolist())


def _variance(parts: Floats, chances: Floats) -> float:
    """From the differences between neighbours in order of chance, as they were drawn."""
    order = roughly_by_chance(chances, np.random.default_rng(0))
    free = order[chances[order] < 1]
    slack = 1 - chances[free]
    if len(free) < 2:
        return float(slack @ parts[free] ** 2)
    return float(((slack[1:] + slack[:-1]) / 4 * np.diff(parts[free]) ** 2).mean()) * len(free)


def _gamma_point(mean: float, variance: float, share: float) -> float:
    if mean <= 0 or variance <= 0:
        return mean
    return float(gammaincinv(mean**2 / variance, share)) * variance / mean
