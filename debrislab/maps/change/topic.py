"""The part of a map that says what changed: totals, change.csv, and a layer of the GeoPackage."""

import csv
import datetime
import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from debrislab.maps.change.comparing import Comparison
from debrislab.maps.change.matching import Change
from debrislab.maps.products.counting import PixelCounter
from debrislab.maps.products.facts import MapFacts
from debrislab.maps.products.ground import Floats, pixel_m2
from debrislab.maps.products.polygons import Outliner, Polygons
from debrislab.maps.products.styles import CHANGE_STYLE
from debrislab.maps.products.topics import CHANGE_FILE, OFFSETS_FILE, Findings, MapInHand
from debrislab.maps.products.zone_table import zone_name
from debrislab.maps.products.zone_tally import Coverage, ZoneTally
from debrislab.maps.raster.blocks import FinishedBlocks
from imagery.files.names import DistinctNames
from imagery.files.spreadsheet import as_text_cell

VALUES = (0, Change.CLEARED, Change.REMAINING, Change.NEW)
"""Of ground that was compared."""
KINDS = tuple(f"{Change(value).name.lower()}_m2" for value in VALUES[1:])
TOP_ZONES = 10


@dataclass(frozen=True)
class ChangeTopic:
    """Since the flight that these describe."""

    earlier: FinishedBlocks
    facts: MapFacts
    flight_id: int
    name: str
    date: datetime.date | None

    def __call__(self, made: MapInHand) -> Findings:
        comparison = Comparison(self.earlier, made.blocks, self.facts.ground, made.facts.ground)
        # A tally needs some ground, and a block that nothing reaches compares as no data.
        grid, listed = made.blocks.grid, comparison.blocks or list(made.blocks)[:1]
        tallies = [ZoneTally(zones, grid, listed, len(VALUES)) for zones in made.zones]
        outliner, m2 = Outliner(grid, tuple(Change)), np.zeros(len(Change) + 1)
        layer = made.package.layer("change", CHANGE_STYLE)

        def keep(polygons: list[Polygons]) -> None:
            for own in polygons:
                names = np.full(len(own.shapes), Change(own.value).name.lower().replace("_", " "), object)
                layer.add(own.shapes, {"change": names, "area_m2": own.m2.round(4)})

        for done, block in enumerate(listed):
            made.progress("Comparing the flights", done, len(listed))
            change = comparison.of(block)
            m2 += np.bincount(change.ravel(), minlength=len(m2))[: len(m2)] * pixel_m2(grid, block)
            keep(outliner.add(block, change))
            counter = PixelCounter(change, VALUES)
            for tally in tallies:
                tally.add(block, counter)
        keep(outliner.rest())
        layer.flush()

        titles = DistinctNames()
        by_name = {titles.claim(tally.zones.name): tally for tally in tallies}
        if tallies:
            _write_table(by_name, made.out / CHANGE_FILE)
        _write_offsets(comparison, made.out / OFFSETS_FILE)
        estimates = {"earlier": self.facts.estimate, "later": made.facts.estimate}
        checked = {flight: asdict(estimate.debris_m2) for flight, estimate in estimates.items() if estimate}
        apart = [math.hypot(*offset) for offset in comparison.offsets.values() if offset]
        summary = {
            "since": {"flight_id": self.flight_id, "name": self.name, "date": self.date and str(self.date)},
            "checked_debris_m2": checked if len(checked) == len(estimates) else None,
            "basis": "the model's unchecked count",
            **_figures(m2[: len(VALUES)]),
            "not_lined_up_m2": round(float(m2[Change.NOT_LINED_UP]), 2),
            "corrected_once_m2": round(float(m2[Change.CORRECTED_ONCE]), 2),
            "offset_m": round(float(np.median(apart)), 1) if apart else None,
            "most_offset_m": math.floor(comparison.most_meters),
            "zone_layers": [{"name": name, "top": _top(tally)} for name, tally in by_name.items()],
        }
        notes = {
            f"Flight {self.name} shows none of this ground, so nothing was compared.": not m2.any(),
            f"Some imagery of flight {self.name} could not be mapped, so its ground was not compared. That "
            "flight's own map says which.": self.facts.failures,
        }
        return Findings(summary, notes=[note for note, applies in notes.items() if applies])


def _figures(m2: Floats) -> dict[str, float | None]:
    """None, not 0, where no ground was compared."""
    kinds = {
        kind: round(float(own), 2) if m2.any() else None for kind, own in zip(KINDS, m2[1:], strict=True)
    }
    return {"compared_m2": round(float(m2.sum()), 2), **kinds}


def _top(tally: ZoneTally) -> list[dict[str, Any]]:
    """Where the most is left to haul, and then where the most has gone."""
    left, cleared = tally.m2[:, [Change.REMAINING, Change.NEW]].sum(axis=1), tally.m2[:, Change.CLEARED]
    coverage: Sequence[Coverage] = tally.coverage()
    return [
        {"zone": index + 1, "name": zone_name(tally.zones, index), "coverage": coverage[index].value}
        | _figures(tally.m2[index])
        for index in np.lexsort((-cleared, -left))[:TOP_ZONES].tolist()
        if left[index] or cleared[index]
    ]


def _write_offsets(comparison: Comparison, path: Path) -> None:
    areas = {
        "{}/{}".format(*area): offset and np.round(offset, 1).tolist()
        for area, offset in comparison.offsets.items()
    }
    path.write_text(json.dumps({"meters": comparison.area_meters, "areas": areas}, separators=(",", ":")))


def _write_table(tallies: dict[str, ZoneTally], path: Path) -> None:
    # Without the byte order mark, Excel reads accents wrongly.
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(["layer", "zone", "name", "coverage", "compared_m2", *KINDS])
        for layer, tally in tallies.items():
            for index, coverage in enumerate(tally.coverage()):
                name, figures = zone_name(tally.zones, index), _figures(tally.m2[index]).values()
                writer.writerow([as_text_cell(layer), index + 1, as_text_cell(name), coverage, *figures])
