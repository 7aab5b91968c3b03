"""Models side by side, from the answers that jobs have stored for the val tiles, and today's labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from consensus.classes import HIGH, LOW
from consensus.scores import ANY_DEBRIS, Confusion, dice
from db.engines.store import Session
from db.models.predictions import predicted_mask
from db.review.answers import tile_answers
from db.schema.vocabulary import Split, TileState
from db.statistics.counts import count_tiles
from db.statistics.label_scores import Scored, split_predictions
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject
from debrislab.project.previews import preview
from debrislab.review.label_scores import scores_now
from debrislab.review.merging import Merger

DICE_OF = {"any debris": ANY_DEBRIS, "low density": (LOW,), "high density": (HIGH,)}


@dataclass(frozen=True)
class Comparison:
    counts: dict[int, list[Confusion]]
    """By tile id, for the val tiles that all the models have been scored on; one entry a model."""
    complete_tiles: int
    """The val tiles that there were to score at that same moment."""

    def dice(self, place: int, classes: tuple[int, ...]) -> float | None:
        return dice(self.pooled(place), classes)

    def pooled(self, place: int) -> Confusion:
        return sum((counts[place] for counts in self.counts.values()), np.zeros((3, 3), np.int64))

    def worst_tiles(self, count: int) -> list[int]:
        """Those on which the first model has the largest share of pixels wrong."""

        def share_right(tile_id: int) -> float:
            counts = self.counts[tile_id][0]
            return float(np.trace(counts) / max(counts.sum(), 1))

        return sorted(self.counts, key=share_right)[:count]


def compare_models(project: OpenProject, model_ids: Sequence[int]) -> Comparison:
    by_model: dict[int, dict[int, Confusion]] = {model_id: {} for model_id in model_ids}
    complete = 0

    def find(session: Session) -> list[Scored]:
        nonlocal complete
        groups = count_tiles(session)
        complete = sum(
            one.tiles for one in groups if (one.split, one.state) == (Split.VAL, TileState.COMPLETE)
        )
        return split_predictions(session, model_ids, Split.VAL)

    for one, counts in scores_now(project, find):
        by_model[one.author_id][one.tile.id] = counts
    scored = [by_model[model_id] for model_id in model_ids]
    shared = [tile_id for tile_id in scored[0] if all(tile_id in counts for counts in scored)]
    return Comparison({tile_id: [counts[tile_id] for counts in scored] for tile_id in shared}, complete)


def side_by_side(
    project: OpenProject, tile_ids: Sequence[int], model_ids: Sequence[int]
) -> dict[str, list[Image.Image]]:
    """By tile name: the bare image, the label, then each model's answer."""
    with project.store.read() as session:
        merger, rows = Merger(project, session), {}
        for tile in (get_tile(session, tile_id) for tile_id in tile_ids):
            answers = [predicted_mask(session, tile, model_id) for model_id in model_ids]
            masks = [None, merger.final(tile_answers(session, tile)), *answers]
            rows[tile.name] = [preview(project, tile, mask, side=320) for mask in masks]
        return rows
