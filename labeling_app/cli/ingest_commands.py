"""Filling a project with tiles."""

from dataclasses import asdict
from enum import StrEnum
from typing import Annotated

import typer

from db.schema.vocabulary import JobKind
from debrislab.ingest.ingesting import IngestOptions
from debrislab.project.opening import OpenProject
from imagery.ingest import Url, locate
from labeling_app.cli.arguments import BboxText, Crs, Gsd, ImageryPaths, ProjectFolder
from labeling_app.cli.running import run_here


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
) -> None:
    """Cut GeoTIFFs and plain images into tiles. A bad file is named, and the rest go in."""
    options = IngestOptions(event, split is EventSplit.TEST, tile_meters, gsd, crs, bbox)
    locations = list(map(locate, paths))
    urls = [location for location in locations if isinstance(location, Url)]
    files = [str(location) for location in locations if location not in urls]
    run_here(
        OpenProject(folder),
        JobKind.INGEST,
        {"paths": files, "options": asdict(options)},
        urls=urls,
    )
