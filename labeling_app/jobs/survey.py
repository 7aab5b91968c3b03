"""A model looks at a sample of the pool, and ranks it for the next round."""

import numpy as np

from consensus.selection import appeal, rank_tiles
from db.predictions import store_ranking
from db.rounds import sample_pool
from db.tables import Model
from db.vocabulary import Split
from labeling_app.jobs.context import JobContext
from labeling_app.jobs.predicting import predictor_of
from labeling_app.workflows.choosing import pool_start


def rank_pool(context: JobContext, model: Model) -> None:
    """A bounded sample, so that a round takes as long in a large survey as in a small one."""
    project = context.project
    with project.store.read() as session:
        tiles = sample_pool(session, Split.TRAIN, project.settings.rounds.pool_sample, pool_start(session))
    appeals: list[tuple[float, float]] = []
    embeddings = []
    answers = predictor_of(context, model).survey(map(project.picture, tiles))
    for tile, (chances, embedding) in zip(tiles, answers, strict=True):
        context.progress("Looking for debris in the pool", len(appeals), len(tiles))
        appeals.append(appeal(chances, project.picture(tile).valid))
        embeddings.append(embedding)
    order = rank_tiles(np.array(appeals), np.array(embeddings)) if tiles else []
    with project.store.write() as session:
        store_ranking(session, [tiles[index] for index in order])
