"""From each tile's confusion counts to a model's scores."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from consensus.classes import HIGH, LOW, NO_DEBRIS
from consensus.scores import ANY_DEBRIS, Confusion, dice
from training.model_card import Scores


def holds_debris(counts: Confusion) -> bool:
    return bool(counts[list(ANY_DEBRIS)].any())


def score_tiles(tiles: Sequence[Confusion]) -> Scores:
    everything = _pooled(tiles)
    negatives = _pooled([counts for counts in tiles if not holds_debris(counts)])
    per_image = [_paper_dice(counts) for counts in tiles if holds_debris(counts)]
    false_alarms = int(negatives[:, list(ANY_DEBRIS)].sum())
    return Scores(
        dice_debris=_dice_if_present(everything, ANY_DEBRIS),
        dice_low=_dice_if_present(everything, (LOW,)),
        dice_high=_dice_if_present(everything, (HIGH,)),
        false_alarm_rate=false_alarms / int(negatives.sum()) if negatives.any() else None,
        paper_per_image_dice=fmean(per_image) if per_image else None,
    )


def score_all_background(tiles: Sequence[Confusion]) -> Scores:
    """What answering "no debris" everywhere scores on the same tiles."""
    return score_tiles([np.outer(counts.sum(axis=1), [1, 0, 0]) for counts in tiles])


def selection_score(counts: Confusion) -> float | None:
    """Pooled Dice, averaged over the two debris classes; None if the truth has no debris.

    Dice for any debris stands in for a class that the truth lacks, so that marking it wrongly isn't free.
    """
    any_debris = _dice_if_present(counts, ANY_DEBRIS)
    if any_debris is None:
        return None
    by_class = [_dice_if_present(counts, (level,)) for level in ANY_DEBRIS]
    return fmean(any_debris if score is None else score for score in by_class)


def _pooled(tiles: Sequence[Confusion]) -> Confusion:
    return sum(tiles, np.zeros((3, 3), np.int64))


def _dice_if_present(counts: Confusion, classes: tuple[int, ...]) -> float | None:
    """Without the class in the truth, one stray pixel and a million would both score 0."""
    return dice(counts, classes) if counts[list(classes)].any() else None


def _paper_dice(counts: Confusion) -> float:
    """The background counts as a class, and a class that both sides lack scores 1."""
    by_class = [dice(counts, (level,)) for level in (NO_DEBRIS, LOW, HIGH)]
    return fmean(1.0 if score is None else score for score in by_class)
