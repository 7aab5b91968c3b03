"""Making a project, and asking where it stands."""

from typing import Annotated

import typer

from db.schema.vocabulary import TileState
from debrislab import Project
from debrislab.project.positives import count_positives
from debrislab.project.status import project_models, project_status
from debrislab.rounds.held_out_scores import scores_on_test
from labeling_app.cli.arguments import AsJson, Backbone, ProjectFolder
from labeling_app.cli.console import note, say, say_json, say_table
from labeling_app.wording.models import score_in_words
from labeling_app.wording.results import staffing_warning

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
    Project.create(
        folder, annotators_per_tile=annotators_per_tile, backbone=backbone, database=database
    ).close()
    say(
        f"Made the project {folder}. Add imagery with `debrislab ingest`, or start it with `debrislab serve`."
    )


def status(folder: ProjectFolder, as_json: AsJson = False) -> None:
    """Count the project's tiles by state."""
    project = Project(folder)
    now = project_status(project)
    if as_json:
        say_json(now.as_json() | {"positive": count_positives(project)})
        return
    rows = [(state, now.count(state=state, round=now.round), now.count(state=state)) for state in TileState]
    say_table(
        ("Tiles", f"Round {now.round}", "Project"), [*rows, ("all", now.count(round=now.round), now.count())]
    )
    say(f"Current model: {now.model.folder if now.model else 'none yet'}")
    if now.model:
        say(score_in_words(now.model, scores_on_test(project, [now.model.id]).get(now.model.id)))
    if live := next((model for model in project_models(project) if model.live), None):
        say(f"Model {live.id} pre-labels now. {live.verdict}")
    if warning := staffing_warning(now):
        note(warning)
