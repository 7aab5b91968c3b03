"""How models do on val and test tiles, from the answers that are stored and today's labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Self

import numpy as np

from consensus.intervals import TOO_FEW_PLACES, Interval, interval
from consensus.scores import ANY_DEBRIS, Confusion, dice_terms, ratio
from db.schema.tables import Tile
from db.schema.vocabulary import Split
from db.statistics.label_scores import split_predictions
from db.tiles.check_sample import count_usable
from debrislab.messages.counting import counted
from debrislab.project.opening import OpenProject
from debrislab.review.label_scores import scores_now


@dataclass(frozen=True, eq=False)
class HeldOutScore:
    split: Split
    counts: Confusion
    """(tiles, 3, 3)."""
    places: list[str]

    @classmethod
    def of(cls, split: Split, scored: Sequence[tuple[Tile, Confusion]]) -> Self:
        counts = np.array([own for _, own in scored], np.int64).reshape(-1, 3, 3)
        return cls(split, counts, [tile.block for tile, _ in scored])

    @property
    def tiles(self) -> int:
        return len(self.counts)

    @property
    def positives(self) -> int:
        return len(self._places_of_positives)

    @property
    def places_with_debris(self) -> int:
        return len(set(self._places_of_positives))

    @property
    def _places_of_positives(self) -> list[str]:
        return list(compress(self.places, self.counts[:, list(ANY_DEBRIS)].sum((1, 2))))

    @property
    def dice(self) -> float | None:
        return self.dice_of(ANY_DEBRIS)

    def dice_of(self, classes: tuple[int, ...]) -> float | None:
        """Pooled. None where no tile's label has any."""
        return ratio(dice_terms(self.counts, classes).sum(0))

    @property
    def interval(self) -> Interval | None:
        return interval(dice_terms(self.counts), self.places, ratio)

    def __str__(self) -> str:
        tiles = counted(self.tiles, f"{self.split} tile")
        if self.dice is None:
            return f"No Dice yet: there is no debris on its {tiles}."
        basis = f"on {tiles}, {self.positives:,} with debris"
        if spread := self.interval:
            return f"Dice {self.dice:.2f} (95% interval {spread[0]:.2f} to {spread[1]:.2f}) {basis}."
        return f"Dice {self.dice:.2f} {basis}. Debris lies in {TOO_FEW_PLACES}."


def usable_tiles(project: OpenProject, split: Split) -> tuple[int, int]:
    """How many there are to learn from or score on, and how many of those hold debris."""
    with project.store.read() as session:
        return count_usable(session, split)


def scores_on_test(project: OpenProject, model_ids: Sequence[int]) -> dict[int, HeldOutScore]:
    """Of those that have seen any of the complete test tiles."""
    by_model = defaultdict(list)
    for one, counts in scores_now(project, lambda session: split_predictions(session, model_ids, Split.TEST)):
        by_model[one.author_id].append((one.tile, counts))
    return {model_id: HeldOutScore.of(Split.TEST, scored) for model_id, scored in by_model.items()}
