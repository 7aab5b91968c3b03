"""The metric grid that all tiles of an event lie on."""

import math
from dataclasses import dataclass

import numpy as np
import shapely

from consensus.errors import DebrislabError
from imagery.files.crs import LONLAT
from imagery.ingest.bbox import Bbox
from imagery.ingest.header import Header
from imagery.ingest.placement import reproject, utm_epsg
from imagery.ingest.rasters import GDAL_ERRORS
from imagery.ingest.tiles import check_fine_enough, check_tile_meters

SPLIT_BLOCK_METERS = 200
MAX_SCALE_ERROR = 0.01
"""Reached about 900 km east or west of the middle of a UTM zone."""
REACH_DEGREES = 60
"""Of longitude, from the middle of a zone: farther than any imagery fits, and short of where UTM fails."""
AREA_STEP_DEGREES = 0.02


@dataclass(frozen=True)
class Grid:
    """Cell (column, row) spans eastings from column * tile_meters and northings from row * tile_meters."""

    epsg: int
    tile_meters: float

    def __post_init__(self) -> None:
        check_tile_meters(self.tile_meters)

    @property
    def crs(self) -> str:
        return f"EPSG:{self.epsg}"

    def centre(self, column: int, row: int) -> tuple[float, float]:
        return (column + 0.5) * self.tile_meters, (row + 0.5) * self.tile_meters

    def lonlat(self, column: int, row: int) -> tuple[float, float]:
        """Of the cell's centre."""
        lon, lat = reproject(self.centre(column, row), self.crs, LONLAT)
        return float(lon), float(lat)

    def split_key(self, column: int, row: int) -> str:
        """Names the ground block that holds the cell's centre. Neighbours look alike, so share a split."""
        east, north = (math.floor(meters / SPLIT_BLOCK_METERS) for meters in self.centre(column, row))
        return f"{self.epsg}/{east}/{north}"

    def block_around(self, column: int, row: int) -> tuple[range, range]:
        """The columns and rows of the cells with this one's `split_key`."""

        def span(meters: float) -> range:
            edge = math.floor(meters / SPLIT_BLOCK_METERS) * SPLIT_BLOCK_METERS
            return range(
                *(math.ceil(at / self.tile_meters - 0.5) for at in (edge, edge + SPLIT_BLOCK_METERS))
            )

        east, north = self.centre(column, row)
        return span(east), span(north)

    def footprint(self, source: Header) -> shapely.Polygon:
        """The outline of the file, in cells."""
        outline = shapely.box(0, 0, source.width, source.height).segmentize(max(source.centre) / 8)
        placement, _, _ = source.on_ground()
        meters = placement.to_ground(shapely.get_coordinates(outline), self.crs)
        return shapely.Polygon(meters / self.tile_meters)

    def area(self, bbox: Bbox) -> shapely.Geometry:
        """The part of `bbox` that this grid can show, in cells."""
        meridian = self.epsg % 100 * 6 - 183
        outline = bbox.near(meridian, REACH_DEGREES).segmentize(AREA_STEP_DEGREES)
        if outline.is_empty:
            return outline
        return shapely.transform(
            outline, lambda points: reproject(points, LONLAT, self.crs) / self.tile_meters
        )


def grid_for(source: Header, tile_meters: float) -> Grid:
    """The grid of the UTM zone that the middle of `source` lies in."""
    placement, _, _ = source.on_ground()
    return Grid(utm_epsg(*placement.to_ground(source.centre, LONLAT)), tile_meters)


def check_fits(source: Header, grid: Grid) -> None:
    """Refuses a source whose tiles would be too small to label, or not of their size on the ground."""
    placement, meters_per_pixel, _ = source.on_ground()
    check_fine_enough(source.path, meters_per_pixel, grid.tile_meters)
    lon, lat = placement.to_ground(source.centre, LONLAT)
    try:
        scale = placement.pixel_sides(source.centre, grid.crs)[0] / meters_per_pixel
        # Scale is true again on the far side of the globe, where north is down.
        south, north = reproject([(lon, lat - 1e-5), (lon, lat)], LONLAT, grid.crs)[:, 1]
        fits = abs(scale - 1) <= MAX_SCALE_ERROR and north > south
        fits = fits and bool(np.isfinite(grid.footprint(source).bounds).all())
    except GDAL_ERRORS:
        fits = False
    if not fits:
        raise DebrislabError(
            f"{source.path} lies at longitude {lon:.2f}, latitude {lat:.2f}: too far from the other imagery "
            f"({grid.crs}) for tiles of {grid.tile_meters:g} ground metres. "
            "Map it separately, or ingest it as another event."
        )
