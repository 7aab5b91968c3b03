"""From imagery files to tiles (docs/imagery.md). Nothing here stores anything."""

from imagery.ingest.finding import IMAGE_SUFFIXES, SIDECAR_SUFFIXES, find_imagery
from imagery.ingest.grid import Grid, check_fits, grid_for
from imagery.ingest.mosaic import cut_cells
from imagery.ingest.plain import cut_plain
from imagery.ingest.source import Source, open_source
from imagery.ingest.tiles import CutReport, CutTile

__all__ = [
    "IMAGE_SUFFIXES",
    "SIDECAR_SUFFIXES",
    "CutReport",
    "CutTile",
    "Grid",
    "Source",
    "check_fits",
    "cut_cells",
    "cut_plain",
    "find_imagery",
    "grid_for",
    "open_source",
]
