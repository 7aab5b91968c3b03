"""Scoring models on the very same val tiles."""

from collections.abc import Sequence

import numpy as np

from consensus.classes import HIGH, LOW
from consensus.scores import confusion, dice
from db import models
from db.answers import tile_answers
from db.predictions import store_prediction
from db.tables import Model
from db.tiles import list_tiles
from db.vocabulary import Split, TileState
from labeling_app.jobs.context import JobContext
from labeling_app.jobs.predicting import predict
from labeling_app.workflows.merging import Merger


def score_on_val(context: JobContext, contenders: Sequence[Model]) -> list[float | None]:
    """Pooled Dice of any debris: None where val holds none, as it then says nothing of finding debris.

    Each tile's answer and counts are kept, for the Models page.
    """
    project, scores = context.project, []
    # One snapshot, so that labels arriving meanwhile favour no model.
    with project.store.read() as snapshot:
        tiles = [tile for tile in list_tiles(snapshot, [TileState.COMPLETE]) if tile.split is Split.VAL]
        merger = Merger(project, snapshot)
        for model in contenders:
            pooled = np.zeros((3, 3), np.int64)
            for tile, mask, sure in predict(context, model, tiles, f"Scoring model {model.id} on val"):
                counts = confusion(merger.final(tile_answers(snapshot, tile)), mask)
                pooled += counts
                with project.store.write() as session:
                    store_prediction(session, tile, model.id, mask, sure, counts)
            scores.append(dice(pooled) if pooled[[LOW, HIGH]].any() else None)
    return scores


def run_scoring(context: JobContext, model_ids: list[int]) -> str:
    with context.project.store.read() as session:
        contenders = [models.get_model(session, model_id) for model_id in model_ids]
    score_on_val(context, contenders)
    return "Scored on today's val tiles."
