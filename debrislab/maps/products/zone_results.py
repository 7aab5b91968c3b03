"""A map's results by zone, for each layer of zones: its table, its shapes, and what the summary says."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from consensus.classes import NO_DATA, Mask
from debrislab.maps.products.cells import area_columns
from debrislab.maps.products.counting import CLASSES, PixelCounter
from debrislab.maps.products.facts import Ground, MapFacts
from debrislab.maps.products.geopackage import Columns, GeoPackage
from debrislab.maps.products.ground import pixel_m2
from debrislab.maps.products.zone_adjusting import adjusted_m2
from debrislab.maps.products.zone_table import write_zone_table, zone_fields, zone_name
from debrislab.maps.products.zone_tally import Coverage, ZoneTally
from debrislab.maps.products.zones import Zones
from debrislab.maps.raster.blocks import Block, BlockGrid
from imagery.files.names import DistinctNames

ZONES_FILE = "zones.csv"
"""Of the first layer. Each other one has its name in that of its file."""
TOP_ZONES = 15
ADJUSTED = ("adjusted_low_m2", "adjusted_high_m2", "adjusted_debris_m2")
COUNTED = range(len(Ground) * len(CLASSES))
"""The classes, for one kind of ground after another."""


class ZoneResults:
    def __init__(
        self, layers: Sequence[Zones], grid: BlockGrid, blocks: Sequence[Block], facts: MapFacts
    ) -> None:
        self._grid, self._facts = grid, facts
        self._tallies = [ZoneTally(zones, grid, blocks, len(COUNTED)) for zones in layers]
        self._whole_map = np.zeros((len(Ground), len(CLASSES)))

    def add(self, block: Block, classes: Mask) -> None:
        if not self._tallies:
            return
        if self._facts.ground:
            classes = classes + (classes != NO_DATA) * self._facts.ground(block) * np.uint8(len(CLASSES))
        counter, corner = PixelCounter(classes, COUNTED), np.zeros(1, np.int64)
        pixels = counter.in_rectangles(corner, corner).reshape(self._whole_map.shape)
        self._whole_map += pixels * pixel_m2(self._grid, block)
        for tally in self._tallies:
            tally.add(block, counter)

    def write(self, out: Path, package: GeoPackage) -> dict[str, Any]:
        """Returns the summary's keys on zones."""
        layers: list[dict[str, Any]] = []
        for tally, key in zip(
            self._tallies, layer_keys([tally.zones for tally in self._tallies]), strict=True
        ):
            names = {"table": f"zones-{key}.csv" if layers else ZONES_FILE, "gis_layer": f"zones_{key}"}
            figures = self._figures(tally)
            write_zone_table(tally.zones, figures, out / names["table"])
            for some, fields in zone_fields(tally.zones, figures):
                package.add_zones(names["gis_layer"], tally.zones.shapes[some], fields)
            name = tally.zones.name
            while any(layer["name"] == name for layer in layers):
                name = f"{name} ({len(layers) + 1})"
            layers.append({"name": name} | names | _described(tally, figures))
        return {"zones": layers[0] if layers else None, "zone_layers": layers}

    def notes(self) -> list[str]:
        return [
            f"No zone of {tally.zones.title} lies on the imagery. Check that it is the right file, and that "
            "its CRS is right."
            for tally in self._tallies
            if not tally.m2.any()
        ]

    def _figures(self, tally: ZoneTally) -> Columns:
        m2 = tally.m2.reshape(-1, *self._whole_map.shape)
        coverage, areas = np.array(tally.coverage(), str).astype(object), area_columns(m2.sum(axis=1))
        is_hit = (areas["debris_m2"] > 0) & (areas["debris_m2"] >= tally.zones.hit_area_m2)
        hit = np.select([is_hit, coverage == Coverage.WHOLE], ["yes", "no"], "unknown").astype(object)
        figures: Columns = {"coverage": coverage, "zone_m2": tally.zones.m2.round(2), **areas, "hit": hit}
        if self._facts.estimate:
            low, high = adjusted_m2(m2, self._whole_map, self._facts.estimate).T
            figures |= dict(zip(ADJUSTED, np.round([low, high, low + high], 2), strict=True))
        labelled_m2, mapped_m2 = m2[:, Ground.LABELLED].sum(axis=1), m2.sum(axis=(1, 2))
        figures["labelled_share"] = (labelled_m2 / np.where(mapped_m2 > 0, mapped_m2, 1)).round(4)
        # Blank, not 0: nobody knows what lies on ground that the imagery does not show.
        is_seen = (coverage == Coverage.WHOLE) | (coverage == Coverage.PARTIAL)
        for name in figures.keys() - {"coverage", "zone_m2", "mapped_m2", "hit"}:
            figures[name] = np.where(is_seen, figures[name], np.nan)
        return figures


def layer_keys(layers: Sequence[Zones]) -> list[str]:
    """A distinct name for each, fit for a file, an address and a table."""
    names = DistinctNames()
    return [
        names.claim(re.sub(r"\W+", "_", zones.name.lower())[:40].strip("_") or "layer") for zones in layers
    ]


def zone_layers(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """Also of a map that version 0.1.0 made, which had one layer at most and counted any debris as a hit."""
    if "zone_layers" in summary or not (zones := summary.get("zones")):
        return list(summary.get("zone_layers", []))
    names = {"name": Path(zones["file"]).stem, "title": zones["file"], "table": ZONES_FILE}
    return [zones | names | {"hit": zones["with_debris"], "hit_area_m2": 0}]


def zone_tables(summary_file: Path) -> list[str]:
    """The names of a finished map's tables. A user's own files beside them may look alike."""
    try:
        return [Path(layer["table"]).name for layer in zone_layers(json.loads(summary_file.read_bytes()))]
    except (FileNotFoundError, ValueError):
        return []


def _described(tally: ZoneTally, figures: Columns) -> dict[str, Any]:
    zones, coverage, debris_m2 = tally.zones, figures["coverage"], np.nan_to_num(figures["debris_m2"])
    adjusted = figures.get(ADJUSTED[-1], debris_m2)
    leading = np.where(np.isnan(adjusted), debris_m2, adjusted)
    top = [int(index) for index in np.argsort(-leading, kind="stable")[:TOP_ZONES] if leading[index]]
    return {
        "title": zones.title,
        "file": zones.file_name,
        "count": len(coverage),
        "with_debris": int(np.count_nonzero(debris_m2)),
        "hit": int((figures["hit"] == "yes").sum()),
        "hit_area_m2": zones.hit_area_m2,
        "is_adjusted": ADJUSTED[0] in figures,
        "coverage": {kind.value: int((coverage == kind).sum()) for kind in Coverage},
        "top": [
            {"zone": index + 1, "name": zone_name(zones, index), "coverage": coverage[index]}
            | {
                name: None if np.isnan(column[index]) else float(column[index])
                for name, column in figures.items()
                if name.endswith(("_m2", "_share"))
            }
            for index in top
        ],
    }
