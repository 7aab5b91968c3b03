"""zones.csv, and what the summary says of the zones."""

import csv
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from debrislab.maps.products.cells import area_columns, area_figures
from debrislab.maps.products.zone_tally import Coverage, ZoneTally
from debrislab.maps.products.zones import Zones
from imagery.files.spreadsheet import as_text_cell

TOP_ZONES = 15
MAX_NAME_LENGTH = 80
_NAMING_COLUMNS = (r"^name$", r"name|label|title", r"addr", r"parcel|^apn$|^pin$|geoid", r"^(?!fid$)")
"""In order of preference."""


def write_zone_table(tally: ZoneTally, path: Path) -> dict[str, Any]:
    """One row for each feature, in the file's order. Returns the summary's part on zones."""
    zones, coverage, areas = tally.zones, tally.coverage(), area_columns(tally.m2)
    ours = ["coverage", "zone_m2", *areas]
    figures = np.column_stack([zones.m2.round(2), *areas.values()])
    # Without the byte order mark, Excel reads accents wrongly.
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(["zone", *map(as_text_cell, _apart_from(zones.columns, ["zone", *ours])), *ours])
        for index, covered in enumerate(coverage):
            attributes = zones.attributes(index)
            zone_m2, mapped_m2, *debris = figures[index].tolist()
            # Blank, not 0: nobody knows what lies on ground that the imagery does not show.
            known = debris if covered in (Coverage.WHOLE, Coverage.PARTIAL) else [""] * len(debris)
            own = [_cell(attributes.get(column)) for column in zones.columns]
            writer.writerow([index + 1, *own, covered, zone_m2, mapped_m2, *known])

    debris_m2 = areas["debris_m2"]
    top = [int(index) for index in np.argsort(-debris_m2, kind="stable")[:TOP_ZONES] if debris_m2[index]]
    return {
        "file": zones.file_name,
        "count": len(coverage),
        "with_debris": int(np.count_nonzero(debris_m2)),
        "coverage": {kind.value: coverage.count(kind) for kind in Coverage},
        "top": [
            {"zone": index + 1, "name": _name(zones, index), "coverage": coverage[index].value}
            | area_figures(tally.m2[index])
            for index in top
        ],
    }


def _apart_from(columns: Sequence[str], ours: Sequence[str]) -> list[str]:
    """The zones' column names, with a prefix on any that is also one of ours."""
    taken, names = {name.casefold() for name in (*ours, *columns)}, []
    for name in columns:
        if name.casefold() in ours:
            while name.casefold() in taken:
                name = f"own_{name}"
            taken.add(name.casefold())
        names.append(name)
    return names


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return as_text_cell(value) if isinstance(value, str) else value


def _name(zones: Zones, index: int) -> str:
    attributes = zones.attributes(index)
    for pattern in _NAMING_COLUMNS:
        for column, value in attributes.items():
            if re.search(pattern, column, re.IGNORECASE) and value not in (None, ""):
                return str(value)[:MAX_NAME_LENGTH]
    return f"Zone {index + 1}"
