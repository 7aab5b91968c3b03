"""Mapping a survey with a trained model."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

import debrislab
from debrislab.maps.products.zones import HIT_AREA_M2
from debrislab.messages.counting import counted
from imagery.progress import Progress
from labeling_app.cli.arguments import (
    AsJson,
    BandsText,
    BboxText,
    Crs,
    DepthTexts,
    EventName,
    FlightDate,
    FlightName,
    OnDevice,
    OneFlight,
    ProjectFolder,
)
from labeling_app.cli.console import note, note_once, say, say_json, showing_progress
from labeling_app.wording.topics import sent_in_words, topics_in_words
from labeling_app.wording.totals import map_in_words

ZoneFiles = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="GeoJSON, GeoPackage, Shapefile, KML, KMZ or File Geodatabase to total by. Repeatable.",
    ),
]
ZoneLayers = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="If a FILE has several. Repeatable.")
]
HIT_AREA_HELP = "The least debris for a zone to count as hit."
HitArea = Annotated[float, typer.Option(metavar="M2", help=HIT_AREA_HELP)]
RoadsFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Centre lines, to find where debris narrows or blocks them."),
]
RoadsLayer = Annotated[str | None, typer.Option(metavar="NAME", help="If the roads' FILE has several.")]


def map_imagery(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A model folder.")],
    rasters: Annotated[
        list[str],
        typer.Argument(metavar="RASTER...", help="Georeferenced files, folders of them, or URLs of COGs."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, or that of this map.")],
    tile_meters: Annotated[
        float | None, typer.Option(help="The ground that the model sees at once.  [default: as in training]")
    ] = None,
    bbox: BboxText = None,
    crs: Crs = None,
    date: FlightDate = None,
    one_flight: OneFlight = False,
    bands: BandsText = None,
    zones: ZoneFiles = None,
    zones_layer: ZoneLayers = None,
    hit_area: HitArea = HIT_AREA_M2,
    roads: RoadsFile = None,
    roads_layer: RoadsLayer = None,
    depth: DepthTexts = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace another map in DIR.")] = False,
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> None:
    """Map the debris in a survey. If it is cut short, the same command goes on from there."""
    _make_and_tell(
        lambda show: debrislab.make_map(
            model,
            rasters,
            out,
            tile_meters=tile_meters,
            bbox=bbox,
            crs=crs,
            date=date,
            one_flight=one_flight,
            bands=bands,
            zones=zones,
            zones_layer=zones_layer,
            hit_area=hit_area,
            roads=roads,
            roads_layer=roads_layer,
            depth=depth,
            scheduler=scheduler,
            overwrite=overwrite,
            device=device,
            progress=show,
        ),
        as_json,
    )


def map_event(
    folder: ProjectFolder,
    event: EventName,
    flight: FlightName = None,
    model: Annotated[int | None, typer.Option(metavar="N", help="[default: the current model]")] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Copy the map's files there.")] = None,
    zones: ZoneFiles = None,
    zones_layer: ZoneLayers = None,
    drop_zones: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A file of the event's zones to remove.")
    ] = None,
    hit_area: Annotated[float | None, typer.Option(metavar="M2", help=HIT_AREA_HELP)] = None,
    roads: RoadsFile = None,
    roads_layer: RoadsLayer = None,
    drop_roads: Annotated[bool, typer.Option("--drop-roads", help="Remove the event's roads.")] = False,
    send_roads: Annotated[
        bool, typer.Option("--send-roads", help="Then send the tiles under the worst roads to be labelled.")
    ] = False,
    since: Annotated[
        str | None, typer.Option(metavar="FLIGHT", help="Say what changed since this earlier flight.")
    ] = None,
    depth: DepthTexts = None,
    as_json: AsJson = False,
) -> None:
    """Map a flight as the Map page does, with people's labels and checked totals."""
    with closing(debrislab.Project(folder)) as project:
        _make_and_tell(
            lambda show: project.map_event(
                event,
                flight=flight,
                model=model,
                zones=zones,
                zones_layer=zones_layer,
                drop_zones=drop_zones,
                hit_area=hit_area,
                roads=roads,
                roads_layer=roads_layer,
                drop_roads=drop_roads,
                since=since,
                depth=depth,
                out=out,
                progress=show,
            ),
            as_json,
        )
        if send_roads:
            note(sent_in_words(project.send_roads(event, flight=flight, model=model)))


def _make_and_tell(make: Callable[[Progress], debrislab.MapResult], as_json: bool) -> None:
    failures: list[str] = []
    try:
        with showing_progress() as show:
            result = make(show)
    except debrislab.Incomplete as error:
        result, failures = error.result, error.as_written.splitlines()
    for remark in (*result.summary["notes"], *failures):
        note_once(remark)
    if as_json:
        say_json(result.summary)
    else:
        for line in (*map_in_words(result.summary), *topics_in_words(result.summary)):
            say(line)
        say(f"Open {result.report}, or debris.tif and debris.gpkg beside it in a GIS.")
    if failures:
        files = counted(len(result.summary["failures"]), "file")
        note(f"Error: the map lacks some or all of {files}, named above.")
        raise typer.Exit(1)
