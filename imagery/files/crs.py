"""Coordinate systems, as people and files name them.

A user's text is never handed to PROJ's or GDAL's general parser, which would read a file or URL of that name.
"""

import re
from contextlib import suppress
from functools import cache

import numpy as np
import pyproj
import rasterio
import shapely
from numpy.typing import NDArray

from consensus.errors import DebrislabError

LONLAT = "EPSG:4326"
"""Longitude comes first, here and in every other CRS."""

_CODE = re.compile(r"(?:\S*[:/=])?(EPSG|ESRI|OGC)[:/\s]*(?:[0-9.]*[:/])?([0-9]{4,6}|CRS[0-9]{2})")
_HEIGHTS = re.compile(r"(?<=[0-9])(,CRS:|\+|&2=).*|(?<=CRS84)H$")
"""The second part of a compound CRS."""
MAX_CODE_LETTERS = 200
MIN_WRAP_DEGREES = 340
"""A shape that seems to span this much longitude may lie astride the 180th meridian instead."""


def code_in(name: str) -> str | None:
    """
    >>> [code_in(name) for name in ("epsg 2238", "urn:ogc:def:crs:EPSG::2238", "OGC:CRS84")]
    ['EPSG:2238', 'EPSG:2238', 'EPSG:4326']
    >>> code_in("http://www.opengis.net/def/crs/EPSG/0/2238"), code_in("+init=some-file:1")
    ('EPSG:2238', None)
    >>> code_in("urn:ogc:def:crs,crs:EPSG::2237,crs:EPSG::6360"), code_in("EPSG:2237+6360")
    ('EPSG:2237', 'EPSG:2237')
    """
    name = _HEIGHTS.sub("", name.strip().upper())
    if name.endswith("CRS84"):
        return LONLAT
    code = len(name) <= MAX_CODE_LETTERS and _CODE.fullmatch(name)
    return f"{code[1]}:{code[2]}" if code else None


def parse_crs(text: str) -> rasterio.CRS:
    """Of a raster: a code, an EPSG number, a PROJ string or WKT."""
    text = text.strip()
    fault = DebrislabError(f"--crs {text!r} is not a map coordinate system. Give a code such as EPSG:26915.")
    try:
        with rasterio.Env():  # Outside one, GDAL prints its errors.
            if code := code_in(f"EPSG:{text}" if text.isdecimal() else text):
                crs = rasterio.CRS.from_authority(*code.split(":"))
            elif text.startswith("+proj="):
                crs = rasterio.CRS.from_proj4(text)
            else:
                crs = rasterio.CRS.from_wkt(text)
    except ValueError as error:
        raise fault from error
    if not is_on_earth(crs):
        raise fault
    return crs


def known_crs(definition: str | None) -> pyproj.CRS | None:
    """Of shapes: from `code_in` or from GDAL. None unless it places them on the Earth."""
    with suppress(pyproj.exceptions.CRSError):
        crs = pyproj.CRS.from_user_input(definition)
        # A GeoPackage's layer without a CRS has one of this name.
        if is_on_earth(crs) and not crs.name.startswith("Undefined"):
            return crs
    return None


def is_on_earth(crs: rasterio.CRS | pyproj.CRS | None) -> bool:
    return crs is not None and bool(crs.is_projected or crs.is_geographic)


@cache
def transformer(source: pyproj.CRS | str, target: str) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(source, target, always_xy=True)


def projected(shapes: NDArray[np.object_], source: pyproj.CRS | str, target: str) -> NDArray[np.object_]:
    moved: NDArray[np.object_] = shapely.transform(
        shapes, transformer(source, target).transform, interleaved=False
    )
    return moved


def unwrapped(shapes: NDArray[np.object_]) -> NDArray[np.object_]:
    """Of shapes in degrees. One that lies astride the 180th meridian gets longitudes past 180.

    >>> lines = shapely.linestrings([[(179, 0), (-179, 0)], [(180, 0), (-180, 0)]])
    >>> unwrapped(lines).tolist()
    [<LINESTRING (179 0, 181 0)>, <LINESTRING (180 0, -180 0)>]
    """
    shapes, (west, _, east, _) = shapes.copy(), shapely.bounds(shapes).T
    for index in np.flatnonzero(east - west > MIN_WRAP_DEGREES):
        longitudes = shapely.get_coordinates(shapes[index])[:, 0]
        # One that goes round the world has points far from the meridian, or has them only on it.
        if (abs(longitudes) > 90).all() and (abs(longitudes) != 180).any():
            shapes[index] = shapely.transform(shapes[index], lambda x, y: (x % 360, y), interleaved=False)
    return shapes
