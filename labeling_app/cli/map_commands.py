"""Mapping a survey with a trained model."""

from pathlib import Path
from typing import Annotated

import typer

import debrislab
from debrislab.maps.products.zones import HIT_AREA_M2
from debrislab.messages.counting import counted
from labeling_app.cli.arguments import AsJson, BandsText, BboxText, Crs, FlightDate, OnDevice, OneFlight
from labeling_app.cli.console import note, note_once, say, say_json, showing_progress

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
HitArea = Annotated[float, typer.Option(metavar="M2", help="The least debris for a zone to count as hit.")]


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
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace another map in DIR.")] = False,
    device: OnDevice = "auto",
    as_json: AsJson = False,
) -> None:
    """Map the debris in a survey. If it is cut short, the same command goes on from there."""
    failures: list[str] = []
    try:
        with showing_progress() as show:
            result = debrislab.make_map(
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
                scheduler=scheduler,
                overwrite=overwrite,
                device=device,
                progress=show,
            )
    except debrislab.Incomplete as error:
        result, failures = error.result, error.as_written.splitlines()
    for remark in (*result.summary["notes"], *failures):
        note_once(remark)
    if as_json:
        say_json(result.summary)
    else:
        mapped, low, high = (result.summary[f"{key}_m2"] for key in ("mapped", "low", "high"))
        say(f"Mapped {mapped:,.0f} m2: {low:,.0f} of low-density debris, and {high:,.0f} of high-density.")
        say(f"Open {out / 'report.html'}, or debris.tif and debris.gpkg beside it in a GIS.")
    if failures:
        files = counted(len(result.summary["failures"]), "file")
        note(f"Error: the map lacks some or all of {files}, named above.")
        raise typer.Exit(1)
