"""Scoring models on the very same val or test tiles."""

from collections.abc import Sequence

from db.models import catalogue
from db.models.predictions import complete_tiles_unseen_by, store_prediction
from db.schema.tables import Model
from db.schema.vocabulary import Split
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Scored
from debrislab.jobs.requests import Score
from debrislab.rounds.held_out_scores import HeldOutScore
from debrislab.rounds.model_comparison import compare_models
from debrislab.rounds.predicting import predict


def score_alike(context: JobContext, contenders: Sequence[Model], split: Split) -> list[HeldOutScore]:
    """Each tile's answer is kept, for the Models page."""
    store = context.project.store
    with store.read() as session:
        unseen = [complete_tiles_unseen_by(session, model.id, split) for model in contenders]
    for model, tiles in zip(contenders, unseen, strict=True):
        for tile, mask, sure in predict(context, model, tiles, f"Scoring model {model.id} on {split}"):
            with store.write() as session:
                store_prediction(session, tile, model.id, mask, sure)
    return compare_models(context.project, [model.id for model in contenders], split).scores


def run_scoring(context: JobContext, request: Score) -> None:
    with context.project.store.read() as session:
        contenders = [catalogue.get_model(session, model_id) for model_id in request.model_ids]
    first, *_ = score_alike(context, contenders, Split.TEST if request.on_test else Split.VAL)
    with context.recording(Scored) as facts:
        facts.tiles, facts.finished = first.tiles, True
