"""From each tile's confusion counts to a model's scores."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from consensus.classes import HIGH, LOW
from consensus.scores import ANY_DEBRIS, Confusion, dice
from training.model_card import Scores
from training.scoring.paper_table import per_image_dice

RESAMPLES = 1000


def holds_debris(counts: Confusion) -> bool:
    return bool(counts[list(ANY_DEBRIS)].any())


def score_tiles(tiles: Sequence[Confusion] | Confusion) -> Scores:
    counts = np.array(tiles)
    positive = counts[:, list(ANY_DEBRIS)].any((1, 2))
    everything, negatives = counts.sum(0), counts[~positive].sum(0)
    false_alarms = int(negatives[:, list(ANY_DEBRIS)].sum())
    return Scores(
        dice_debris=_dice_if_present(everything, ANY_DEBRIS),
        dice_low=_dice_if_present(everything, (LOW,)),
        dice_high=_dice_if_present(everything, (HIGH,)),
        false_alarm_rate=false_alarms / int(negatives.sum()) if negatives.any() else None,
        paper_per_image_dice=float(per_image_dice(counts[positive]).mean()) if positive.any() else None,
    )


def as_all_background(tiles: Sequence[Confusion]) -> list[Confusion]:
    """The counts of answering "no debris" everywhere on the same tiles."""
    return [np.outer(counts.sum(axis=1), [1, 0, 0]) for counts in tiles]


def bootstrap_intervals(tiles: Sequence[Confusion]) -> dict[str, list[float] | None]:
    """Each score's 95% percentile interval over seeded resamples of the tiles.

    None for a score that rests on fewer than two tiles: its interval would have no width, and look certain.
    """
    counts, random = np.array(tiles), np.random.default_rng(0)
    resampled = [dict(score_tiles(random.choice(counts, len(counts)))) for _ in range(RESAMPLES)]
    alone = [dict(score_tiles([tile])) for tile in tiles]
    intervals: dict[str, list[float] | None] = {}
    for name in Scores.model_fields:
        enough = sum(scores[name] is not None for scores in alone) >= 2
        values = [scores[name] for scores in resampled if scores[name] is not None]
        intervals[name] = np.percentile(values, [2.5, 97.5]).tolist() if enough else None
    return intervals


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
    """Without the class in the truth, one stray pixel and a million would both score 0."""
    return dice(counts, classes) if counts[list(classes)].any() else None
