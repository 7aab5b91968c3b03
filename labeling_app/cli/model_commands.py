"""Training, scoring and keeping models."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import debrislab
from consensus.errors import DebrislabError
from db.schema.vocabulary import JobKind
from debrislab import Project
from debrislab.jobs.requests import Compact
from debrislab.jobs.running import run_here
from debrislab.messages.counting import counted
from debrislab.project.status import project_models
from debrislab.rounds.held_out_scores import scores_on_test
from debrislab.rounds.model_deletion import plan_deletion
from debrislab.rounds.training_sets import export_training_set
from labeling_app.cli.arguments import AsJson, Backbone, OnDevice, ProjectFolder
from labeling_app.cli.console import note, say, say_json, say_table, showing_progress
from labeling_app.cli.running import if_stopped, reporting_job
from labeling_app.cli.score_tables import figure, say_scores
from labeling_app.wording.models import role_of, score_in_words
from labeling_app.wording.results import deletion_in_words
from training.settings import MAX_DEVICES, BadSetting, Preset, TrainingSettings

DatasetFolder = Annotated[Path, typer.Argument(metavar="DATASET", help="A dataset folder.")]
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.")]
PRESETS = TrainingSettings.model_fields["preset"].description

app = typer.Typer(
    help="Bring a model in, take one out, or free its space.", no_args_is_help=True, rich_markup_mode=None
)


def train(
    dataset: DatasetFolder,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="A new folder for the model.")],
    backbone: Backbone = "clipseg",
    preset: Annotated[Preset, typer.Option(help=PRESETS)] = "quick",
    epochs: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="In place of the default steps.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Of every random choice.")] = 0,
    devices: Annotated[int, typer.Option(min=1, max=MAX_DEVICES, help="GPUs of this machine to use.")] = 1,
    device: OnDevice = "auto",
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help=f"Any setting, as in debrislab.toml: {', '.join(TrainingSettings.model_fields)}.",
        ),
    ] = None,
) -> None:
    """Fine-tune a model on a dataset folder. If it is cut short, the same command goes on from there."""
    left = "No model was made. The same command goes on from here."
    with if_stopped(left), _saying_how_to_set(), showing_progress() as show:
        card = debrislab.train(
            dataset,
            out,
            backbone=backbone,
            preset=preset,
            epochs=epochs,
            seed=seed,
            devices=devices,
            device=device,
            settings=dict(map(_named_value, settings or ())),
            progress=show,
        ).card
    for remark in card.notes:
        note(remark)
    say(f"Saved the model in {out}. Val Dice, any debris: {figure(card.val_dice)}.")


def _named_value(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise BadSetting(f"{text!r} has no value.")
    try:
        return name.replace("-", "_"), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:  # A word, whose quotes the shell has taken.
        return name.replace("-", "_"), value


@contextmanager
def _saying_how_to_set() -> Iterator[None]:
    try:
        yield
    except BadSetting as error:
        raise BadSetting(f"{error.as_written} A setting is given as --set NAME=VALUE.") from error


def evaluate(
    model: ModelFolder,
    dataset: DatasetFolder,
    split: Annotated[
        Literal["train", "val", "test"] | None, typer.Option(help="[default: test, or val if there is none]")
    ] = None,
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> None:
    """Score a model, beside its weights before fine-tuning and an answer of no debris anywhere."""
    with showing_progress() as show:
        scores = debrislab.load_model(model, device=device).evaluate(dataset, split=split, progress=show)
    (say_json if as_json else say_scores)(scores)


def retrain(
    folder: ProjectFolder,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the run that was stopped.")] = False,
    preset: Annotated[Preset | None, typer.Option(help=f"{PRESETS} [default: the project's]")] = None,
) -> None:
    """End the round: train on the complete tiles, then choose and pre-label the next round."""
    project = Project(folder)
    with reporting_job(project, JobKind.RETRAIN) as show:
        project.retrain(resume=resume, preset=preset, progress=show)


def index(folder: ProjectFolder) -> None:
    """Index every tile, so that rounds are chosen from all of them. A served project does so by itself."""
    with if_stopped("The same command goes on from here."), showing_progress() as show:
        indexed = Project(folder).index(progress=show).indexed
    say(f"The index holds {counted(indexed, 'tile')}.")


@app.command("import")
def import_model(
    folder: ProjectFolder,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="The checkpoint. [default: from the hub]")
    ] = None,
) -> None:
    """Make the paper's published model the project's current one, and pre-label with it."""
    project = Project(folder)
    with if_stopped("No model was imported."), reporting_job(project, JobKind.IMPORT_MODEL) as show:
        project.import_model(file, progress=show)


@app.command()
def export(
    model: ModelFolder, out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder.")]
) -> None:
    """Write a CLIPSeg model as a folder that plain transformers loads."""
    loaded = debrislab.load_model(model)
    with showing_progress() as show:
        loaded.export(out, progress=show)
    if loaded.card.head == "ridge":
        say(f"Saved {out}: the encoder for CLIPSegModel.from_pretrained, and the ridge in ridge.safetensors.")
    else:
        say(f"Saved {out}. transformers loads it with CLIPSegForImageSegmentation.from_pretrained.")


@app.command("list")
def list_models(folder: ProjectFolder) -> None:
    """List the project's models, the newest first."""
    project = Project(folder)
    models = project_models(project)
    rows = [(one.id, one.round_id, one.folder, role_of(one, models)) for one in models]
    if rows:
        say_table(("Model", "Round", "Folder", ""), rows)
        on_test = scores_on_test(project, [one.id for one in models])
        for one in models:
            say(f"Model {one.id}: {score_in_words(one, on_test.get(one.id))}")
    else:
        say("There is no model yet.")


@app.command()
def dataset(
    folder: ProjectFolder,
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="The model's, as in `model list`.")],
    out: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder, or a file that ends in .zip.")],
) -> None:
    """Write what a model was trained on as an ordinary dataset folder."""
    with if_stopped("Nothing was exported."), showing_progress() as show:
        export_training_set(Project(folder), number, out, show)
    say(f"Wrote the training set of model {number} to {out}.")


@app.command()
def delete(
    folder: ProjectFolder,
    numbers: Annotated[list[int], typer.Argument(metavar="NUMBER...", help="As in `model list`.")],
    with_maps: Annotated[bool, typer.Option("--with-maps", help="Also if they have made maps.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Don't ask.")] = False,
) -> None:
    """Delete old models and their training sets, after showing what that frees."""
    project = Project(folder)
    plan = plan_deletion(project, numbers)
    note("\n".join(deletion_in_words(plan)))
    if plan.maps and not with_maps:
        raise DebrislabError("No model was deleted, as maps would go too. Add --with-maps if they may.")
    if not yes:
        typer.confirm("Delete for good?", abort=True, err=True)
    with reporting_job(project, JobKind.DELETE_MODELS) as show:
        run_here(project, plan.request, show)


@app.command()
def compact(folder: ProjectFolder) -> None:
    """Free the copies of pictures in the training sets of an older debrislab. Nothing is lost."""
    project = Project(folder)
    with reporting_job(project, JobKind.COMPACT) as show:
        run_here(project, Compact(), show)
