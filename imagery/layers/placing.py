"""From shapes in any CRS to valid ones in degrees."""

import numpy as np
import pyproj
import shapely
from numpy.typing import NDArray

from consensus.errors import DebrislabError
from imagery.files.crs import LONLAT, known_crs, projected, unwrapped

Shapes = NDArray[np.object_]

MAX_VERTICES = 30_000_000
STRAIGHT_METERS = 1000
STRAIGHT_DEGREES = 0.01
"""An edge up to these lengths is straight, to about a centimetre, in any usual CRS."""


def of_dimension(shapes: Shapes, dimension: int) -> Shapes:
    """Each one's polygons, or its lines. Empty where it has none."""
    join = shapely.MultiPolygon if dimension == 2 else shapely.MultiLineString
    for index in np.flatnonzero(shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION):
        parts = shapely.get_parts(shapes[index])
        while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():
            parts = shapely.get_parts(parts)
        shapes[index] = join(
            list(parts[(shapely.get_dimensions(parts) == dimension) & ~shapely.is_empty(parts)])
        )
    shapes[shapely.get_dimensions(shapes) != dimension] = join()
    return shapes


def in_degrees(shapes: Shapes, named_crs: str | None, label: str) -> Shapes:
    """One that lies astride the 180th meridian stays in one piece, with longitudes past 180."""
    if not (crs := known_crs(named_crs)):
        raise DebrislabError(
            f"{label} names no known CRS, so its shapes can't be placed. Set it in a GIS, and export again."
        )
    misplaced = DebrislabError(
        f"{label} has coordinates that are not on Earth in its CRS, {crs.name}. They may be in metres or "
        "feet, or have latitude before longitude. Set the right CRS in a GIS, and export it again."
    )
    limits = (360, 90.001) if crs.is_geographic else (1e9, 1e9)
    if not (abs(shapely.get_coordinates(shapes)) <= limits).all():
        raise misplaced
    shapes = shapely.force_2d(shapes)
    shapes, step = (unwrapped(shapes), STRAIGHT_DEGREES) if crs.is_geographic else (shapes, STRAIGHT_METERS)
    lengths = shapely.length(shapes)
    if shapely.get_num_coordinates(shapes).sum() + lengths.sum() / step > MAX_VERTICES:
        raise DebrislabError(f"{label} has over {MAX_VERTICES:,} vertices. Clip or simplify it first.")
    # A crossed ring is repaired first, as adding vertices to one would lose a part of it.
    shapes = repaired(shapes)
    shapes[lengths > step] = shapely.segmentize(shapes[lengths > step], step)
    try:
        shapes = projected(shapes, crs, LONLAT)
    except pyproj.exceptions.ProjError:
        raise misplaced from None
    if not np.isfinite(shapely.get_coordinates(shapes)).all():
        raise misplaced
    return repaired(unwrapped(shapes))


def repaired(shapes: Shapes) -> Shapes:
    """Ground that a shape encloses twice counts once."""
    broken = ~shapely.is_valid(shapes)
    shapes[broken] = shapely.make_valid(shapes[broken], method="structure", keep_collapsed=False)
    mixed = shapely.get_type_id(shapes) == shapely.GeometryType.GEOMETRYCOLLECTION
    shapes[mixed] = shapely.buffer(shapes[mixed], 0)
    return shapes
