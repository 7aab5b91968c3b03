"""Models side by side, from the answers that jobs have stored, and today's labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from consensus.classes import HIGH, LOW
from consensus.scores import ANY_DEBRIS, Confusion
from db.engines.store import Session
from db.models.predictions import predicted_mask
from db.review.answers import tile_answers
from db.schema.tables import Tile
from db.schema.vocabulary import Split
from db.statistics.label_scores import Scored, split_predictions
from db.tiles.check_sample import count_usable
from db.tiles.records import get_tile
from debrislab.project.opening import OpenProject
from debrislab.project.previews import preview
from debrislab.review.label_scores import scores_now
from debrislab.review.merging import Merger
from debrislab.rounds.held_out_scores import HeldOutScore

DICE_OF = {"any debris": ANY_DEBRIS, "low density": (LOW,), "high density": (HIGH,)}


@dataclass(frozen=True)
class Comparison:
    tile_ids: list[int]
    """Of the split's tiles that all the models have been scored on."""
    scores: list[HeldOutScore]
    """Each model's, on those tiles."""
    complete_tiles: int
    """The split's tiles that there were to score at that same moment."""

    def worst_tiles(self, count: int) -> list[int]:
        """Those on which the first model has the largest share of pixels wrong."""
        counts = self.scores[0].counts
        shares_right = counts.trace(axis1=1, axis2=2) / counts.sum((1, 2)).clip(min=1)
        return [self.tile_ids[index] for index in np.argsort(shares_right, kind="stable")[:count]]


def compare_models(project: OpenProject, model_ids: Sequence[int], split: Split = Split.VAL) -> Comparison:
    by_model: dict[int, dict[int, tuple[Tile, Confusion]]] = {model_id: {} for model_id in model_ids}
    complete = 0

    def find(session: Session) -> list[Scored]:
        nonlocal complete
        complete, _ = count_usable(session, split)
        return split_predictions(session, model_ids, split)

    for one, counts in scores_now(project, find):
        by_model[one.author_id][one.tile.id] = one.tile, counts
    scored = [by_model[model_id] for model_id in model_ids]
    shared = [tile_id for tile_id in scored[0] if all(tile_id in own for own in scored)]
    scores = [HeldOutScore.of(split, [own[tile_id] for tile_id in shared]) for own in scored]
    return Comparison(shared, scores, complete)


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
