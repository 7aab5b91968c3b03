"""The current model pre-labels tiles."""

from collections import Counter
from collections.abc import Sequence

from db.history.sweeps import catch_up
from db.models import catalogue
from db.models.predictions import (
    Unseen,
    count_lacking_prelabel,
    store_prediction,
    tiles_lacking_live_prelabel,
    tiles_lacking_prelabel,
)
from db.review.tile_state import refresh_if_stale
from db.schema.tables import Model, Tile
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Prelabelled, Promoted
from debrislab.jobs.requests import Promote
from debrislab.project.tile_users import using_tiles
from debrislab.rounds.live.retiring import promote_over_live
from debrislab.rounds.predicting import masks_of, predict, predictor_of
from debrislab.rounds.prelabel_chores import REST
from debrislab.worker.workbench import Workbench

BATCH_TILES = 100
CHORE_TILES = 8
STEPS = {
    Unseen.QUEUED: "Pre-labeling the round",
    Unseen.RANKED: "Pre-labeling tiles for later",
    Unseen.LABELLED: "Comparing the model with the labels",
    Unseen.TEST: "Scoring the model on test tiles",
}


def prelabel(context: JobContext) -> None:
    """Until none is left. Each batch is the most pressing of its moment, as tiles join and models change."""
    done = Counter[Unseen]()
    while any(_prelabel_batch(context, which, BATCH_TILES, done) for which in Unseen):
        pass
    with context.recording(Prelabelled) as facts:
        facts.prelabels_finished = True


def prelabel_head_of_queue(context: JobContext, most: int) -> None:
    done = Counter[Unseen]()
    while (left := most - done.total()) and _prelabel_batch(context, Unseen.QUEUED, left, done, most):
        pass


def _prelabel_batch(
    context: JobContext, which: Unseen, size: int, done: Counter[Unseen], most: int | None = None
) -> bool:
    """False if there was nothing to do."""
    with using_tiles(context.project.folder):
        return _prelabel_next(context, which, size, done, most)


def _prelabel_next(
    context: JobContext, which: Unseen, size: int, done: Counter[Unseen], most: int | None
) -> bool:
    store = context.project.store
    with store.read() as session:
        model, left = catalogue.current_model(session), count_lacking_prelabel(session, which)
        tiles = tiles_lacking_prelabel(session, which, min(size, BATCH_TILES))
    if not (model and tiles):
        return False
    with context.recording(Prelabelled) as facts:
        facts.prelabel_model = model.id
    total = min(done[which] + left, most or done[which] + left)
    for tile, mask, sure in predict(context, model, tiles, STEPS[which], done[which], total):
        with store.write_politely() as session, context.recording(Prelabelled, session) as facts:
            store_prediction(session, tile, model.id, mask, sure)
            refresh_if_stale(session, tile.id)
            facts.prelabelled += which is not Unseen.TEST
    done[which] += len(tiles)
    catch_up(store)
    return True


def prelabel_live(bench: Workbench) -> int:
    with bench.project.store.read() as session:
        model = catalogue.live_model(session)
        tiles = model and tiles_lacking_live_prelabel(session, model.id, CHORE_TILES + len(bench.unreadable))
    return _prelabel_few(bench, model, tiles) if model and tiles else 0


def prelabel_queue(bench: Workbench) -> int:
    return _prelabel_unseen(bench, Unseen.QUEUED)


def prelabel_rest(bench: Workbench) -> int:
    return next(filter(None, (_prelabel_unseen(bench, which) for which in REST)), 0)


def _prelabel_unseen(bench: Workbench, which: Unseen) -> int:
    with bench.project.store.read() as session:
        model = catalogue.current_model(session)
        tiles = tiles_lacking_prelabel(session, which, CHORE_TILES + len(bench.unreadable))
    return _prelabel_few(bench, model, tiles) if model and tiles else 0


def _prelabel_few(bench: Workbench, model: Model, tiles: Sequence[Tile]) -> int:
    store = bench.project.store
    passed_over = len(bench.unreadable)
    read = bench.pictures(tiles, CHORE_TILES)
    answers = bench.segmenter(model).probabilities(picture for _, picture in read)
    for (tile, picture), chances in zip(read, answers, strict=True):
        masks = masks_of(chances, picture)
        with store.write_politely() as session:
            if not session.get_one(Model, model.id).deleted:
                store_prediction(session, tile, model.id, *masks)
                refresh_if_stale(session, tile.id)
    return len(read) + len(bench.unreadable) - passed_over


def run_promotion(context: JobContext, request: Promote) -> None:
    with context.project.store.read() as session:
        model = catalogue.get_model(session, request.model_id)
    predictor_of(context, model)  # One that can't be loaded must not replace one that works.
    context.progress(f"Promoting model {model.id}", 0, 0)
    with context.project.store.write() as session, context.recording(Promoted, session) as facts:
        promote_over_live(context.project, session, model.id)
        facts.promoted = facts.prelabel_model = model.id
    catch_up(context.project.store)
    prelabel(context)
    with context.recording(Promoted) as facts:
        facts.finished = True
