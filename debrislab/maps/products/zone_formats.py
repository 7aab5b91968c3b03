"""Reading GeoJSON, GeoPackage and Shapefile, in ways that let a file lead to no other file or address."""

import json
import shutil
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, cast

import shapely

from consensus.errors import DebrislabError
from imagery.files import geojson

File = Path | zipfile.Path

MAX_BYTES = 500_000_000
"""Of one layer's files, unzipped."""
MAX_ZONES = 1_000_000
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
_PLAIN_TABLES = """
    SELECT table_name, geometry_type_name FROM gpkg_geometry_columns JOIN sqlite_master ON name = table_name
    WHERE type = 'table' AND rootpage > 0
"""


@dataclass
class Features:
    crs: str | None = None
    shapes: list[shapely.Geometry | None] = field(default_factory=list)
    columns: dict[str, None] = field(default_factory=dict)
    """The attributes' names, in their order."""
    attributes: list[str] = field(default_factory=list)
    """A JSON object for each shape, which takes a fraction of a dict's memory."""

    def packed(self, attributes: dict[str, Any]) -> str:
        """As an item of `attributes`. Their names join `columns`."""
        self.columns |= dict.fromkeys(attributes)
        return json.dumps(attributes, default=_as_text)


class Layer(NamedTuple):
    name: str
    read: Callable[[], Features]
    may_hold_polygons: bool = True


def _as_text(value: object) -> str:
    return "" if isinstance(value, bytes) else str(value)


def _require_small(size: int, what: str, limit: int, unit: str) -> None:
    if size > limit:
        raise DebrislabError(f"{what} holds over {limit:,} {unit}. Clip it to the storm's area first.")


def _size(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.root.getinfo(file.at).file_size


def _folder_of(file: File) -> File:
    return cast(File, file.parent)


def _copy(files: dict[str, File], scratch: Path, label: str) -> None:
    """GDAL sees only these copies: it finds no neighbour, and no name that it could take for an address."""
    _require_small(sum(map(_size, files.values())), label, MAX_BYTES, "bytes")
    for suffix, file in files.items():
        with file.open("rb") as source, (scratch / f"zones{suffix}").open("wb") as copy:
            shutil.copyfileobj(source, copy)


def _start_of(file: File) -> bytes:
    with file.open("rb") as opened:
        return opened.read(100)


def geojson_layers(file: File, scratch: Path) -> Iterator[Layer]:
    yield Layer(file.stem, lambda: _read_geojson(file))


def _read_geojson(file: File) -> Features:
    """Parsed whole, unlike labels: the streaming parser refuses the NaN and long numbers of parcel tables."""
    _require_small(_size(file), file.name, MAX_BYTES, "bytes")
    features, numbers = Features(), count(1)

    def as_zone(record: Any) -> tuple[shapely.Geometry | None, str]:
        _require_small(next(numbers), file.name, MAX_ZONES, "zones")
        feature = geojson.read_feature(record, file.name)
        own_id = {} if feature.id is None else {"id": feature.id}
        return feature.shape, features.packed(own_id | feature.properties)

    def shrunk(item: dict[str, Any]) -> dict[str, Any]:
        """As the file is parsed, since its coordinates take ten times the memory as lists."""
        if not geojson.is_feature(item):
            return item
        return {"type": "Feature", "geometry": as_zone(item), "crs": item.get("crs")}

    document = json.loads(file.read_bytes(), object_hook=shrunk)
    for record in geojson.feature_records(document, file.name):
        shape, attributes = record["geometry"] if geojson.is_feature(record) else as_zone(record)
        features.shapes.append(shape)
        features.attributes.append(attributes)
    features.crs = geojson.crs_of(document)
    return features


def shapefile_layers(file: File, scratch: Path) -> Iterator[Layer]:
    def read() -> Features:
        wanted = {f"{file.stem}{suffix}".lower(): suffix for suffix in SHAPEFILE_PARTS}
        parts = {wanted[f.name.lower()]: f for f in _folder_of(file).iterdir() if f.name.lower() in wanted}
        if missing := [suffix for suffix in (".shx", ".dbf", ".prj") if suffix not in parts]:
            raise DebrislabError(
                f"{file.name} has no {' or '.join(missing)} file beside it. A Shapefile needs its .shp, "
                ".shx, .dbf and .prj (which names its CRS): give them together, or in one .zip."
            )
        _copy(parts, scratch, file.name)
        return _read_with_gdal(scratch / "zones.shp", "zones", file.name)

    start = _start_of(file)
    if not start.startswith(b"\x00\x00\x27\x0a"):
        raise DebrislabError(f"{file.name} is not a Shapefile. Export the zones again.")
    # GDAL would give the shapes past the end as missing ones.
    if _size(file) < 2 * int.from_bytes(start[24:28]):
        raise DebrislabError(f"{file.name} is cut short. Copy or download it again.")
    yield Layer(file.stem, read, may_hold_polygons=start[32:33] in (b"\x05", b"\x0f", b"\x19"))


def geopackage_layers(file: File, scratch: Path) -> Iterator[Layer]:
    import pyogrio  # Only now, as it loads pandas, which would slow the start of the server.

    start = _start_of(file)
    if not start.startswith(b"SQLite format 3\0") or start[68:70] != b"GP":
        raise DebrislabError(f"{file.name} is not a GeoPackage. Export the zones again.")
    # While a GIS has the file open, its saved edits are in the log beside it.
    log = _folder_of(file) / f"{file.name}-wal"
    _copy({".gpkg": file} | ({".gpkg-wal": log} if log.exists() else {}), scratch, file.name)
    copy = scratch / "zones.gpkg"
    # Only ordinary tables: a view or a virtual table is a program, which may read other files.
    _, _, _, (names, kinds) = pyogrio.raw.read(copy, sql=_PLAIN_TABLES)
    for name, kind in zip(names, kinds, strict=True):
        read = partial(_read_with_gdal, copy, name, file.name)
        yield Layer(name, read, may_hold_polygons=not kind.upper().endswith(("POINT", "STRING", "CURVE")))


def _read_with_gdal(path: Path, layer: str, label: str) -> Features:
    import pyogrio

    _require_small(pyogrio.read_info(path, layer)["features"], label, MAX_ZONES, "zones")
    # Two readers: this one straightens curves, and the other keeps whole numbers whole beside missing ones.
    meta, _, geometries, _ = pyogrio.raw.read(path, layer=layer, columns=[], force_2d=True)
    features = Features(meta["crs"], list(shapely.from_wkb(geometries, on_invalid="fix")))
    # UTF-8 here means that GDAL recodes the text already.
    options = {"encoding": meta["encoding"]} if meta["encoding"] != "UTF-8" else {}
    with pyogrio.open_arrow(
        path, layer=layer, read_geometry=False, return_fids=True, batch_size=5000, use_pyarrow=True, **options
    ) as (_, batches):
        for batch in batches:
            for attributes in batch.to_pylist():
                attributes.pop("OGC_FID", None)  # GDAL's own count of a Shapefile's rows.
                features.attributes.append(features.packed(attributes))
    if len(features.attributes) != len(features.shapes):
        raise DebrislabError(f"{label} has shapes without attributes: it is damaged. Export it again.")
    return features


FORMATS: dict[str, Callable[[File, Path], Iterator[Layer]]] = {
    ".geojson": geojson_layers,
    ".json": geojson_layers,
    ".gpkg": geopackage_layers,
    ".shp": shapefile_layers,
}
