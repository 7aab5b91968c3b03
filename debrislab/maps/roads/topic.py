"""The roads' part of a map: roads.csv, a layer of the GeoPackage, the worst stretches and their pictures."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from consensus.classes import Flags
from consensus.errors import DebrislabError
from debrislab.maps.products.geopackage import Columns
from debrislab.maps.products.ground import lonlat
from debrislab.maps.products.polygons import Shapes
from debrislab.maps.products.styles import ROADS_STYLE
from debrislab.maps.products.topics import (
    ROAD_LINES_FILE,
    ROAD_PICTURES_FILE,
    ROADS_FILE,
    Findings,
    MapInHand,
)
from debrislab.maps.products.zone_tally import in_map_pixels
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.raster.sampling import ClassReader
from debrislab.maps.roads.lines import USUAL_WIDTH_M, Roads, ground_meters
from debrislab.maps.roads.passage import BLOCKED_UNDER_METERS, MISPLACED_METERS, Finding, State
from debrislab.maps.roads.pictures import Imagery, picture_of
from debrislab.maps.roads.stretches import MOST_METERS, Stretch, cut
from debrislab.maps.roads.survey import Judged, judge_all, worst_of
from imagery.files.spreadsheet import as_text_cell

MAX_KILOMETERS = 25_000
"""On and around the map."""
MOST_DRAWN = 100_000
"""Of one finding, on the Map page."""
COARSE_METERS = 1.5
PASSAGE_COLUMNS = ("gap_m", "gap_least_m", "gap_most_m", "debris_m2")


@dataclass(frozen=True)
class RoadTopic:
    roads: Roads
    imagery: Imagery

    def __call__(self, made: MapInHand) -> Findings:
        roads, grid = self.roads, made.blocks.grid
        stretches, far_m = _stretches_around(roads, made.blocks)
        judged = judge_all(stretches, made.blocks, made.progress)
        lines = np.array([stretch.line for stretch in stretches], object)
        columns = _columns(judged, roads, grid.epsg)
        _write_table(columns, made.out / ROADS_FILE)
        layer = made.package.layer("roads", ROADS_STYLE, "LineString")
        layer.add(lines, columns)
        layer.flush()
        _write_lines(lines, columns, made.out / ROAD_LINES_FILE)

        worst, reader = worst_of(judged, roads.names), ClassReader(made.blocks)
        pictures: list[dict[str, Any]] = []
        for index in worst:
            made.progress("Drawing the worst roads", len(pictures), len(worst))
            pictures.append(picture_of(judged[index], reader, self.imagery))
        (made.out / ROAD_PICTURES_FILE).write_text(json.dumps(pictures))

        in_state = {state.value: columns["state"] == state for state in State}
        meters = {state: float(columns["length_m"][own].sum()) for state, own in in_state.items()}
        meters[State.UNSEEN] += far_m
        summary = {
            "file": roads.file_name,
            "stretches": {state: int(own.sum()) for state, own in in_state.items()},
            "length_m": {state: round(length) for state, length in meters.items()},
            "in_doubt_m": {state: _in_doubt(columns, own) for state, own in in_state.items()},
            "may_be_blocked": int((columns["finding"] == Finding.MAY_BE_BLOCKED).sum()),
            "worst": [_described(judged[index], columns, index) for index in worst],
            "assumed": {
                "stretch_m": MOST_METERS,
                "width_m": USUAL_WIDTH_M,
                "misplaced_m": MISPLACED_METERS,
                "blocked_under_m": BLOCKED_UNDER_METERS,
            },
        }
        notes = list(roads.notes)
        if in_state[State.UNSEEN].all():
            notes.append(
                f"No stretch of {roads.file_name} lies wholly on the imagery. Check that it is the right "
                "file, and that its CRS is right."
            )
        if grid.meters_per_pixel > COARSE_METERS:
            notes.append(f"With {grid.meters_per_pixel:.2g} m pixels, the gaps on roads are only rough.")
        return Findings(summary, pictures, notes)


def _stretches_around(roads: Roads, blocks: FinishedBlocks) -> tuple[list[Stretch], float]:
    """And the metres of road that lie too far from the map to be listed."""
    step = blocks.grid.meters_per_pixel
    in_pixels = in_map_pixels(roads.lines, blocks.grid, list(blocks))
    lines = shapely.transform(in_pixels, lambda points: points * (step, -step))
    near, whole = shapely.length(lines), ground_meters(roads.lines)
    if near.sum() > 1000 * MAX_KILOMETERS:
        raise DebrislabError(
            f"{roads.file_name} has over {MAX_KILOMETERS:,} km of roads on this map. Leave out paths and "
            "driveways, and map again; the model's work is kept."
        )
    stretches = [
        stretch
        for road in np.flatnonzero(near).tolist()
        for stretch in cut(road, lines[road], roads.widths_m[road])
    ]
    # The map's metres differ a little from the ground's, also on a road that was not cut off.
    return stretches, float((whole - near)[near < 0.99 * whole].sum())


def _columns(judged: Sequence[Judged], roads: Roads, epsg: int) -> Columns:
    stretches, passages = [one.stretch for one in judged], [one.passage for one in judged]
    longitude, latitude = lonlat(epsg, *np.reshape([one.place for one in judged], (-1, 2)).T)
    return {
        "stretch": np.arange(len(judged)) + 1,
        "road": np.array([stretch.road + 1 for stretch in stretches], np.int64),
        "name": np.array([roads.names[stretch.road] for stretch in stretches], object),
        "length_m": np.round([stretch.end - stretch.start for stretch in stretches], 1),
        "width_m": np.array([stretch.width_m for stretch in stretches], float),
        "state": np.array([passage.state.value for passage in passages], object),
        "finding": np.array([passage.finding.value for passage in passages], object),
        **{name: np.round([getattr(passage, name) for passage in passages], 1) for name in PASSAGE_COLUMNS},
        "latitude": latitude.round(6),
        "longitude": longitude.round(6),
    }


def _in_doubt(columns: Columns, chosen: Flags) -> dict[str, int]:
    """The metres of those stretches whose finding is not their state, by the finding."""
    doubtful = chosen & (columns["finding"] != columns["state"])
    parts = {finding.value: doubtful & (columns["finding"] == finding) for finding in Finding}
    return {finding: round(columns["length_m"][own].sum()) for finding, own in parts.items() if own.any()}


def _write_table(columns: Columns, path: Path) -> None:
    # Without the byte order mark, Excel reads accents wrongly.
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        for row in zip(*columns.values(), strict=True):
            writer.writerow(as_text_cell(v) if isinstance(v, str) else "" if np.isnan(v) else v for v in row)


def _write_lines(lines: Shapes, columns: Columns, path: Path) -> None:
    """From an origin nearby, as a canvas holds too few digits for a northing."""
    origin = shapely.get_coordinates(lines[:1])[:1].sum(axis=0).round()
    by_finding = {
        finding.value: [
            (shapely.get_coordinates(line) - origin).round(1).tolist()
            for line in shapely.simplify(lines[columns["finding"] == finding][:MOST_DRAWN], 0.5)
        ]
        for finding in Finding
    }
    path.write_text(json.dumps({"origin": origin.tolist(), "lines": by_finding}, separators=(",", ":")))


def _described(judged: Judged, columns: Columns, index: int) -> dict[str, Any]:
    east, north = judged.place.round(1).tolist()
    line = shapely.get_coordinates(judged.stretch.line.simplify(0.5)).round(1).tolist()
    return {name: column.item(index) for name, column in columns.items()} | {
        "east": east,
        "north": north,
        "line": line,
    }
