"""One pass over the blocks measures everything, and a second draws the report's pictures."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from consensus.errors import DebrislabError
from debrislab.maps.products.cells import CELL_METERS, Cells, CellTally, area_figures
from debrislab.maps.products.counting import CLASSES, PixelCounter
from debrislab.maps.products.cover import CellCover
from debrislab.maps.products.facts import MapFacts
from debrislab.maps.products.geopackage import GeoPackage, writing_geopackage
from debrislab.maps.products.ground import Bounds, extent_of, lonlat_bounds
from debrislab.maps.products.headline import volume_of
from debrislab.maps.products.overview import CoverSquares, draw_views
from debrislab.maps.products.polygons import Outliner, Polygons
from debrislab.maps.products.report import write_report
from debrislab.maps.products.topics import TOPICS, MapInHand, Topic
from debrislab.maps.products.worst import WorstAreas
from debrislab.maps.products.zone_results import ZONES_FILE, ZoneResults
from debrislab.maps.products.zones import Zones
from debrislab.maps.raster.blocks import FinishedBlocks
from imagery.progress import Progress, silent

FORMAT_VERSION = 1
POLYGONS_FILE = "debris.gpkg"
REPORT_FILE = "report.html"
OVERVIEW_FILE = ".overview.json"
"""The report's overview again, for the Map page."""
COVER_FILE = ".cover.npz"
SUMMARY_FILE = "summary.json"
PRODUCT_FILES = (POLYGONS_FILE, ZONES_FILE, REPORT_FILE, OVERVIEW_FILE, COVER_FILE, SUMMARY_FILE)


def write_products(
    blocks: FinishedBlocks,
    out: Path,
    facts: MapFacts,
    zones: Sequence[Zones] = (),
    progress: Progress = silent,
    topics: Mapping[str, Topic] = {},
) -> dict[str, Any]:
    """Writes into `out`, a scratch folder whose files the caller moves into place. Returns the summary."""
    grid, listed = blocks.grid, list(blocks)
    if not listed:
        raise DebrislabError("The imagery holds no data to map. Check the files, and any --bbox.")
    by_zone = ZoneResults(zones, grid, listed, facts)
    totals = _Totals(extent_of(grid, listed))
    with writing_geopackage(out / POLYGONS_FILE, grid.crs) as package:
        _measure(blocks, package, totals, by_zone, progress)
        if not totals.m2.any():
            raise DebrislabError(
                "Every tile is excluded, so no ground is left to map. Undo that under Review."
            )
        zone_keys = by_zone.write(out, package)
        in_hand = MapInHand(blocks, facts, zones, out, package, progress)
        found = {key: ask(in_hand) for key, ask in topics.items()}

    worst, areas = totals.worst.listed(blocks), area_figures(totals.m2)
    summary: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "title": facts.title,
        "made_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "estimate": facts.estimate and asdict(facts.estimate),
        "estimate_lacks": facts.estimate_lacks,
        "volume": volume_of(facts.estimate, areas, facts.depths),
        **areas,
        "labelled_m2": min(round(facts.labelled_m2, 2), areas["mapped_m2"]),
        "strips_m2": round(facts.strips_m2, 2),
        "not_ingested_m2": round(facts.not_ingested_m2, 2),
        "polygons": package.polygons,
        "crs": grid.crs,
        "meters_per_pixel": grid.meters_per_pixel,
        "bbox": [round(degrees, 6) for degrees in lonlat_bounds(grid.epsg, totals.extent)],
        "worst_areas": worst,
        **zone_keys,
        **{key: found[key].summary if key in found else None for key in TOPICS},
        "model": {"name": facts.model, "scores": facts.scores and asdict(facts.scores)},
        "counts_as_debris": facts.counts_as_debris,
        "sources": list(facts.sources),
        "dates": [date.isoformat() for date in facts.dates],
        "failures": list(facts.failures),
        "notes": [*facts.notes, *by_zone.notes(), *(note for own in found.values() for note in own.notes)],
    }
    overview, close_ups = draw_views(blocks, totals.extent, totals.squares, worst, progress)
    write_report(out / REPORT_FILE, summary, overview, close_ups, found)
    (out / OVERVIEW_FILE).write_text(json.dumps(overview))
    totals.cover.write(out / COVER_FILE)
    (out / SUMMARY_FILE).write_text(f"{json.dumps(summary, indent=2)}\n")
    return summary


class _Totals:
    """What is kept of the cells once they are written."""

    def __init__(self, extent_of_blocks: Bounds) -> None:
        self.m2 = np.zeros(len(CLASSES))
        self.worst, self.squares = WorstAreas(), CoverSquares(extent_of_blocks)
        self.cover = CellCover()
        self._corners = np.empty((0, 2), np.int64)

    def add(self, cells: Cells) -> None:
        if len(cells.places):
            self.m2 += cells.m2.sum(axis=0)
            self.worst.add(cells)
            self.squares.add(cells)
            self.cover.add(cells)
            places = np.r_[self._corners, cells.places]
            self._corners = np.array([places.min(axis=0), places.max(axis=0)])

    @property
    def extent(self) -> Bounds:
        """Of the cells that hold data."""
        west, south, east, north = (np.r_[self._corners[0], self._corners[1] + 1] * CELL_METERS).tolist()
        return west, south, east, north


def _measure(
    blocks: FinishedBlocks, package: GeoPackage, totals: _Totals, by_zone: ZoneResults, progress: Progress
) -> None:
    outliner, cell_tally, listed = Outliner(blocks.grid), CellTally(blocks.grid), list(blocks)

    def keep(polygons: list[Polygons], cells: Cells) -> None:
        for of_one_class in polygons:
            package.add_polygons(of_one_class)
        package.add_cells(cells)
        totals.add(cells)

    for done, block in enumerate(listed):
        progress("Outlining and measuring debris", done, len(listed))
        classes = blocks.classes(block)
        counter = PixelCounter(classes)
        keep(outliner.add(block, classes), cell_tally.add(block, counter))
        by_zone.add(block, classes)
    keep(outliner.rest(), cell_tally.rest())
