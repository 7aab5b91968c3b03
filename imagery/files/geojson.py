"""What parsed GeoJSON says, for labels and zones alike. Not through GDAL, which fetches a linked CRS."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import shapely

from consensus.errors import DebrislabError
from imagery.files.crs import LONLAT, code_in, known_crs

COLLECTION = "featurecollection"
AREAS = ("polygon", "multipolygon")
KINDS = (*AREAS, "point", "multipoint", "linestring", "multilinestring", "geometrycollection")

Part = TypeVar("Part")


@dataclass(frozen=True)
class Feature:
    kind: str | None
    """Its geometry's type, in lower case. None for a null geometry, and empty for one that names no type."""
    shape: shapely.Geometry | None
    """Without heights. None where the geometry is null or can't be read."""
    properties: dict[str, Any]
    id: Any


def feature_records(document: Any, subject: str) -> Iterator[Any]:
    """All that a collection lists, whatever its type; or a lone feature, or a bare geometry as one."""
    if _type_of(document) == COLLECTION:
        for record in _part(document, "features", list, subject):
            yield from feature_records(record, subject) if _type_of(record) == COLLECTION else [record]
    elif is_feature(document):
        yield document
    elif _type_of(document) in KINDS:
        yield {"geometry": document}
    else:
        raise _not_geojson(subject)


def is_feature(record: Any) -> bool:
    return _type_of(record) == "feature" and "geometry" in record


def read_feature(record: Any, subject: str) -> Feature:
    record = record if isinstance(record, dict) else {}
    geometry = record.get("geometry", {})
    kind = None if geometry is None else _type_of(geometry)
    return Feature(kind, _shape_of(geometry), _part(record, "properties", dict, subject), record.get("id"))


def crs_of(document: dict[str, Any]) -> str | None:
    """As a code. None if the document names one that is unknown, or gives it in another way."""
    if not (member := document.get("crs")):
        return LONLAT
    # Programs put the code in different parts of the member.
    codes = (code_in(text) for text in re.findall(r'"([^"]*)"', json.dumps(member, default=str)))
    code = next(filter(None, codes), None)
    return code if known_crs(code) else None


def _shape_of(geometry: Any) -> shapely.Geometry | None:
    try:
        with np.errstate(invalid="ignore"):
            return shapely.force_2d(shapely.geometry.shape(_flat(geometry)))
    except (
        shapely.errors.ShapelyError,
        AttributeError,
        LookupError,
        OverflowError,
        TypeError,
        ValueError,
        RecursionError,
    ):
        return None


def _flat(part: Any) -> Any:
    """Without the measures and the empty parts that a GIS may write, and shapely refuses."""
    if isinstance(part, dict):
        return part | {key: _flat(part[key]) for key in ("coordinates", "geometries") if key in part}
    if not isinstance(part, list) or not part:
        return part
    if isinstance(part[0], int | float):
        return part[:2]
    if isinstance(part[0], list) and part[0] and isinstance(part[0][0], int | float):
        return [point[:2] for point in part]
    return [inner for inner in map(_flat, part) if inner != []]


def _type_of(record: Any) -> str:
    name = record.get("type") if isinstance(record, dict) else None
    return name.lower() if isinstance(name, str) else ""


def _part(record: dict[str, Any], name: str, kind: type[Part], subject: str) -> Part:
    """Empty if it is left out, or is empty in any way."""
    part = record.get(name) or kind()
    if not isinstance(part, kind):
        raise _not_geojson(subject)
    return part


def _not_geojson(subject: str) -> DebrislabError:
    return DebrislabError(f"{subject} is JSON, but not GeoJSON. Export the layer again, as GeoJSON.")
