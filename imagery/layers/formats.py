"""The layers in each kind of file. GDAL reads only copies, of a format that was checked first."""

import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, cast

import shapely

from consensus.errors import DebrislabError
from imagery.files import geojson
from imagery.layers.kml import read_kml
from imagery.layers.records import (
    MAX_BYTES,
    Features,
    File,
    Listed,
    require_few_bytes,
    require_few_features,
    size_of,
)

MAX_ZIPPED_FILES = 5000
SHAPEFILE_PARTS = (".shp", ".shx", ".dbf", ".prj", ".cpg")
GEODATABASE_CATALOGUE = "a00000001.gdbtable"
_ZIPPED, _KML = (".geojson", ".gpkg", ".shp", ".gdbtable"), (".kml", ".kmz")
_GEODATABASE_TABLE = re.compile(r"a[0-9a-f]{8}\.gdbtabl[ex]")
_SHAPEFILE_DIMENSIONS = {1: 0, 8: 0, 3: 1, 5: 2}
"""By the last digit of the shape type, whose tens say whether there are heights or measures."""
_PLAIN_TABLES = """
    SELECT table_name, geometry_type_name FROM gpkg_geometry_columns JOIN sqlite_master ON name = table_name
    WHERE type = 'table' AND rootpage > 0
"""


def _folder_of(file: File) -> File:
    return cast(File, file.parent)


def _copied(files: dict[str, File], stack: ExitStack, label: str) -> Path:
    """GDAL sees only these copies: it finds no neighbour, and no name that it could take for an address."""
    require_few_bytes(sum(map(size_of, files.values())), label)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for name, file in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        with file.open("rb") as source, (folder / name).open("wb") as copy:
            shutil.copyfileobj(source, copy)
    return folder


def _start_of(file: File) -> bytes:
    with file.open("rb") as opened:
        return opened.read(100)


def _dimension_of(geometry_type: str) -> int | None:
    words = {"POINT": 0, "POLYGON": 2, "SURFACE": 2, "STRING": 1, "CURVE": 1}
    return next((dimension for word, dimension in words.items() if word in geometry_type.upper()), None)


def _geojson_layers(file: File, stack: ExitStack) -> Iterator[Listed]:
    yield Listed(file.stem, lambda: _read_geojson(file))


def _read_geojson(file: File) -> Features:
    """Parsed whole, unlike labels: the streaming parser refuses the NaN and long numbers of parcel tables."""
    require_few_bytes(size_of(file), file.name)
    features, numbers = Features(), count(1)

    def as_row(record: Any) -> tuple[shapely.Geometry | None, str]:
        require_few_features(next(numbers), file.name)
        feature = geojson.read_feature(record, file.name)
        own_id = {} if feature.id is None else {"id": feature.id}
        return feature.shape, features.packed(own_id | feature.properties)

    def shrunk(item: dict[str, Any]) -> dict[str, Any]:
        """As the file is parsed, since its coordinates take ten times the memory as lists."""
        if not geojson.is_feature(item):
            return item
        return {"type": "Feature", "geometry": as_row(item), "crs": item.get("crs")}

    document = json.loads(file.read_bytes(), object_hook=shrunk)
    for record in geojson.feature_records(document, file.name):
        shape, attributes = record["geometry"] if geojson.is_feature(record) else as_row(record)
        features.shapes.append(shape)
        features.attributes.append(attributes)
    features.crs = geojson.crs_of(document)
    return features


def _shapefile_layers(file: File, stack: ExitStack) -> Iterator[Listed]:
    def read() -> Features:
        wanted = {f"{file.stem}{suffix}".lower(): suffix for suffix in SHAPEFILE_PARTS}
        parts = {wanted[f.name.lower()]: f for f in _folder_of(file).iterdir() if f.name.lower() in wanted}
        if missing := [suffix for suffix in (".shx", ".dbf", ".prj") if suffix not in parts]:
            raise DebrislabError(
                f"{file.name} has no {' or '.join(missing)} file beside it. A Shapefile needs its .shp, "
                ".shx, .dbf and .prj (which names its CRS): give them together, or in one .zip."
            )
        folder = _copied({f"layer{suffix}": part for suffix, part in parts.items()}, stack, file.name)
        if is_utf8 := _holds_utf8(folder / "layer.dbf"):
            # Byte for byte, since a field's width may cut its last letter in half.
            (folder / "layer.cpg").write_text("ISO-8859-1")
        return _read_with_gdal(folder / "layer.shp", "layer", file.name, bytes_are_utf8=is_utf8)

    start = _start_of(file)
    if not start.startswith(b"\x00\x00\x27\x0a"):
        raise DebrislabError(f"{file.name} is not a Shapefile. Export the layer again.")
    # GDAL would give the shapes past the end as missing ones.
    if size_of(file) < max(100, 2 * int.from_bytes(start[24:28])):
        raise DebrislabError(f"{file.name} is cut short. Copy or download it again.")
    yield Listed(file.stem, read, _SHAPEFILE_DIMENSIONS.get(start[32] % 10))


def _holds_utf8(dbf: Path) -> bool:
    """Whatever a .cpg says, which is often lost or wrong. Other encodings seldom form valid sequences."""
    letters = faults = 0
    with dbf.open(encoding="utf-8", errors="replace") as file:
        file.seek(int.from_bytes(_start_of(dbf)[8:10], "little"))
        while text := file.read(2**22):
            faults += text.count("\ufffd")
            letters += len(text) - len(text.encode("ascii", "ignore"))
    return letters > 2 * faults


def _geopackage_layers(file: File, stack: ExitStack) -> Iterator[Listed]:
    import pyogrio  # Only now, as it loads pandas, which would slow the start of the server.

    start = _start_of(file)
    if not start.startswith(b"SQLite format 3\0") or start[68:70] != b"GP":
        raise DebrislabError(f"{file.name} is not a GeoPackage. Export the layer again.")
    # While a GIS has the file open, its saved edits are in the log beside it.
    log = _folder_of(file) / f"{file.name}-wal"
    parts = {"layer.gpkg": file} | ({"layer.gpkg-wal": log} if log.exists() else {})
    copy = _copied(parts, stack, file.name) / "layer.gpkg"
    # Only ordinary tables: a view or a virtual table is a program, which may read other files.
    _, _, _, (names, kinds) = pyogrio.raw.read(copy, sql=_PLAIN_TABLES)
    for name, kind in zip(names, kinds, strict=True):
        yield Listed(name, partial(_read_with_gdal, copy, name, file.name), _dimension_of(kind))


def _geodatabase_layers(folder: File, stack: ExitStack) -> Iterator[Listed]:
    import pyogrio

    label = folder.name or "The File Geodatabase"
    tables = {f.name.lower(): f for f in folder.iterdir() if _GEODATABASE_TABLE.fullmatch(f.name.lower())}
    if GEODATABASE_CATALOGUE not in tables:
        raise DebrislabError(f"{label} is not a whole File Geodatabase. Copy or export it again.")
    copy = _copied({f"layer.gdb/{name}": file for name, file in tables.items()}, stack, label) / "layer.gdb"
    for name, kind in pyogrio.list_layers(copy):
        if kind:
            yield Listed(name, partial(_read_with_gdal, copy, name, label), _dimension_of(kind))


def _read_with_gdal(path: Path, layer: str, label: str, *, bytes_are_utf8: bool = False) -> Features:
    import pyogrio

    declared = pyogrio.read_info(path, layer)["features"]
    require_few_features(declared, label)
    # Two readers: this one straightens curves, and the other keeps whole numbers whole beside missing ones.
    meta, _, geometries, _ = pyogrio.raw.read(path, layer=layer, columns=[], force_2d=True)
    features = Features(meta["crs"], list(shapely.from_wkb(geometries, on_invalid="fix")))
    # UTF-8 here means that GDAL recodes the text already.
    options = {"encoding": meta["encoding"]} if meta["encoding"] != "UTF-8" else {}
    with pyogrio.open_arrow(
        path, layer=layer, read_geometry=False, return_fids=True, batch_size=5000, use_pyarrow=True, **options
    ) as (_, batches):
        names = batches.schema.names
        for batch in batches:
            for row in zip(*map(_values_of, batch.columns), strict=True):
                attributes = dict(zip(names, row, strict=True))
                attributes.pop("OGC_FID", None)  # GDAL's own count of a Shapefile's rows.
                if bytes_are_utf8:
                    attributes = {_as_utf8(name): _as_utf8(value) for name, value in attributes.items()}
                features.attributes.append(features.packed(attributes))
    if len(features.attributes) != len(features.shapes):
        raise DebrislabError(f"{label} has shapes without attributes: it is damaged. Export it again.")
    return features


def _values_of(column: Any) -> list[Any]:
    """A coded value is given by its meaning. Counties' tables also hold codes that have none."""
    if not hasattr(column, "dictionary"):
        return list(column.to_pylist())
    meanings = dict(enumerate(column.dictionary.to_pylist()))
    return [meanings.get(code) or code for code in column.indices.to_pylist()]


def _as_utf8(value: Any) -> Any:
    return value.encode("latin-1").decode(errors="ignore") if isinstance(value, str) else value


def _kml_layers(file: File, stack: ExitStack) -> Iterator[Listed]:
    yield Listed(file.stem, lambda: read_kml(file))


def _kmz_layers(file: File, stack: ExitStack) -> Iterator[Listed]:
    copy = _copied({"layer.kmz": file}, stack, file.name) / "layer.kmz"
    documents = list(_zipped(copy, file.name, [".kml"], stack))
    for document in documents:
        # The only one is always called doc.kml.
        yield Listed(file.stem if len(documents) == 1 else document.stem, partial(read_kml, document))


def _zip_layers(file: File, stack: ExitStack) -> Iterator[Listed]:
    # A .json in a zip is a portal's metadata, and KML beside other layers is a preview of them.
    members = list(_zipped(cast(Path, file), file.name, [*_ZIPPED, *_KML], stack))
    exact = [member for member in members if member.suffix.lower() in _ZIPPED]
    for member in exact or members:
        if member.name.lower() == GEODATABASE_CATALOGUE:
            yield from _geodatabase_layers(_folder_of(member), stack)
        elif member.suffix.lower() in FORMATS:
            yield from FORMATS[member.suffix.lower()](member, stack)


def _zipped(path: Path, label: str, suffixes: Collection[str], stack: ExitStack) -> Iterator[File]:
    archive = stack.enter_context(zipfile.ZipFile(path))
    members = archive.infolist()
    if len(members) > MAX_ZIPPED_FILES or sum(member.file_size for member in members) > 4 * MAX_BYTES:
        raise DebrislabError(f"{label} holds too much to search for layers. Zip only the layer's own files.")
    for member in members:
        file = zipfile.Path(archive, member.filename)
        # macOS adds a "._" twin of each file.
        if file.suffix.lower() in suffixes and not file.name.startswith("._") and not member.is_dir():
            yield file


FORMATS: dict[str, Callable[[File, ExitStack], Iterator[Listed]]] = {
    ".geojson": _geojson_layers,
    ".json": _geojson_layers,
    ".gpkg": _geopackage_layers,
    ".shp": _shapefile_layers,
    ".kml": _kml_layers,
    ".kmz": _kmz_layers,
    ".gdb": _geodatabase_layers,
    ".zip": _zip_layers,
}
"""The layers of a file can be read while the stack is open."""
