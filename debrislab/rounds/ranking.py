"""A model looks at a sample of the pool, and ranks it for the next round."""

from collections.abc import Sequence

import numpy as np

from consensus.selection import Floats, appeal, rank_tiles
from db.models.predictions import store_ranking
from db.schema.tables import Model, Tile
from db.schema.vocabulary import Split
from db.tiles.rounds import sample_labelled, sample_pool
from debrislab.jobs.context import JobContext
from debrislab.rounds.choosing import pool_start
from debrislab.rounds.predicting import predictor_of

LABELLED_OF_EACH_KIND = 400


def rank_pool(context: JobContext, model: Model) -> None:
    """Bounded samples, so that a round takes as long in a large survey as in a small one."""
    project, best_first = context.project, []
    with project.store.read() as session:
        pool = sample_pool(session, Split.TRAIN, project.settings.rounds.pool_sample, pool_start(session))
        labelled = sample_labelled(session, LABELLED_OF_EACH_KIND)
    if pool and labelled:
        _, known = _look_at(context, model, labelled, "Looking at the labelled tiles")
        appeals, embeddings = _look_at(context, model, pool, "Looking for debris in the pool")
        order = rank_tiles(appeals, embeddings, known, np.array([tile.positive for tile in labelled]))
        best_first = [pool[index] for index in order]
    store_ranking(project.store, best_first)


def _look_at(context: JobContext, model: Model, tiles: Sequence[Tile], step: str) -> tuple[Floats, Floats]:
    """Each tile's appeal and embedding."""
    appeals, embeddings = [], []
    answers = predictor_of(context, model).embed(map(context.project.picture, tiles))
    for done, (tile, (chances, embedding)) in enumerate(zip(tiles, answers, strict=True)):
        context.progress(step, done, len(tiles))
        appeals.append(appeal(chances, context.project.picture(tile).valid))
        embeddings.append(embedding)
    return np.array(appeals), np.array(embeddings)
