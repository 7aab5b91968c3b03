"""From imagery files and URLs to tiles (docs/imagery.md). Nothing here stores anything."""

from imagery.ingest.band_order import BandOrder, parse_bands
from imagery.ingest.bbox import Bbox
from imagery.ingest.cells import Cell
from imagery.ingest.cutting import cut_cells
from imagery.ingest.dates import parse_date
from imagery.ingest.errors import UnreadableRaster
from imagery.ingest.finding import IMAGE_SUFFIXES, SIDECAR_SUFFIXES, find_imagery
from imagery.ingest.grid import Grid, check_fits, grid_for
from imagery.ingest.locations import Given, Location, Url, locate
from imagery.ingest.moments import Moment, SeveralMoments, check_one_moment
from imagery.ingest.mosaic import Mosaic
from imagery.ingest.opening import open_sources
from imagery.ingest.plain import cut_plain, require_room_for_plain
from imagery.ingest.source import Source, open_source
from imagery.ingest.tiles import CutReport, CutTile, tile_pixels

__all__ = [
    "IMAGE_SUFFIXES",
    "SIDECAR_SUFFIXES",
    "BandOrder",
    "Bbox",
    "Cell",
    "CutReport",
    "CutTile",
    "Given",
    "Grid",
    "Location",
    "Moment",
    "Mosaic",
    "SeveralMoments",
    "Source",
    "UnreadableRaster",
    "Url",
    "check_fits",
    "check_one_moment",
    "cut_cells",
    "cut_plain",
    "find_imagery",
    "grid_for",
    "locate",
    "open_source",
    "open_sources",
    "parse_bands",
    "parse_date",
    "require_room_for_plain",
    "tile_pixels",
]
