"""Where on Earth a raster's pixels lie."""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyproj
from numpy.typing import ArrayLike, NDArray
from rasterio import warp
from rasterio.crs import CRS
from rasterio.io import DatasetReader

from consensus.errors import DebrislabError
from imagery.files.crs import LONLAT, is_on_earth, parse_crs
from imagery.ingest.local import archive_around, files_beside
from imagery.ingest.locations import Location
from imagery.ingest.packed_sidecars import placed_by_sidecars
from imagery.ingest.rasters import GDAL_ERRORS

Points = NDArray[np.float64]
"""(..., 2) of x and y."""

MAX_PIXEL_ASPECT = 8
MAX_PRJ_BYTES = 100_000


@dataclass(frozen=True)
class Placement:
    crs: str
    """As WKT."""
    transform: tuple[float, ...]
    """(a, b, c, d, e, f): x = a * column + b * row + c, and y = d * column + e * row + f."""

    def to_ground(self, pixels: ArrayLike, crs: str) -> Points:
        matrix = np.reshape(self.transform, (2, 3))
        return reproject(np.asarray(pixels) @ matrix[:, :2].T + matrix[:, 2], self.crs, crs)

    def to_pixels(self, points: ArrayLike, crs: str) -> Points:
        a, b, c, d, e, f = self.transform
        x, y = np.moveaxis(reproject(points, crs, self.crs) - (c, f), -1, 0)
        if turn := _turn(self.crs):
            x = x - turn * np.round(x / turn)
        determinant = a * e - b * d
        return np.stack([(e * x - b * y) / determinant, (a * y - d * x) / determinant], axis=-1)

    def pixel_sides(self, pixel: tuple[float, float], crs: str) -> tuple[float, float]:
        """The shorter and the longer side of a pixel, in the units of `crs`."""
        corner, *others = self.to_ground(np.add(pixel, [(0, 0), (1, 0), (0, 1)]), crs)
        shorter, longer = sorted(math.dist(corner, other) for other in others)
        return shorter, longer


def reproject(points: ArrayLike, source_crs: str, target_crs: str) -> Points:
    xy = np.asarray(points, np.float64)
    moved = warp.transform(source_crs, target_crs, xy[..., 0].ravel(), xy[..., 1].ravel())
    return np.transpose(moved).reshape(xy.shape)


def utm_epsg(lon: float, lat: float) -> int:
    """
    >>> utm_epsg(-94.5, 37.1), utm_epsg(151.2, -33.9)
    (32615, 32756)
    """
    return (32601 if lat >= 0 else 32701) + int((lon + 180) % 360 // 6)


def find_placement(
    dataset: DatasetReader, path: Location, crs: str | None, gsd: float | None
) -> Placement | None:
    """None for a plain image. `crs` and `gsd` serve only a file that records no CRS itself."""
    is_placed = not dataset.transform.is_identity or dataset.gcps[0]
    if not is_placed and isinstance(path, Path) and archive_around(path):
        with placed_by_sidecars(path) as stand_in:
            if not stand_in.transform.is_identity or stand_in.gcps[0] or stand_in.rpcs:
                return _placement(stand_in, dataset.crs or stand_in.crs, path, crs, gsd)
    return _placement(dataset, dataset.crs, path, crs, gsd)


def _placement(
    dataset: DatasetReader, recorded: CRS | None, path: Location, crs: str | None, gsd: float | None
) -> Placement | None:
    if dataset.transform.is_identity:
        if (dataset.gcps[0] or dataset.rpcs) and gsd is None:
            raise DebrislabError(
                f"{path} is placed by control points, not on a map grid. Warp it first (gdalwarp, or QGIS), "
                "or ingest it as a plain image, with its metres per pixel as --gsd."
            )
        return None
    found = recorded if is_on_earth(recorded) else _read_prj(path) or (parse_crs(crs) if crs else None)
    if found is not None:
        return Placement(found.to_wkt(version="WKT2_2019"), tuple(dataset.transform)[:6])
    if gsd is None:
        raise DebrislabError(
            f"{path} has map coordinates but does not say in which coordinate system. Give it with --crs "
            "(such as --crs EPSG:26915), or ingest it as a plain image, with its metres per pixel as --gsd."
        )
    return None


def measure(placement: Placement, centre: tuple[float, float], path: Location) -> tuple[float, float]:
    """The shorter and the longer side of the centre pixel, in ground metres."""
    fault = DebrislabError(
        f"{path} has coordinates that make no sense in its coordinate system. "
        "Correct its georeferencing, or the --crs given for it."
    )
    a, b, _, d, e, _ = placement.transform
    try:
        lon, lat = placement.to_ground(centre, LONLAT)
        if not (abs(lon) <= 360 and abs(lat) <= 90 and a * e != b * d):
            raise fault
        shorter, longer = placement.pixel_sides(centre, f"EPSG:{utm_epsg(lon, lat)}")
    except GDAL_ERRORS as error:
        raise fault from error
    if not 0 < longer <= MAX_PIXEL_ASPECT * shorter < math.inf:
        raise fault
    return shorter, longer


@cache
def _turn(wkt: str) -> float | None:
    """How far x runs once around the Earth, where a file may carry on past the antimeridian."""
    crs = pyproj.CRS(wkt).to_2d()
    if crs.is_geographic:
        return math.tau / crs.axis_info[0].unit_conversion_factor
    if CRS.from_wkt(wkt).to_dict().get("proj") != "merc":
        return None
    eastings, _ = pyproj.Proj(crs)([0, 1, 2], [0, 0, 0])
    return 360 * float(np.abs(np.diff(eastings)).min())


def _read_prj(path: Location) -> CRS | None:
    """ArcGIS keeps the CRS of a world file in a `.prj` beside it, which GDAL does not read."""
    if not isinstance(path, Path):
        return None
    for prj in files_beside(path, [f"{path.stem}.prj"]).values():
        text = prj.fetch(0, MAX_PRJ_BYTES).decode("utf-8-sig", errors="replace")
        with suppress(DebrislabError):
            return parse_crs(text)
    return None
