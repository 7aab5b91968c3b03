"""What a file says of itself, which is cheap to read and enough to pass over it."""

import datetime
import math
import os
import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from rasterio.crs import CRS

from consensus.errors import DebrislabError
from imagery.ingest.band_order import BandOrder, find_colours
from imagery.ingest.dates import DatedBy, find_date
from imagery.ingest.local import file_on_disk
from imagery.ingest.locations import Location
from imagery.ingest.placement import Placement, find_placement, measure
from imagery.ingest.rasters import Raster


@dataclass(frozen=True)
class Header:
    path: Location
    width: int
    height: int
    placement: Placement | None
    pixel_meters: tuple[float, float] | None
    """The shorter and the longer side of a pixel on the ground."""
    nodata: float | None
    date: datetime.date | None
    """When it was taken, as far as is known."""
    _: KW_ONLY
    dated_by: DatedBy | None = None
    colours: tuple[int, ...] = (1, 2, 3)
    """Band numbers: red, green and blue, or one of grey or palette indices."""

    @property
    def flown(self) -> datetime.date | None:
        """`date`, unless that may only say when the file was saved."""
        return None if self.dated_by == "save-time" else self.date

    @property
    def is_colour(self) -> bool:
        return len(self.colours) == 3

    @property
    def folder(self) -> str:
        return os.path.dirname(str(self.path))  # noqa: PTH120 (It may be a URL.)

    @property
    def series(self) -> tuple[object, ...]:
        """Equal for the numbered sheets of one product."""
        return self.folder, self.date, re.sub(r"\d+", "", self.path.stem), self.colours

    @property
    def georeferenced(self) -> bool:
        return self.placement is not None

    @property
    def meters_per_pixel(self) -> float | None:
        return self.pixel_meters[0] if self.pixel_meters else None

    @property
    def centre(self) -> tuple[float, float]:
        return self.width / 2, self.height / 2

    def lies_like(self, other: "Header") -> bool:
        """Compares meanings, not texts: another release of PROJ spells the same CRS differently."""
        mine, theirs = self.placement, other.placement
        if mine is None or theirs is None:
            return mine is theirs and self.pixel_meters == other.pixel_meters
        return mine.transform == theirs.transform and CRS.from_wkt(mine.crs) == CRS.from_wkt(theirs.crs)

    def on_ground(self) -> tuple[Placement, float, float]:
        """The placement and the two `pixel_meters` of a georeferenced source."""
        if self.placement is None or self.pixel_meters is None:
            raise ValueError(f"{self.path} is a plain image, which lies on no grid")
        return self.placement, *self.pixel_meters


def read_header(
    path: Location,
    *,
    crs: str | None = None,
    gsd: float | None = None,
    bands: BandOrder | None = None,
    listed_date: datetime.date | None = None,
) -> Header:
    """`crs` places a file that has map coordinates but no CRS; `gsd` is a plain image's metres per pixel.

    `listed_date` is a catalogue's, which outranks all that the file and its path say.
    """
    if gsd is not None and not 0.0001 <= gsd < math.inf:
        raise DebrislabError(f"--gsd is {gsd:g} for {path}. Give the metres per pixel, such as 0.15.")
    if isinstance(path, Path) and not file_on_disk(path):
        raise DebrislabError(f"{path} does not exist or is not a file. Check the path.")
    with closing(Raster(path, sidecars=True)) as raster, raster.reading() as dataset:
        placement = find_placement(dataset, path, crs, gsd)
        (height, width), nodata = dataset.shape, dataset.nodata
        date, dated_by = find_date(path, dataset.tags() | dataset.tags(ns="IMAGERY"), listed_date)
        colours = find_colours(dataset, path, bands)
    pixel_meters = None if gsd is None else (gsd, gsd)
    if placement:
        pixel_meters = measure(placement, (width / 2, height / 2), path)
    # NaN is never data, and JSON cannot hold it.
    nodata = nodata if nodata is not None and math.isfinite(nodata) else None
    return Header(
        path, width, height, placement, pixel_meters, nodata, date, dated_by=dated_by, colours=colours
    )


def listed(headers: Sequence[Header], most: int = 10) -> str:
    """Their paths, for a message."""
    more = f" and {len(headers) - most:,} more" if len(headers) > most else ""
    return ", ".join(str(header.path) for header in headers[:most]) + more
