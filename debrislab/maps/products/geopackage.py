"""debris.gpkg, written in batches."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from consensus.classes import DEBRIS_CLASSES
from consensus.errors import DebrislabError
from debrislab.maps.products.cells import CELL_METERS, Cells, area_columns
from debrislab.maps.products.polygons import Polygons, Shapes
from debrislab.maps.products.styles import DEBRIS_STYLE, GRID_STYLE, ZONES_STYLE
from imagery.files.atomic import scratch_folder
from imagery.files.crs import LONLAT, projected
from imagery.layers.placing import repaired

Columns = dict[str, NDArray[Any]]

BATCH_VERTICES = 200_000
VERSION = "1.2"
"""The GDAL in many QGIS installations warns of anything newer."""
CLASS_KEYS = {debris_class.value: debris_class.key for debris_class in DEBRIS_CLASSES}


class GeoPackage:
    def __init__(self, path: Path, crs: str) -> None:
        self._debris, self._grid = _Layer(path, "debris", crs), _Layer(path, "grid", crs)
        self._path, self._crs = path, crs
        self.polygons = 0
        self.styles = {"debris": DEBRIS_STYLE, "grid": GRID_STYLE}
        """For QGIS, by the layer's name."""

    def add_polygons(self, polygons: Polygons) -> None:
        count = len(polygons.shapes)
        self.polygons += count
        columns = {
            "class": np.full(count, polygons.value, np.int32),
            "density": np.full(count, CLASS_KEYS[polygons.value], object),
            "area_m2": polygons.m2.round(4),
        }
        self._debris.add(polygons.shapes, columns)

    def add_cells(self, cells: Cells) -> None:
        squares = shapely.box(*(np.c_[cells.places, cells.places + 1] * CELL_METERS).T)
        self._grid.add(squares, area_columns(cells.m2))

    def add_zones(self, name: str, in_degrees: Shapes, columns: Columns) -> None:
        """A zone has no shape here if it lies where the map's CRS can't place it."""
        self.flush()  # The layers are listed in the order in which they were begun.
        shapes = projected(in_degrees, LONLAT, self._crs)
        points, owners = shapely.get_coordinates(shapes, return_index=True)
        shapes[owners[~np.isfinite(points).all(axis=1)]] = shapely.Polygon()
        shapes = repaired(shapes)
        shapes[shapely.is_empty(shapes)] = None
        self.styles[name] = ZONES_STYLE
        layer = _Layer(self._path, name, self._crs, "MultiPolygon")
        layer.add(shapes, columns)
        layer.flush()

    def layer(self, name: str, style: str, geometry_type: str = "Polygon") -> "_Layer":
        """A further one, in the map's CRS. The caller flushes it."""
        self.flush()
        self.styles[name] = style
        return _Layer(self._path, name, self._crs, geometry_type)

    def flush(self) -> None:
        self._debris.flush()
        self._grid.flush()


@contextmanager
def writing_geopackage(path: Path, crs: str) -> Iterator[GeoPackage]:
    # pyogrio takes a "!" in a folder's name for the end of an archive's name.
    beside = Path(tempfile.gettempdir(), path.name) if "!" in str(path.absolute()) else path.absolute()
    with scratch_folder(beside) as scratch:
        package = GeoPackage(scratch / path.name, crs)
        yield package
        package.flush()
        _write_styles(scratch / path.name, package.styles)
        shutil.move(scratch / path.name, path)


def _write_styles(path: Path, styles: dict[str, str]) -> None:
    """In the table where QGIS saves a layer's default style."""
    import pyogrio

    names, blank = list(styles), [""] * len(styles)
    texts = {"f_table_catalog": blank, "f_table_schema": blank, "f_table_name": names}
    texts |= {
        "f_geometry_column": ["geom"] * len(names),
        "styleName": names,
        "styleQML": list(styles.values()),
    }
    texts |= dict.fromkeys(("styleSLD", "description", "owner", "ui"), blank)
    columns: Columns = {name: np.array(values, object) for name, values in texts.items()}
    columns |= {
        "useAsDefault": np.ones(len(names), bool),
        "update_time": np.full(len(names), "NaT", "M8[ms]"),
    }
    with _explained(path):
        pyogrio.raw.write(
            path, None, list(columns.values()), list(columns), layer="layer_styles", append=True
        )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    import pyogrio

    try:
        yield
    except (pyogrio.errors.DataLayerError, pyogrio.errors.DataSourceError) as error:
        raise DebrislabError(
            f"{path.name} could not be written ({error}). Free some disk space, and map again."
        ) from error


class _Layer:
    def __init__(self, path: Path, name: str, crs: str, geometry_type: str = "Polygon") -> None:
        self._path, self._name, self._crs, self._geometry_type = path, name, crs, geometry_type
        self._waiting: list[tuple[Shapes, Columns]] = []
        self._vertices = 0

    def add(self, shapes: Shapes, columns: Columns) -> None:
        if self._vertices > BATCH_VERTICES:
            self.flush()
        # An empty first part still gives the layer its columns.
        if len(shapes) or not self._waiting:
            self._waiting.append((shapely.to_wkb(shapes), columns))
            self._vertices += int(shapely.get_num_coordinates(shapes).sum())

    def flush(self) -> None:
        import pyogrio  # Only now, as it loads pandas, which would slow the start of the server.

        if not self._waiting:
            return
        geometries, parts = zip(*self._waiting, strict=True)
        fields = [np.ma.concatenate([part[name] for part in parts]) for name in parts[0]]
        with _explained(self._path):
            pyogrio.raw.write(
                self._path,
                np.concatenate(geometries),
                [field.data for field in fields],
                list(parts[0]),
                [np.ma.getmaskarray(field) for field in fields],
                layer=self._name,
                driver="GPKG",
                geometry_type=self._geometry_type,
                promote_to_multi=self._geometry_type.startswith("Multi"),
                crs=self._crs,
                append=self._path.exists(),
                dataset_options={"VERSION": VERSION},
            )
        self._waiting, self._vertices = [], 0
