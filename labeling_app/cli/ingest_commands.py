"""Filling a project with tiles."""

from enum import StrEnum
from typing import Annotated

import typer

from db.schema.vocabulary import JobKind
from debrislab import Project
from labeling_app.cli.arguments import (
    BandsText,
    BboxText,
    Crs,
    FlightDate,
    Gsd,
    ImageryPaths,
    OneFlight,
    ProjectFolder,
)
from labeling_app.cli.running import reporting_job


class EventSplit(StrEnum):
    TEST = "test"


def ingest(
    folder: ProjectFolder,
    paths: ImageryPaths,
    event: Annotated[str, typer.Option(help="The storm or survey that they show.")],
    split: Annotated[EventSplit | None, typer.Option(help="Keep the whole event as the test set.")] = None,
    tile_meters: Annotated[
        float | None, typer.Option(help="A tile's side on the ground.  [default: the event's, or 50]")
    ] = None,
    gsd: Gsd = None,
    crs: Crs = None,
    bbox: BboxText = None,
    flight: Annotated[
        str | None, typer.Option(metavar="NAME", help="Make this flight, or add to it.")
    ] = None,
    date: FlightDate = None,
    before: Annotated[
        bool, typer.Option("--before", help="They show the ground before the storm, and are not labelled.")
    ] = False,
    one_flight: OneFlight = False,
    bands: BandsText = None,
) -> None:
    """Cut GeoTIFFs and plain images into tiles. A bad file is named, and the rest go in."""
    project = Project(folder)
    with reporting_job(project, JobKind.INGEST) as show:
        project.ingest(
            paths,
            event=event,
            split="test" if split else None,
            tile_meters=tile_meters,
            gsd=gsd,
            crs=crs,
            bbox=bbox,
            flight=flight,
            date=date,
            before=before,
            one_flight=one_flight,
            bands=bands,
            progress=show,
        )
