"""Training and scoring. Torch is imported inside the commands, so that the others start without it."""

from pathlib import Path
from typing import Annotated, Any

import typer

from db.vocabulary import JobKind, Split
from labeling_app.cli.arguments import AsJson, Backbone, ProjectFolder
from labeling_app.cli.console import note, say, say_json, say_table, showing_progress
from labeling_app.cli.project_commands import run_here
from labeling_app.workflows.backbone import backbone_setting
from labeling_app.workflows.project import Project
from training.settings import TrainingSettings
from training.weights import fetch_weights

DatasetFolder = Annotated[Path, typer.Argument(metavar="DATASET", help="A dataset folder.")]

SCORE_NAMES = {
    "dice_debris": "Dice, any debris",
    "dice_low": "Dice, low density",
    "dice_high": "Dice, high density",
    "false_alarm_rate": "Share marked on negative tiles",
    "paper_per_image_dice": "Per-image Dice, as in the paper",
}


def train(
    dataset: DatasetFolder,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="A new folder for the model.")],
    backbone: Backbone = "clipseg",
    epochs: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="In place of the default steps.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Of every random choice.")] = 0,
) -> None:
    """Fine-tune a model on a dataset folder."""
    settings = TrainingSettings(backbone=backbone_setting(backbone), epochs=epochs, seed=seed)
    fetch_weights(settings.backbone)
    from training.train import train_model

    with showing_progress() as show:
        card = train_model(dataset, out, settings, progress=show)
    for remark in card.notes:
        note(remark)
    say(f"Saved the model in {out}. Val Dice, any debris: {_figure(card.val_dice)}.")


def evaluate(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.")],
    dataset: DatasetFolder,
    split: Annotated[Split | None, typer.Option(help="[default: test, or val if there is none]")] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model. Dice is pooled over all pixels."""
    from training.evaluate import evaluate_model

    with showing_progress() as show:
        scores = evaluate_model(model, dataset, split and split.value, progress=show)
    if as_json:
        say_json(scores)
        return
    rows = [
        (name, _figure(scores[key]), _figure(scores["all_background"][key]))
        for key, name in SCORE_NAMES.items()
    ]
    say_table((f"{scores['tiles']:,} {scores['split']} tiles", "Model", "All background"), rows)


def retrain(folder: ProjectFolder) -> None:
    """End the round: train on the complete tiles, then choose and pre-label the next round."""
    run_here(Project(folder), JobKind.RETRAIN, {})


def _figure(score: Any) -> str:
    return "undefined" if score is None else f"{score:.3f}"
