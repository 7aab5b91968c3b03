"""Zones: a user's parcels, districts or road buffers, from their file to valid shapes in degrees."""

import json
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from consensus.errors import DebrislabError
from debrislab.maps.products.ground import Floats
from debrislab.maps.products.polygons import Shapes
from debrislab.maps.products.zone_formats import FORMATS, MAX_BYTES, Features, File, Layer
from imagery.files.crs import LONLAT, known_crs, projected

MAX_VERTICES = 30_000_000
MAX_ZIPPED_FILES = 1000
STRAIGHT_METERS = 1000
STRAIGHT_DEGREES = 0.01
"""An edge up to these lengths is straight, to about a centimetre, in any usual CRS."""
EQUAL_AREA = "EPSG:6933"
ACCEPTED = "Give a GeoJSON (.geojson), a GeoPackage (.gpkg), or a Shapefile (.shp, or its files in a .zip)."


@dataclass(frozen=True)
class Zones:
    file_name: str
    shapes: Shapes
    """Valid, in degrees. Empty for a feature that encloses no ground."""
    m2: Floats
    columns: list[str]
    packed_attributes: list[str]

    def attributes(self, index: int) -> dict[str, Any]:
        attributes: dict[str, Any] = json.loads(self.packed_attributes[index])
        return attributes


def read_zones(path: Path, layer: str | None = None) -> Zones:
    """`layer` is needed only where the file has several that may hold polygons."""
    if path.suffix.lower() not in (*FORMATS, ".zip"):
        raise DebrislabError(f"{path.name} is not a zones file. {ACCEPTED}")
    if not path.is_file():
        raise DebrislabError(f"{path} does not exist or is not a file. Check the path.")
    try:
        features = _read_features(path, layer)
    except (OSError, RuntimeError, TypeError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise DebrislabError(f"{path.name} can't be read ({error}). Export the zones again.") from error
    shapes = np.array(features.shapes, object)
    has_area = (shapely.get_dimensions(shapes) == 2) & ~shapely.is_empty(shapes)
    if not has_area.any():
        raise DebrislabError(
            f"{path.name} holds no polygons. Lines and points enclose no ground: buffer them in a GIS "
            "first, such as roads by their width."
        )
    shapes[~has_area] = shapely.Polygon()
    shapes = _repaired(_in_degrees(shapes, _crs_of(features, path.name), path.name))
    m2 = shapely.area(projected(shapes, LONLAT, EQUAL_AREA))
    return Zones(path.name, shapes, m2, list(features.columns), features.attributes)


def _read_features(path: Path, wanted: str | None) -> Features:
    with ExitStack() as stack:
        # GDAL's remarks on open rings and the like concern what is repaired here anyway.
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        scratch = stack.enter_context(tempfile.TemporaryDirectory())
        is_zip = path.suffix.lower() == ".zip"
        files = list(_zipped(stack.enter_context(zipfile.ZipFile(path)), path.name)) if is_zip else [path]
        layers = [
            layer
            for file in files
            for layer in FORMATS[file.suffix.lower()](file, Path(tempfile.mkdtemp(dir=scratch)))
        ]
        return _chosen(layers, wanted, path.name).read()


def _zipped(archive: zipfile.ZipFile, label: str) -> Iterator[File]:
    members = archive.infolist()
    if len(members) > MAX_ZIPPED_FILES or sum(member.file_size for member in members) > 4 * MAX_BYTES:
        raise DebrislabError(f"{label} holds too much to search for zones. Zip only the zones' own files.")
    for member in members:
        file = zipfile.Path(archive, member.filename)
        # A .json in a zip is a portal's metadata, and macOS adds a "._" twin of each file.
        if file.suffix.lower() in FORMATS.keys() - {".json"} and not file.name.startswith("._"):
            yield file


def _chosen(layers: list[Layer], wanted: str | None, label: str) -> Layer:
    if not layers:
        raise DebrislabError(f"{label} holds no layer of shapes. {ACCEPTED}")
    usable = [layer for layer in layers if layer.may_hold_polygons] or layers[:1]
    matching = [layer for layer in layers if layer.name.casefold() == wanted.casefold()] if wanted else usable
    if len(matching) == 1:
        return matching[0]
    names = ", ".join(layer.name for layer in usable[:20])
    fault = "several layers of polygons" if matching else f"no layer '{wanted}'"
    raise DebrislabError(f"{label} has {fault}. Choose one with --zones-layer: {names}.")


def _crs_of(features: Features, label: str) -> pyproj.CRS:
    if crs := known_crs(features.crs):
        return crs
    raise DebrislabError(
        f"{label} names no known CRS, so its zones can't be placed. Set it in a GIS, and export again."
    )


def _in_degrees(shapes: Shapes, crs: pyproj.CRS, label: str) -> Shapes:
    misplaced = DebrislabError(
        f"{label} has coordinates that are not on Earth in its CRS, {crs.name}. They may be in metres or "
        "feet, or have latitude before longitude. Set the right CRS in a GIS, and export it again."
    )
    limits = (360, 90.001) if crs.is_geographic else (1e9, 1e9)
    if not (abs(shapely.get_coordinates(shapes)) <= limits).all():
        raise misplaced
    step = STRAIGHT_DEGREES if crs.is_geographic else STRAIGHT_METERS
    lengths = shapely.length(shapes)
    if shapely.get_num_coordinates(shapes).sum() + lengths.sum() / step > MAX_VERTICES:
        raise DebrislabError(f"{label} has over {MAX_VERTICES:,} vertices. Clip or simplify it first.")
    # A crossed ring is repaired first, as adding vertices to one would lose a part of it.
    shapes = _repaired(shapely.force_2d(shapes))
    shapes[lengths > step] = shapely.segmentize(shapes[lengths > step], step)
    try:
        shapes = projected(shapes, crs, LONLAT)
    except pyproj.exceptions.ProjError:
        raise misplaced from None
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise misplaced
    return shapes


def _repaired(shapes: Shapes) -> Shapes:
    """Ground that a shape encloses twice counts once."""
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    mixed = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    shapes[mixed] = shapely.buffer(shapes[mixed], 0)
    return shapes
