"""A finished map of an event's flight, as the Map page reads it."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window

from consensus.classes import NO_DATA
from consensus.errors import NotFound
from db.schema.tables import Flight
from db.tiles.records import tile_at
from debrislab.maps.products.cover import cover_of_tiles
from debrislab.maps.products.ground import Floats, Integers
from debrislab.maps.products.styles import RASTER_STYLE_FILE
from debrislab.maps.products.topics import (
    CHANGE_FILE,
    OFFSETS_FILE,
    ROAD_LINES_FILE,
    ROAD_PICTURES_FILE,
    ROADS_FILE,
)
from debrislab.maps.products.views import encode_marks
from debrislab.maps.products.writing import (
    COVER_FILE,
    OVERVIEW_FILE,
    POLYGONS_FILE,
    REPORT_FILE,
    SUMMARY_FILE,
)
from debrislab.maps.products.zone_results import zone_layers
from debrislab.maps.raster.blocks import Block, FinishedBlocks, block_path
from debrislab.maps.raster.debris_raster import RASTER_FILE
from debrislab.maps.raster.map_folder import finished_blocks
from debrislab.maps.raster.pasting import paste
from debrislab.project.opening import OpenProject
from debrislab.project.status import project_models

DOWNLOADS = {
    REPORT_FILE: "One page to send or print",
    RASTER_FILE: "The classes, for a GIS",
    RASTER_STYLE_FILE: "Their look in QGIS: keep it beside debris.tif",
    POLYGONS_FILE: "Polygons, zones and a 50 m grid, for a GIS",
    ROADS_FILE: "Each stretch of road, for a spreadsheet",
    CHANGE_FILE: "What changed in each zone, for a spreadsheet",
    SUMMARY_FILE: "The figures, for a program",
}
BY_ZONE = "Totals by zone, for a spreadsheet"
COARSE_STEP = 4
NOT_MADE = "That map has not been made, or has no such part. Make it on the Map page."


@dataclass(frozen=True)
class EventMap:
    """Each model's map has a folder of its own, so that trying another model loses no finished work."""

    project: OpenProject
    flight_id: int
    model_id: int

    @property
    def folder(self) -> Path:
        # So named when an event had one flight. That flight has the event's id, and so finds its maps.
        return self.project.folder / "maps" / f"event-{self.flight_id}" / f"model-{self.model_id}"

    @property
    def is_begun(self) -> bool:
        return self.folder.is_dir()

    def summary(self) -> dict[str, Any] | None:
        """None until the map is whole."""
        try:
            summary: dict[str, Any] = json.loads((self.folder / SUMMARY_FILE).read_bytes())
        except FileNotFoundError:
            return None
        return summary

    def downloads(self) -> dict[str, str]:
        """The names of its files, and what each is for."""
        tables = {layer["table"]: BY_ZONE for layer in zone_layers(self.summary() or {})}
        return {name: use for name, use in (DOWNLOADS | tables).items() if (self.folder / name).is_file()}

    def download(self, name: str) -> Path:
        if name not in self.downloads():
            raise NotFound(NOT_MADE)
        return self._made(self.folder / name)

    def debris_cover(self, tiles: Integers, tile_meters: float) -> Floats:
        return cover_of_tiles(self._made(self.folder / COVER_FILE), tiles, tile_meters)

    def overview(self) -> Path:
        return self._made(self.folder / OVERVIEW_FILE)

    def offsets(self) -> Path:
        return self._made(self.folder / OFFSETS_FILE)

    def road_lines(self) -> Path:
        return self._made(self.folder / ROAD_LINES_FILE)

    def road_pictures(self) -> list[dict[str, Any]]:
        """Of the summary's worst stretches. There are none while the map is being replaced."""
        try:
            return list(json.loads((self.folder / ROAD_PICTURES_FILE).read_bytes()))
        except FileNotFoundError:
            return []

    def blocks(self) -> FinishedBlocks:
        self._made(self.folder / SUMMARY_FILE)
        return finished_blocks(self.folder)

    def imagery(self, block: Block) -> Path:
        return self._made(block_path(self.blocks().folder, block, "webp"))

    def marks(self, block: Block, *, coarse: bool) -> bytes:
        """From debris.tif, as the blocks themselves lack people's labels."""
        self.imagery(block)
        west, _, east, north = self.blocks().grid.bounds(block)
        with rasterio.open(self._made(self.folder / RASTER_FILE)) as raster:
            step = raster.res[0]
            left, top = round((west - raster.bounds.left) / step), round((raster.bounds.top - north) / step)
            side = round((east - west) / step)
            window = Window(left, top, side, side).crop(*raster.shape)
            classes = np.full((side, side), NO_DATA, np.uint8)
            paste(raster.read(1, window=window), classes, window.col_off - left, window.row_off - top)
        return encode_marks(classes[::COARSE_STEP, ::COARSE_STEP] if coarse else classes)

    def _made(self, path: Path) -> Path:
        if not (path.is_file() and (self.folder / SUMMARY_FILE).is_file()):
            raise NotFound(NOT_MADE)
        return path


def newest_map(project: OpenProject, flight: Flight) -> EventMap | None:
    """Of those that can guide a check sample: an older version's cannot, until it is updated."""
    maps = (EventMap(project, flight.id, model.id) for model in project_models(project))
    made = [
        (summary["made_at"], one.model_id)
        for one in maps
        if (summary := one.summary())
        and summary["crs"] == f"EPSG:{flight.event.epsg}"
        and (one.folder / COVER_FILE).is_file()
    ]
    return EventMap(project, flight.id, max(made)[1]) if made else None


def cell_picture(project: OpenProject, flight_id: int, column: int, row: int) -> Path:
    """The tile of that cell, which is sharper than a map's own imagery."""
    with project.store.read() as session:
        return project.tile_path(tile_at(session, flight_id, column, row).content_hash)
