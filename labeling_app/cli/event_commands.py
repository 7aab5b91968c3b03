"""Mending an ingest."""

from enum import StrEnum
from typing import Annotated

import typer

from consensus.errors import DebrislabError
from db.schema.vocabulary import JobKind
from debrislab import Project
from debrislab.mending.flights import plan_flight_change
from debrislab.mending.listing import HASH_LETTERS, list_files, summarise_flights
from debrislab.mending.plans import Plan
from debrislab.project.history import list_steps
from labeling_app.cli.arguments import AsJson, ProjectFolder
from labeling_app.cli.console import say, say_json, say_table
from labeling_app.cli.running import reporting_job
from labeling_app.wording.mending import plan_in_words
from labeling_app.wording.steps import step_in_words

app = typer.Typer(
    help="List events, flights and files, and mend an ingest.", no_args_is_help=True, rich_markup_mode=None
)

EventName = Annotated[str, typer.Argument(metavar="EVENT", help="The event's name.")]
FlightName = Annotated[
    str | None, typer.Option("--flight", metavar="NAME", help="Only this flight of the event.")
]
Yes = Annotated[bool, typer.Option("--yes", help="Show the counts, but don't ask.")]


class Side(StrEnum):
    TRAIN = "train"
    TEST = "test"


@app.command("list")
def list_events(
    folder: ProjectFolder,
    event: Annotated[str | None, typer.Argument(metavar="[EVENT]", help="List this event's files.")] = None,
    flight: FlightName = None,
    as_json: AsJson = False,
) -> None:
    """List each event's flights, or one event's files."""
    project = Project(folder)
    rows: list[dict[str, object]]
    if event is not None:
        rows = [
            {"flight": file.flight.name, "hash": file.sha256[:HASH_LETTERS], "file": file.path}
            for file in list_files(project, event, flight)
        ]
    elif flight is not None:
        raise DebrislabError("Name the event that the flight is of.")
    else:
        rows = [one.as_row() for one in summarise_flights(project)]
    if as_json:
        say_json(rows)
    elif rows:
        say_table([key.capitalize() for key in rows[0]], [list(map(_cell, row.values())) for row in rows])
    else:
        say("No imagery has been ingested yet.")


@app.command()
def rename(
    folder: ProjectFolder,
    event: EventName,
    name: Annotated[str, typer.Argument(metavar="NEW_NAME")],
    flight: FlightName = None,
    _yes: Annotated[bool, typer.Option("--yes", help="A rename never asks.")] = False,
) -> None:
    """Rename an event, or one of its flights. Tiles keep their names."""
    project = Project(folder)
    _say_step(project, project.rename_event(event, name, flight=flight).steps[0])


@app.command()
def date(
    folder: ProjectFolder,
    event: EventName,
    day: Annotated[str | None, typer.Argument(metavar="[DATE]", help="YYYY-MM-DD, or none.")] = None,
    flight: FlightName = None,
    before: Annotated[
        bool | None,
        typer.Option("--before/--after", help="It shows the ground before the storm, or is to be labelled."),
    ] = None,
    yes: Yes = False,
) -> None:
    """Correct a flight's date, and whether it is a before flight."""
    project = Project(folder)
    plan = plan_flight_change(project, event, flight, date=day, before=before)
    if plan.moves_tiles:
        _ask_and_mend(project, plan, yes)
    else:
        _say_step(project, project.mend(plan).steps[0])


@app.command()
def split(
    folder: ProjectFolder,
    events: Annotated[list[str], typer.Argument(metavar="EVENT...", help="Several, if they share ground.")],
    side: Annotated[Side, typer.Argument(metavar="train|test", help="Train stands for train and val.")],
    yes: Yes = False,
) -> None:
    """Make a whole event a test event, or one to train on."""
    project = Project(folder)
    _ask_and_mend(project, project.plan_split(events, "test" if side is Side.TEST else "train"), yes)


@app.command()
def remove(
    folder: ProjectFolder,
    event: EventName,
    flight: FlightName = None,
    file: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this file: its name, path or hash. Can be repeated."),
    ] = None,
    yes: Yes = False,
) -> None:
    """Remove an event, a flight or files, with their tiles. Where labels go, a backup is written first."""
    project = Project(folder)
    _ask_and_mend(project, project.plan_removal(event, flight=flight, file=file or None), yes)


def _ask_and_mend(project: Project, plan: Plan, yes: bool) -> None:
    say("\n".join(plan_in_words(plan)))
    try:
        agreed = yes or typer.confirm("Go on?")
    except typer.Abort:
        agreed = False
    if not agreed:
        raise DebrislabError("Nothing was changed. Answer y, or give --yes.")
    with reporting_job(project, JobKind.MEND) as show:
        steps = project.mend(plan, progress=show).steps
    if plan.kind != "removal":
        _say_undo(steps)


def _say_step(project: Project, step_id: int) -> None:
    say(next(step_in_words(step) for step in list_steps(project, 10) if step.id == step_id))
    _say_undo([step_id])


def _say_undo(steps: list[int]) -> None:
    say(f"`debrislab undo` takes it back: step {' and '.join(map(str, steps))}.")


def _cell(value: object) -> object:
    return "yes" if value is True else "" if value is False or value is None else value
