"""Ranking the pool for the next round: the index finds the likeliest tiles, and a model looks at those."""

from collections.abc import Sequence

import numpy as np

from consensus.selection import Floats, appeal, rank_tiles
from db.schema.tables import Model, Tile
from db.tiles.rounds import sample_labelled
from db.tiles.survey import tiles_in_order
from debrislab.jobs.context import JobContext
from debrislab.rounds.predicting import predictor_of
from debrislab.search.index import index_progress
from debrislab.search.indexing import build_index
from debrislab.search.shortlist import keep_ranking, make_shortlist

LABELLED_OF_EACH_KIND = 400
INDEXING_SECONDS = 120
"""People wait for the round. A served project's worker has mostly done it all before."""


def rank_pool(context: JobContext, model: Model) -> None:
    project = context.project
    unreadable = _index_more(context) if project.settings.rounds.pool_sample else {}
    shortlist = make_shortlist(project)
    promise = dict(zip(shortlist.tile_ids, shortlist.promise, strict=True))
    listed = [tile_id for tile_id in shortlist.tile_ids if tile_id not in unreadable]
    most = project.settings.rounds.pool_sample
    with project.store.read() as session:
        pool = tiles_in_order(session, listed[:most])
        labelled = sample_labelled(session, LABELLED_OF_EACH_KIND)
    if pool and labelled:
        _, known = _look_at(context, model, labelled, "Looking at the labelled tiles")
        appeals, looks = _look_at(context, model, pool, "Looking for debris in the pool")
        promised, positive = [promise[tile.id] for tile in pool], [tile.positive for tile in labelled]
        order = rank_tiles(np.array(promised), appeals, looks, known, np.array(positive))
        listed = [pool[index].id for index in order] + listed[most:]
    keep_ranking(project, listed, shortlist.grounds)


def _index_more(context: JobContext) -> dict[int, str]:
    unreadable = build_index(context.project, context.progress, INDEXING_SECONDS)
    if unreadable:
        context.say(next(iter(unreadable.values())))
    elif not (so_far := index_progress(context.project)).is_whole:
        context.say(
            f"The round is chosen from the {so_far.indexed:,} of {so_far.tiles:,} tiles that are indexed so "
            "far. To index the rest, run `debrislab index`."
        )
    return unreadable


def _look_at(context: JobContext, model: Model, tiles: Sequence[Tile], step: str) -> tuple[Floats, Floats]:
    """Each tile's appeal and looks."""
    appeals, looks = [], []
    answers = predictor_of(context, model).embed(map(context.project.picture, tiles))
    for done, (tile, (chances, own)) in enumerate(zip(tiles, answers, strict=True)):
        context.progress(step, done, len(tiles))
        appeals.append(appeal(chances, context.project.picture(tile).valid))
        looks.append(own)
    return np.array(appeals), np.array(looks)
