"""How models do on the test tiles, from the answers that are stored and today's labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from consensus.scores import ANY_DEBRIS, Confusion, dice, resampled_dices
from db.schema.vocabulary import Split
from db.statistics.label_scores import split_predictions
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.review.label_scores import scores_now


@dataclass(frozen=True)
class HeldOutScore:
    tiles: int
    positives: int
    dice: float | None
    """Pooled, of any debris. None where no tile has any."""
    interval: tuple[float, float] | None
    """95%, over resampled tiles. One tile with debris gives none."""

    def __str__(self) -> str:
        tiles = counted(self.tiles, "test tile")
        if self.dice is None:
            return f"No Dice yet: there is no debris on its {tiles}."
        if self.interval is None:
            return f"Dice {self.dice:.2f} on {tiles}. Only one has debris, which is too few for an interval."
        lower, upper = self.interval
        return (
            f"Dice {self.dice:.2f} (95% interval {lower:.2f} to {upper:.2f}) on {tiles}, "
            f"{self.positives:,} with debris."
        )


def scores_on_test(project: OpenProject, model_ids: Sequence[int]) -> dict[int, HeldOutScore]:
    """Of those that have seen any of the complete test tiles."""
    by_model = defaultdict(list)
    for one, counts in scores_now(project, lambda session: split_predictions(session, model_ids, Split.TEST)):
        by_model[one.author_id].append(counts)
    return {model_id: _score(np.array(counts)) for model_id, counts in by_model.items()}


def _score(counts: Confusion) -> HeldOutScore:
    positives = int(counts[:, list(ANY_DEBRIS)].any((1, 2)).sum())
    interval = None
    if positives > 1:
        lower, upper = np.nanpercentile(resampled_dices(counts), [2.5, 97.5]).tolist()
        interval = lower, upper
    return HeldOutScore(len(counts), positives, dice(counts.sum(0)) if positives else None, interval)
