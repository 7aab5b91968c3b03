"""Making a project, and asking where it stands."""

from typing import Annotated, Any

import typer

from db.engines.store import PostgresUrl
from db.schema.vocabulary import TileState
from debrislab.project.backbone import backbone_setting
from debrislab.project.opening import OpenProject, create_project
from debrislab.project.positives import count_positives
from debrislab.project.status import project_status
from labeling_app.cli.arguments import AsJson, Backbone, ProjectFolder
from labeling_app.cli.console import note, say, say_json, say_table

DatabaseUrl = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        help="An empty PostgreSQL database to use in place of SQLite: postgresql+psycopg://USER@HOST/DATABASE.",
    ),
]


def init(
    folder: ProjectFolder,
    annotators_per_tile: Annotated[int, typer.Option(help="People who answer each tile.")] = 3,
    backbone: Backbone = "clipseg",
    database: DatabaseUrl = None,
) -> None:
    """Make a new project."""
    changes: dict[str, dict[str, Any]] = {
        "labeling": {"annotators_per_tile": annotators_per_tile},
        "training": {"backbone": backbone_setting(backbone)},
    }
    create_project(folder, changes, None if database is None else PostgresUrl(database)).store.close()
    say(
        f"Made the project {folder}. Add imagery with `debrislab ingest`, or start it with `debrislab serve`."
    )


def status(folder: ProjectFolder, as_json: AsJson = False) -> None:
    """Count the project's tiles by state."""
    project = OpenProject(folder)
    now = project_status(project)
    if as_json:
        say_json(now.as_json() | {"positive": count_positives(project)})
        return
    rows = [(state, now.count(state=state, round=now.round), now.count(state=state)) for state in TileState]
    say_table(
        ("Tiles", f"Round {now.round}", "Project"), [*rows, ("all", now.count(round=now.round), now.count())]
    )
    say(f"Current model: {now.model.folder if now.model else 'none yet'}")
    if now.staffing_warning:
        note(now.staffing_warning)
