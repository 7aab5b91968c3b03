"""The current model looks at tiles: it pre-labels them, and says which are worth labeling."""

from collections.abc import Sequence

import numpy as np

from consensus.classes import NO_DEBRIS, Mask, is_debris, with_no_data
from db import models, rounds
from db.standing import refresh_stale
from db.tables import Tile
from db.vocabulary import Split
from labeling_app.jobs.context import JobContext
from labeling_app.workflows.choosing import pool_start
from labeling_app.workflows.wording import counted
from training.predict import Predictor

SURE = 0.9
"""The chance of debris, or of none, from which the model counts as confident."""


def interest(mask: Mask) -> float:
    """Most of a survey holds no debris, so the tiles most worth labeling are those that seem to."""
    return float(np.mean(is_debris(mask)))


def prelabel(context: JobContext, tiles: Sequence[Tile], step: str) -> int:
    """Returns how many were pre-labelled: none without a current model."""
    project = context.project
    with project.store.read() as session:
        model = models.current_model(session)
        tiles = [
            tile for tile in tiles if tile.interest is None or not models.current_prelabel_id(session, tile)
        ]
    if model is None or not tiles:
        return 0
    predictor = Predictor(project.folder / model.folder, project.cache_folder)
    answers = predictor.probabilities(project.picture(tile) for tile in tiles)
    for done, (tile, chances) in enumerate(zip(tiles, answers, strict=True)):
        context.progress(step, done, len(tiles))
        mask = with_no_data(chances.argmax(axis=0).astype(np.uint8), project.picture(tile).valid)
        sure = with_no_data(mask, np.abs(chances[NO_DEBRIS] - 0.5) >= SURE - 0.5)
        with project.store.write() as session:
            models.store_prediction(session, tile, model.id, mask, sure, interest(mask))
    refresh_stale(project.store)
    return len(tiles)


def check_labels(context: JobContext) -> None:
    """Train tiles only: mending val or test labels where the model objects would flatter its scores."""
    with context.project.store.read() as session:
        tiles = rounds.labelled_train_tiles(session)
    prelabel(context, tiles, "Comparing the model with the labels")


def survey_pool(context: JobContext) -> None:
    """A bounded sample, so that a round takes as long in a large survey as in a small one."""
    with context.project.store.read() as session:
        size = context.project.settings.rounds.pool_sample
        sample = rounds.sample_pool(session, Split.TRAIN, size, pool_start(session))
    prelabel(context, sample, "Looking for debris in the pool")


def prelabel_open_tiles(context: JobContext) -> int:
    """Returns how many train tiles of the open round now have a pre-label."""
    with context.project.store.read() as session:
        tiles = rounds.tiles_to_prelabel(session)
        has_model = models.current_model(session) is not None
    prelabel(context, tiles, "Pre-labeling the round")
    return len(tiles) if has_model else 0


def run_promotion(context: JobContext, model_id: int) -> str:
    with context.project.store.write() as session:
        models.promote(session, model_id)
    count = prelabel_open_tiles(context)
    survey_pool(context)
    check_labels(context)
    return f"Model {model_id} is now the current one, and has pre-labelled {counted(count, 'tile')}."
