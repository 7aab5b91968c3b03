"""Masks that are not of 8 bits, as the numbers that they store.

Pillow reads for display: it stretches 2 and 4 bits to 255, and keeps only the high byte of 16-bit colour.
"""

import math
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import rasterio
from numpy.typing import NDArray
from PIL import Image
from rasterio._err import CPLE_BaseError
from rasterio.enums import ColorInterp
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from consensus.errors import DebrislabError
from imagery.images import subject_of, too_large

_PNG, _TIFFS = b"\x89PNG", (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_AND_TYPE = slice(24, 26)
_MISREAD_PNGS = {bytes(pair) for pair in ((2, 0), (4, 0), (16, 2), (16, 4), (16, 6))}
_WIDENING = 257
"""From 8 bits to 16, as image editors convert."""


def stored_values(
    source: Path | bytes, max_pixels: int, check_size: Callable[[int, int], None] | None
) -> tuple[Image.Image | None, int | None]:
    """The image, unless Pillow reads it as stored; and the value that a TIFF declares to be no data."""
    subject, start = subject_of(source), _start_of(source)
    is_tiff = start.startswith(_TIFFS)
    if not is_tiff and not (start.startswith(_PNG) and start[_PNG_DEPTH_AND_TYPE] in _MISREAD_PNGS):
        return None, None
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            # From memory, GDAL follows no sidecar.
            rasterio.MemoryFile(source.read_bytes() if isinstance(source, Path) else source) as file,
            file.open(driver="GTiff" if is_tiff else "PNG") as raster,
        ):
            if raster.width * raster.height > max_pixels:
                raise too_large(subject, max_pixels)
            if check_size:
                check_size(raster.width, raster.height)
            declared = (raster.nodata or 0) if is_tiff else 0
            # A GIS that burns polygons into a raster calls the background no data, which would erase it.
            is_value = declared and abs(declared) < 2**31 and float(declared).is_integer()
            no_data = int(declared) if is_value else None
            if _is_ordinary(raster):
                return None, no_data
            if math.prod(raster.block_shapes[0]) > max_pixels:
                raise too_large(subject, max_pixels)
            if raster.count > 4 or raster.dtypes[0].startswith("complex"):
                raise DebrislabError(f"{subject} is neither one channel nor RGB. Save its classes in one.")
            bands = raster.read()
    except (RasterioError, CPLE_BaseError, OSError, ValueError) as error:
        raise DebrislabError(f"{subject} cannot be read. Replace it with a whole copy.") from error
    if declared and no_data is None:  # NaN, or a number too large for an image.
        no_data = -1
        bands = np.where(np.isnan(bands) | (bands == declared), no_data, bands.astype(np.float64))
    return _as_image(bands, subject), no_data


def _start_of(source: Path | bytes) -> bytes:
    if isinstance(source, bytes):
        return source[: _PNG_DEPTH_AND_TYPE.stop]
    try:
        with source.open("rb") as file:
            return file.read(_PNG_DEPTH_AND_TYPE.stop)
    except OSError:
        return b""  # Opening it as an image names the cause.


def _is_ordinary(raster: rasterio.DatasetReader) -> bool:
    is_packed = "NBITS" in raster.tags(1, ns="IMAGE_STRUCTURE")
    is_inverted = "MINISWHITE" in raster.tags(ns="IMAGE_STRUCTURE")
    has_palette = raster.colorinterp[0] is ColorInterp.palette  # As any TIFF of one bit has.
    return raster.dtypes[0] == "uint8" and (has_palette or not (is_packed or is_inverted))


def _as_image(bands: NDArray[np.number], subject: str) -> Image.Image:
    has_alpha = len(bands) in (2, 4)
    colours = bands[:-1] * (bands[-1] > 0) if has_alpha else bands
    if len(bands) > 1 and colours.dtype == np.uint16 and not (colours % _WIDENING).any():
        colours = colours // _WIDENING
    if colours.dtype.kind != "f" and colours.min() >= 0 and colours.max() <= 255 and len(bands) > 1:
        channels = [*colours, *[255 * (bands[-1] > 0)] * has_alpha]
        return Image.fromarray(np.dstack(channels).astype(np.uint8))
    if not all(np.array_equal(channel, colours[0], equal_nan=True) for channel in colours[1:]):
        raise DebrislabError(f"{subject} holds colours that 8 bits cannot. Save it as an 8-bit PNG.")
    if colours.dtype.kind == "f":
        return Image.fromarray(colours[0].clip(-(2**31), 2**31).astype(np.float32))
    return Image.fromarray(colours[0].astype(np.float64).clip(-(2**31), 2**31 - 1).astype(np.int32))
