"""Where a map's pixels lie, and how much ground they truly cover."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pyproj
from numpy.typing import ArrayLike, NDArray

from debrislab.maps.raster.blocks import Block, BlockGrid
from imagery.files.crs import LONLAT, transformer

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Bounds = tuple[float, float, float, float]
"""(west, south, east, north)."""


@cache
def _projection(epsg: int) -> pyproj.Proj:
    return pyproj.Proj(f"EPSG:{epsg}")


def lonlat(epsg: int, east: ArrayLike, north: ArrayLike) -> tuple[Floats, Floats]:
    longitude, latitude = _projection(epsg)(east, north, inverse=True)
    return np.asarray(longitude), np.asarray(latitude)


def lonlat_bounds(epsg: int, bounds: Bounds) -> Bounds:
    """West is greater than east across the antimeridian."""
    return transformer(f"EPSG:{epsg}", LONLAT).transform_bounds(*bounds)


def ground_scale(epsg: int, east: ArrayLike, north: ArrayLike) -> Floats:
    """Square metres on the WGS 84 ellipsoid for each square metre of the map at these places."""
    return np.asarray(1 / _projection(epsg).get_factors(*lonlat(epsg, east, north)).areal_scale)


def pixel_m2(grid: BlockGrid, block: Block) -> float:
    """At the block's middle. Within a block it varies by a few parts in a million."""
    west, south, east, north = grid.bounds(block)
    return grid.meters_per_pixel**2 * float(ground_scale(grid.epsg, (west + east) / 2, (south + north) / 2))


def pixel_centres(grid: BlockGrid, block: Block) -> tuple[Floats, Floats]:
    """The eastings of the block's columns of pixels, and the northings of its rows.

    A hair to the south-east, so that rounding does not decide for a centre that lies on an edge.
    """
    (left, top), steps = grid.corner(block), np.arange(grid.block_pixels) + 0.500001
    return (left + steps) * grid.meters_per_pixel, -(top + steps) * grid.meters_per_pixel


def extent_of(grid: BlockGrid, blocks: Sequence[Block]) -> Bounds:
    columns, rows = zip(*blocks, strict=True)
    return grid.bounds((min(columns), min(rows)))[:2] + grid.bounds((max(columns), max(rows)))[2:]
