"""Opening raster files through GDAL, confined to the file itself."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError, RasterioIOError
from rasterio.io import DatasetReader

from consensus.errors import DebrislabError

DRIVERS = ("GTiff", "JPEG", "PNG", "JP2OpenJPEG", "WEBP", "BMP")
"""Formats that hold their own pixels. Others, such as VRT, can name any file or URL."""
GDAL_ERRORS = (RasterioError, CPLE_BaseError)

MAX_SIDE = 200_000
MAX_PIXELS = 10**10
MAX_BANDS = 32
MAX_BLOCK_VALUES = 2**28
CACHE_BYTES = 256 * 2**20
"""Holds one row of blocks of a 20,000 px file stored in strips, so that each strip is decoded once."""


class UnreadableRaster(DebrislabError):
    """Its message names the file."""


@contextmanager
def reading(path: Path, *, sidecars: bool = False) -> Iterator[None]:
    """Surrounds every use of a raster, and turns GDAL's errors into one that names `path`.

    GDAL opens `.ovr` and `.msk` sidecars with any driver, so sidecars are hidden whenever pixels are read.
    """
    try:
        with rasterio.Env(
            GDAL_DISABLE_READDIR_ON_OPEN="FALSE" if sidecars else "EMPTY_DIR",
            GDAL_CACHEMAX=CACHE_BYTES,
            # The faster path returns made-up pixels for a truncated PNG.
            GDAL_PNG_WHOLE_IMAGE_OPTIM="NO",
        ):
            yield
    except PermissionError as error:
        raise UnreadableRaster(f"{path} cannot be read ({error.strerror}). Check its permissions.") from error
    except (*GDAL_ERRORS, OSError, UnicodeError) as error:
        raise UnreadableRaster(
            f"{path} is truncated or damaged ({error.__cause__ or error}). Download or copy it again."
        ) from error


def open_raster(path: Path) -> DatasetReader:
    """Call it inside `reading`."""
    dataset = _open_with_plain_driver(path)
    if fault := _refusal(dataset):
        dataset.close()
        raise UnreadableRaster(f"{path} {fault}")
    return dataset


def _open_with_plain_driver(path: Path) -> DatasetReader:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        for driver in DRIVERS:
            with suppress(RasterioIOError):
                return rasterio.open(path.absolute(), driver=driver)
    raise UnreadableRaster(
        f"{path} is not a readable TIFF, JPEG, PNG, JPEG 2000, WebP or BMP image; it may be truncated. "
        "Download it again, or convert it to GeoTIFF."
    )


def _refusal(dataset: DatasetReader) -> str | None:
    if "OVERVIEW_FILE" in map(str.upper, dataset.tags(ns="OVERVIEWS")):
        return "refers to another file for its overviews. Save it as a self-contained GeoTIFF."
    if max(dataset.shape) > MAX_SIDE or dataset.width * dataset.height > MAX_PIXELS:
        return (
            f"is {dataset.width:,} x {dataset.height:,} px, over the limit of {MAX_SIDE:,} px a side "
            f"and {MAX_PIXELS:,} in all. Split it into several files."
        )
    if not 1 <= dataset.count <= MAX_BANDS or dataset.dtypes[0].startswith("complex"):
        return f"has {dataset.count} bands that do not make a picture. Save its red, green and blue bands."
    block_height, block_width = dataset.block_shapes[0]
    if block_height * block_width * dataset.count > MAX_BLOCK_VALUES:
        return "is stored in blocks too large to read in pieces. Save it as a tiled GeoTIFF."
    return None
