"""Scoring models on the very same val or test tiles."""

from collections.abc import Sequence

from consensus.classes import HIGH, LOW
from consensus.scores import dice
from db.models import catalogue
from db.models.predictions import complete_tiles_unseen_by, store_prediction
from db.schema.tables import Model
from db.schema.vocabulary import Split
from debrislab.jobs.context import JobContext
from debrislab.jobs.facts import Scored
from debrislab.jobs.requests import Score
from debrislab.rounds.held_out_scores import scores_on_test
from debrislab.rounds.model_comparison import compare_models
from debrislab.rounds.predicting import predict


def score_on_val(context: JobContext, contenders: Sequence[Model]) -> list[float | None]:
    """Pooled Dice of any debris: None where val holds none, as it then says nothing of finding debris.

    Each tile's answer is kept, for the Models page.
    """
    store_answers(context, contenders, Split.VAL)
    comparison = compare_models(context.project, [model.id for model in contenders])
    pooled = map(comparison.pooled, range(len(contenders)))
    return [dice(counts) if counts[[LOW, HIGH]].any() else None for counts in pooled]


def store_answers(context: JobContext, models: Sequence[Model], split: Split) -> None:
    store = context.project.store
    with store.read() as session:
        unseen = [complete_tiles_unseen_by(session, model.id, split) for model in models]
    for model, tiles in zip(models, unseen, strict=True):
        for tile, mask, sure in predict(context, model, tiles, f"Scoring model {model.id} on {split}"):
            with store.write() as session:
                store_prediction(session, tile, model.id, mask, sure)


def run_scoring(context: JobContext, request: Score) -> None:
    with context.project.store.read() as session:
        contenders = [catalogue.get_model(session, model_id) for model_id in request.model_ids]
    if request.on_test:
        store_answers(context, contenders, Split.TEST)
        tiles = min(
            (one.tiles for one in scores_on_test(context.project, request.model_ids).values()), default=0
        )
    else:
        score_on_val(context, contenders)
        tiles = len(compare_models(context.project, request.model_ids).counts)
    with context.recording(Scored) as facts:
        facts.tiles, facts.finished = tiles, True
