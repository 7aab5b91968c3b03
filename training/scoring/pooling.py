"""From each tile's confusion counts to a model's scores."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from consensus.classes import HIGH, LOW
from consensus.intervals import Places, Terms, interval
from consensus.scores import ANY_DEBRIS, Confusion, dice_terms, ratio
from training.model_card import Assessment, Intervals, Scores
from training.scoring.paper_table import per_image_dice


def holds_debris(counts: Confusion) -> bool:
    return bool(counts[list(ANY_DEBRIS)].any())


def score_tiles(tiles: Sequence[Confusion] | Confusion) -> Scores:
    return Scores(**{name: ratio(terms.sum(0)) for name, terms in _terms(tiles).items()})


def score_intervals(tiles: Sequence[Confusion] | Confusion, places: Places) -> Intervals:
    return {name: interval(terms, places, ratio) for name, terms in _terms(tiles).items()}


def assess(tiles: Sequence[Confusion] | Confusion, places: Places) -> Assessment:
    return Assessment(tiles=len(tiles), scores=score_tiles(tiles), intervals=score_intervals(tiles, places))


def _terms(tiles: Sequence[Confusion] | Confusion) -> dict[str, Terms]:
    """Each score is the `ratio` of its terms' sums."""
    counts = np.array(tiles)
    positive = counts[:, list(ANY_DEBRIS)].sum((1, 2)) > 0
    clear = counts * ~positive[:, None, None]
    return {
        "dice_debris": dice_terms(counts),
        "dice_low": dice_terms(counts, (LOW,)),
        "dice_high": dice_terms(counts, (HIGH,)),
        "false_alarm_rate": np.stack([clear[:, :, list(ANY_DEBRIS)].sum((1, 2)), clear.sum((1, 2))], 1),
        "paper_per_image_dice": np.stack([per_image_dice(counts) * positive, positive], 1),
    }


def as_all_background(tiles: Sequence[Confusion]) -> list[Confusion]:
    """The counts of answering "no debris" everywhere on the same tiles."""
    return [np.outer(counts.sum(axis=1), [1, 0, 0]) for counts in tiles]


def selection_score(counts: Confusion) -> float | None:
    """Pooled Dice, averaged over the two debris classes; None if the truth has no debris.

    Dice for any debris stands in for a class that the truth lacks, so that marking it wrongly isn't free.
    """
    any_debris = _dice_if_present(counts, ANY_DEBRIS)
    if any_debris is None:
        return None
    by_class = [_dice_if_present(counts, (level,)) for level in ANY_DEBRIS]
    return fmean(any_debris if score is None else score for score in by_class)


def _dice_if_present(counts: Confusion, classes: tuple[int, ...]) -> float | None:
    return ratio(dice_terms(counts[None], classes)[0])
