"""A user's centre lines, with their names and widths."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyproj
import shapely

from debrislab.maps.products.ground import Floats
from debrislab.maps.products.polygons import Shapes
from imagery.layers import LayerFile, LayerKind, read_layers

ROADS = LayerKind(
    noun="roads",
    dimension=1,
    how_to_choose="Choose one with --roads-layer:",
    if_other_shapes="Give the roads' centre lines. Areas, such as road buffers, can be given as zones.",
)
USUAL_WIDTH_M = 7.0
"""Two lanes."""
WIDTH_FIELD = "width_m"
"""A plain "width" is not taken: it is in feet in many counties' files, and in metres in OpenStreetMap's."""
LEAST_WIDTH_M, MOST_WIDTH_M = 2, 60
MAX_NAME_LENGTH = 80
_NAMING_COLUMNS = (
    r"^name$",
    r"full_?n(ame|m)|^label$",
    r"(st|street|rd|road)_?(name|nm)$",
    r"name|^street$|^ref$",
)
"""In order of preference."""


@dataclass(frozen=True)
class Roads:
    file_name: str
    lines: Shapes
    """In degrees, one for each feature. Empty for a feature that is no line."""
    names: list[str]
    widths_m: list[float]
    notes: list[str]


def read_roads(file: LayerFile, layer: str | None = None) -> Roads:
    read = read_layers([file], ROADS, [layer] if layer else [])[0]
    names, widths, odd_widths = [], [], 0
    naming = [name for pattern in _NAMING_COLUMNS for name in read.columns if re.search(pattern, name, re.I)]
    width_field = next((name for name in read.columns if name.casefold() == WIDTH_FIELD), "")
    for index in range(len(read.shapes)):
        attributes = read.attributes(index)
        names.append(_name(attributes, naming) or f"Road {index + 1}")
        width = _width(given := attributes.get(width_field))
        widths.append(width or USUAL_WIDTH_M)
        odd_widths += width is None and given not in (None, "")
    counts = {
        "Left out, as they are no lines": int(shapely.is_empty(read.shapes).sum()),
        f"Taken as {USUAL_WIDTH_M:g} m wide, as their {WIDTH_FIELD} is no number from {LEAST_WIDTH_M} to "
        f"{MOST_WIDTH_M}": odd_widths,
    }
    notes = [
        f"{why}: {count:,} of the features of {read.file_name}." for why, count in counts.items() if count
    ]
    return Roads(read.file_name, read.shapes, names, widths, notes)


def ground_meters(in_degrees: Shapes) -> Floats:
    parts, owner = shapely.get_parts(in_degrees, return_index=True)
    points, part = shapely.get_coordinates(parts, return_index=True)
    legs = np.flatnonzero(part[1:] == part[:-1])
    _, _, meters = pyproj.Geod(ellps="WGS84").inv(*points[legs].T, *points[legs + 1].T)
    return np.bincount(owner[part[legs]], meters, len(in_degrees)).astype(float)


def _name(attributes: dict[str, Any], columns: Sequence[str]) -> str:
    values = (str(value).strip() for value in map(attributes.get, columns) if value and value == value)
    name = next(filter(None, values), "")[:MAX_NAME_LENGTH]
    return "".join(letter if letter.isprintable() else " " for letter in name)


def _width(value: Any) -> float | None:
    with suppress(TypeError, ValueError):
        meters = float(str(value).replace(",", ".").strip().removesuffix("m"))
        if LEAST_WIDTH_M <= meters <= MOST_WIDTH_M:
            return meters
    return None
