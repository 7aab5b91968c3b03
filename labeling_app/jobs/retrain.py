"""The end of a round: freeze a dataset, train, score, then choose and pre-label the next round."""

import shutil
from pathlib import Path

from db import models, rounds
from db.tables import Model
from db.vocabulary import TileState
from imagery.dataset import read_dataset
from labeling_app.jobs.context import JobContext
from labeling_app.jobs.prelabel import check_labels, prelabel_open_tiles, survey_pool
from labeling_app.jobs.weights import ensure_weights
from labeling_app.workflows.choosing import fill_round
from labeling_app.workflows.exporting import export_dataset
from labeling_app.workflows.promotion import judge
from labeling_app.workflows.status import project_status
from labeling_app.workflows.wording import counted
from training.evaluate import evaluate_model
from training.train import train_model


def run_retrain(context: JobContext) -> str:
    project = context.project
    ensure_weights(context)
    status = project_status(project)
    held = status.count(state=TileState.HELD, positive=True)
    context.say(f"Still held for a lead, and so not trained on: {counted(held, 'positive tile')}.")

    name = f"round-{status.round:03d}-job-{context.job_id}"
    dataset, folder = project.folder / "datasets" / name, project.folder / "models" / name
    try:
        context.say(
            export_dataset(project, dataset, with_annotators=False, progress=context.progress).summary()
        )
        settings = project.settings.training
        train_model(dataset, folder, settings, cache_dir=project.cache_folder, progress=context.progress)
    except BaseException:
        shutil.rmtree(dataset, ignore_errors=True)
        raise

    val_dice = _val_dice(context, folder, dataset)
    rival_dice = _val_dice(context, project.folder / status.model.folder, dataset) if status.model else None
    minimum = project.settings.rounds.first_model_min_dice
    verdict = judge(val_dice, rival_dice, is_first=status.model is None, first_model_min_dice=minimum)
    model = Model(
        round_id=status.round,
        folder=project.stored_path(folder),
        dataset_folder=project.stored_path(dataset),
        dataset_hash=read_dataset(dataset).content_hash,
        backbone=settings.backbone,
        val_dice=val_dice,
        verdict=verdict.reason,
    )
    with project.store.write() as session:
        models.add_model(session, model)
        if verdict.promote:
            models.promote(session, model.id)
        next_round = rounds.start_next_round(session)
        carried_over = rounds.round_size(session)

    # People go on with the tiles carried over, so those are pre-labelled first.
    try:
        prelabel_open_tiles(context)
        survey_pool(context)
    finally:
        with project.store.write() as session:
            added = fill_round(project, session)
    prelabelled = prelabel_open_tiles(context)
    check_labels(context)
    return (
        f"Model {model.id}: {verdict.reason}\n"
        f"Round {next_round} is open with {counted(added, 'new tile')} and {carried_over:,} carried over; "
        f"{prelabelled:,} have a pre-label."
    )


def _val_dice(context: JobContext, model: Path, dataset: Path) -> float | None:
    """None where val holds no debris: Dice then says nothing of how well debris is found."""
    if not any(tile.positive for tile in read_dataset(dataset).split("val")):
        return None
    scores = evaluate_model(
        model, dataset, "val", cache_dir=context.project.cache_folder, progress=context.progress
    )
    dice: float | None = scores["dice_debris"]
    return dice
