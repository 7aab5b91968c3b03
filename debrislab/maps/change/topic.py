"""The part of a map that says what changed: totals, change.csv, and a layer of the GeoPackage."""

import csv
import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from debrislab.maps.change.comparing import blocks_in_common, changes
from debrislab.maps.change.matching import Change
from debrislab.maps.products.counting import PixelCounter
from debrislab.maps.products.ground import Floats, pixel_m2
from debrislab.maps.products.polygons import Outliner, Polygons
from debrislab.maps.products.styles import CHANGE_STYLE
from debrislab.maps.products.topics import CHANGE_FILE, Findings, MapInHand
from debrislab.maps.products.zone_table import zone_name
from debrislab.maps.products.zone_tally import Coverage, ZoneTally
from debrislab.maps.raster.blocks import FinishedBlocks
from debrislab.maps.raster.sampling import MISPLACED_METERS
from imagery.files.names import DistinctNames
from imagery.files.spreadsheet import as_text_cell

VALUES = (0, *Change)
KINDS = tuple(f"{change.name.lower()}_m2" for change in Change)
TOP_ZONES = 10


@dataclass(frozen=True)
class ChangeTopic:
    """Since the flight that these describe."""

    earlier: FinishedBlocks
    flight_id: int
    name: str
    date: datetime.date | None
    is_whole: bool = True
    """Whether all of its imagery could be mapped."""

    def __call__(self, made: MapInHand) -> Findings:
        grid, listed = made.blocks.grid, blocks_in_common(self.earlier, made.blocks)
        # A tally needs some ground, and a block that nothing reaches compares as no data.
        listed = listed or list(made.blocks)[:1]
        tallies = [ZoneTally(zones, grid, listed, len(VALUES)) for zones in made.zones]
        outliner, m2 = Outliner(grid, tuple(Change)), np.zeros(len(VALUES))
        layer = made.package.layer("change", CHANGE_STYLE)

        def keep(polygons: list[Polygons]) -> None:
            for own in polygons:
                names = np.full(len(own.shapes), Change(own.value).name.lower(), object)
                layer.add(own.shapes, {"change": names, "area_m2": own.m2.round(4)})

        for done, (block, change) in enumerate(changes(self.earlier, made.blocks, listed)):
            made.progress("Comparing the flights", done, len(listed))
            m2 += np.bincount(change.ravel(), minlength=len(VALUES))[: len(VALUES)] * pixel_m2(grid, block)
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
        summary = {
            "since": {"flight_id": self.flight_id, "name": self.name, "date": self.date and str(self.date)},
            **_figures(m2),
            "misplaced_m": MISPLACED_METERS,
            "zone_layers": [{"name": name, "top": _top(tally)} for name, tally in by_name.items()],
        }
        notes = {
            f"Flight {self.name} shows none of this ground, so nothing was compared.": not m2.any(),
            f"Some imagery of flight {self.name} could not be mapped, so its ground was not compared. That "
            "flight's own map says which.": not self.is_whole,
        }
        return Findings(summary, notes=[note for note, applies in notes.items() if applies])


def _figures(m2: Floats) -> dict[str, float | None]:
    """None, not 0, where the flights have no ground in common."""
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


def _write_table(tallies: dict[str, ZoneTally], path: Path) -> None:
    # Without the byte order mark, Excel reads accents wrongly.
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(["layer", "zone", "name", "coverage", "compared_m2", *KINDS])
        for layer, tally in tallies.items():
            for index, coverage in enumerate(tally.coverage()):
                name, figures = zone_name(tally.zones, index), _figures(tally.m2[index]).values()
                writer.writerow([as_text_cell(layer), index + 1, as_text_cell(name), coverage, *figures])
