"""The current model pre-labels tiles."""

from db import models
from db.predictions import store_prediction, tiles_lacking_prelabel
from db.standing import refresh_if_stale
from db.sweeps import catch_up
from labeling_app.jobs.context import JobContext
from labeling_app.jobs.predicting import predict
from labeling_app.workflows.wording import counted


def _prelabel(context: JobContext, step: str, **which: bool) -> int:
    store = context.project.store
    with store.read() as session:
        model, tiles = models.current_model(session), tiles_lacking_prelabel(session, **which)
    if model:
        for tile, mask, sure in predict(context, model, tiles, step):
            with store.write_politely() as session:
                store_prediction(session, tile, model.id, mask, sure)
                refresh_if_stale(session, tile.id)
        catch_up(store)
    return len(tiles)


def prelabel_queue(context: JobContext) -> int:
    """Until none is left, as tiles can join the round meanwhile. Returns how many it did."""
    total = 0
    while count := _prelabel(context, "Pre-labeling the round"):
        total += count
    return total


def prelabel_rest(context: JobContext) -> None:
    """The tiles that top-ups will take, then the labelled ones, where the model may find mistakes."""
    _prelabel(context, "Pre-labeling tiles for later", ranked=True)
    _prelabel(context, "Comparing the model with the labels", labelled=True)


def run_prelabel(context: JobContext) -> str:
    return f"Pre-labelled {counted(prelabel_queue(context), 'tile')}."


def run_promotion(context: JobContext, model_id: int) -> str:
    with context.project.store.write() as session:
        models.promote(session, model_id)
    prelabel_queue(context)
    prelabel_rest(context)
    return f"Model {model_id} now pre-labels the round."
