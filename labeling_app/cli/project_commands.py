"""Making a project, filling it, and asking where it stands."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from db.vocabulary import JobKind, TileState
from labeling_app.cli.arguments import AsJson, Backbone, ProjectFolder
from labeling_app.cli.console import note, say, say_json, say_table, showing_progress
from labeling_app.jobs.running import run_job
from labeling_app.workflows.backbone import backbone_setting
from labeling_app.workflows.ingesting import IngestOptions
from labeling_app.workflows.job_control import add_job
from labeling_app.workflows.project import Project, create_project
from labeling_app.workflows.status import project_status


class EventSplit(StrEnum):
    TEST = "test"


def run_here(project: Project, kind: JobKind, arguments: dict[str, Any]) -> None:
    """As a job too, so that the app shows it and starts no rival."""
    with showing_progress() as show:
        outcome = run_job(project, add_job(project, kind, arguments), show, note)
    say(outcome)


def init(
    folder: ProjectFolder,
    annotators_per_tile: Annotated[int, typer.Option(help="People who answer each tile.")] = 3,
    backbone: Backbone = "clipseg",
) -> None:
    """Make a new project."""
    changes: dict[str, dict[str, Any]] = {
        "labeling": {"annotators_per_tile": annotators_per_tile},
        "training": {"backbone": backbone_setting(backbone)},
    }
    create_project(folder, changes)
    say(
        f"Made the project {folder}. Add imagery with `debrislab ingest`, or start it with `debrislab serve`."
    )


def ingest(
    folder: ProjectFolder,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Image files, or folders of them.")],
    event: Annotated[str, typer.Option(help="The storm or survey that they show.")],
    split: Annotated[EventSplit | None, typer.Option(help="Keep the whole event as the test set.")] = None,
    tile_meters: Annotated[
        float | None, typer.Option(help="A tile's side on the ground.  [default: the event's, or 50]")
    ] = None,
    gsd: Annotated[float | None, typer.Option(help="Metres per pixel, for plain images.")] = None,
    crs: Annotated[str | None, typer.Option(help="For files that name none, such as EPSG:26915.")] = None,
) -> None:
    """Cut GeoTIFFs and plain images into tiles. A bad file is named, and the rest go in."""
    options = IngestOptions(event, split is EventSplit.TEST, tile_meters, gsd, crs)
    run_here(Project(folder), JobKind.INGEST, {"paths": list(map(str, paths)), "options": asdict(options)})


def status(folder: ProjectFolder, as_json: AsJson = False) -> None:
    """Count the project's tiles by state."""
    now = project_status(Project(folder))
    if as_json:
        say_json(now.as_json())
        return
    rows = [(state, now.count(state=state, round=now.round), now.count(state=state)) for state in TileState]
    say_table(
        ("Tiles", f"Round {now.round}", "Project"), [*rows, ("all", now.count(round=now.round), now.count())]
    )
    say(f"Current model: {now.model.folder if now.model else 'none yet'}")
    if now.staffing_warning:
        note(now.staffing_warning)
