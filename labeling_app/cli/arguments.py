"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from training.settings import Device

ProjectFolder = Annotated[Path, typer.Argument(metavar="PROJECT", help="The project's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to serve on.")]
OnDevice = Annotated[Device, typer.Option(help="Where the model runs. auto takes a GPU if one works.")]
Backbone = Annotated[str, typer.Option(help="clipseg, dinov2, or a folder of transformers weights.")]

# Text, not paths: a path would mangle a URL, and an error about it would show its secrets.
ImageryPaths = Annotated[
    list[str],
    typer.Argument(
        metavar="PATH...",
        help="Images, folders, zip or tar files, GeoTIFFs' URLs or a list of them, STAC, or a mosaic VRT.",
    ),
]
BboxText = Annotated[
    str | None, typer.Option("--bbox", metavar="W,S,E,N", help="Take only this area, in degrees.")
]
Crs = Annotated[str | None, typer.Option(help="For files that name none, such as EPSG:26915.")]
FlightDate = Annotated[
    str | None,
    typer.Option(
        "--date", metavar="YYYY-MM-DD", help="Take only files of this date, and date those without."
    ),
]
OneFlight = Annotated[
    bool, typer.Option("--one-flight", help="Files that overlap show one moment: the finest wins.")
]
BandsText = Annotated[
    str | None, typer.Option("--bands", metavar="R,G,B", help="The red, green and blue bands, from 1.")
]
Gsd = Annotated[float | None, typer.Option(help="Metres per pixel, for plain images.")]
EventName = Annotated[str, typer.Option("--event", metavar="NAME", help="The event.")]
FlightName = Annotated[str | None, typer.Option("--flight", metavar="NAME", help="If the event has several.")]
DepthTexts = Annotated[
    list[str] | None,
    typer.Option("--depth", metavar="CLASS=LEAST-MOST", help="In metres, once for low and once for high."),
]
