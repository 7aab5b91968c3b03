"""A table with a row for each zone: as a CSV file, and as a layer of the GeoPackage."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from debrislab.maps.products.geopackage import Columns
from imagery.files.spreadsheet import as_text_cell
from imagery.layers import VectorLayer

MAX_NAME_LENGTH = 80
MAX_OWN_FIELDS = 500
"""In a GeoPackage, whose tables can't be much wider."""
CELLS_AT_ONCE = 500_000
_NAMING_COLUMNS = (r"^name$", r"name|label|title", r"addr", r"parcel|^apn$|^pin$|geoid", r"^(?!fid$)")
"""In order of preference."""


def write_zone_table(zones: VectorLayer, figures: Columns, path: Path) -> None:
    """In the file's order: each zone's number, its own attributes, and `figures`. NaN is left blank."""
    ours = np.array([_blanked(column) for column in figures.values()], object).T
    own = _apart_from(zones.columns, ["zone", *figures])
    # Without the byte order mark, Excel reads accents wrongly.
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(["zone", *map(as_text_cell, own), *figures])
        for index, row in enumerate(ours):
            attributes = zones.attributes(index)
            writer.writerow([index + 1, *(_cell(attributes.get(column)) for column in zones.columns), *row])


def zone_fields(zones: VectorLayer, figures: Columns) -> Iterator[tuple[slice, Columns]]:
    """The same table for a GeoPackage, some rows at a time."""
    count, columns = len(zones.shapes), zones.columns[:MAX_OWN_FIELDS]
    names = _field_names(columns, ["fid", "geom", "zone", *figures])
    types = _field_types(map(zones.attributes, range(count)), columns)
    step = CELLS_AT_ONCE // (len(columns) + 20)
    for start in range(0, count, step):
        some = slice(start, min(start + step, count))
        rows = [zones.attributes(index) for index in range(some.start, some.stop)]
        own = {
            name: _field([row.get(column) for row in rows], types[column])
            for name, column in zip(names, columns, strict=True)
        }
        numbers = {"zone": np.arange(some.start, some.stop) + 1}
        yield some, numbers | own | {name: column[some] for name, column in figures.items()}


def zone_name(zones: VectorLayer, index: int) -> str:
    attributes = zones.attributes(index)
    for pattern in _NAMING_COLUMNS:
        for column, value in attributes.items():
            if re.search(pattern, column, re.IGNORECASE) and value not in (None, ""):
                return str(value)[:MAX_NAME_LENGTH]
    return f"Zone {index + 1}"


def _blanked(column: np.ndarray[Any, Any]) -> list[Any]:
    return ["" if value != value else value for value in column.tolist()]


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


def _field_names(columns: Sequence[str], ours: Sequence[str]) -> list[str]:
    """A GeoPackage can't tell names apart by their case."""
    taken: dict[str, str] = {}
    for name in _apart_from([_as_text(column) or "unnamed" for column in columns], ours):
        while name.casefold() in taken:
            name = f"{name}_"
        taken[name.casefold()] = name
    return list(taken.values())


def _field_types(rows: Iterable[dict[str, Any]], columns: Sequence[str]) -> dict[str, type]:
    """For each column, the one that loses nothing of any value."""
    seen: set[tuple[str, type]] = set()
    for row in rows:
        seen.update(
            (column, str if type(value) is int and abs(value) >= 2**63 else type(value))
            for column, value in row.items()
        )
    types: dict[str, type] = {}
    for column in columns:
        found = {kind for kind in (bool, int, float, str, list, dict) if (column, kind) in seen}
        types[column] = int if found == {int} else float if found and found <= {int, float} else str
    return types


def _field(values: list[Any], kind: type) -> np.ndarray[Any, Any]:
    if kind is str:
        return np.array([None if value is None else _as_text(value) for value in values], object)
    missing = [value is None for value in values]
    return np.ma.array([value or 0 for value in values], dtype=kind, mask=missing)


def _as_text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text if text.isprintable() else text.replace("\0", "").encode(errors="replace").decode()


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False)
    return as_text_cell(value) if isinstance(value, str) else value
