"""Opening raster files through GDAL, confined to the file itself."""

import io
import logging
import math
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import Context
from pathlib import Path
from weakref import WeakSet

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import NotGeoreferencedWarning, RasterioError, RasterioIOError
from rasterio.io import DatasetReader

from imagery.ingest.archives import Member
from imagery.ingest.byte_files import DiskFile
from imagery.ingest.errors import UnreadableRaster, damaged, unreadable
from imagery.ingest.hidden_damage import LOST_JPEG_DATA
from imagery.ingest.local import LocalFile, mask_beside, open_local
from imagery.ingest.locations import Location, Url
from imagery.ingest.masked import Masked
from imagery.ingest.opener import STEM_IN_GDAL, Opener, raising_faults
from imagery.ingest.packed_sidecars import packed_sidecars
from imagery.ingest.remote import RemoteFile

DRIVERS = ("GTiff", "JPEG", "PNG", "JP2OpenJPEG", "WEBP", "BMP")
"""Formats that hold their own pixels. Others, such as VRT, can name any file or URL."""
GDAL_ERRORS = (RasterioError, CPLE_BaseError)

MAX_SIDE = 1_000_000
MAX_STRIP_WIDTH = 200_000
"""Wider strips overflow the cache by far, and would be decoded again for each window."""
MAX_PIXELS = 5 * 10**11
MAX_BANDS = 32
MAX_BLOCKS = 10**7
MAX_BLOCK_BYTES = 256 * 2**20
CACHE_BYTES = (64 * 2**20, 768 * 2**20)
"""The least and the most that GDAL keeps of decoded blocks."""
CACHED_ROWS = 3500

_MADE_UP_PIXELS = re.compile(
    rf"{LOST_JPEG_DATA}|Discarding \d+ bytes"
    r"|(?<=JPEGLib:)Corrupt JPEG data: ([3-9]|\d\d+) extraneous bytes before marker 0xd[0-79]",
    re.IGNORECASE,
)
"""Warnings of libjpeg, of PackBits, and of more left over in a TIFF's JPEG block than padding explains."""
_open_rasters: WeakSet["Raster"] = WeakSet()
_open_rasters_lock = threading.Lock()


class Raster:
    """One open file, with its `.msk` mask. Every fault in either raises `UnreadableRaster`.

    GDAL opens `.ovr` and `.msk` sidecars with any driver, so `sidecars` are for reading the header only.
    """

    def __init__(self, path: Location, *, sidecars: bool = False) -> None:
        self.path = path
        self._sidecars = sidecars and isinstance(path, Path)
        self._openers: list[Opener] = []
        # rasterio keeps an opener in the context of the thread that opened it, and needs it whenever GDAL
        # looks for a file or closes one.
        self._context = Context()
        self._to_close = ExitStack()
        self._dataset: DatasetReader = None
        self.cache_bytes = 0
        try:
            with self.reading():
                self.file: RemoteFile | LocalFile = (
                    self._to_close.enter_context(closing(RemoteFile(path)))
                    if isinstance(path, Url)
                    else open_local(path)
                )
                self._dataset = self._open_image()
                if isinstance(path, Path) and not sidecars and (mask_file := mask_beside(path)):
                    self._dataset = self._with_mask(mask_file)
        except BaseException:
            self.close()
            raise
        self.cache_bytes = _cache_bytes(self._dataset, remote=isinstance(path, Url))
        with _open_rasters_lock:
            _open_rasters.add(self)

    def close(self) -> None:
        self.cache_bytes = 0
        self._context.run(self._to_close.close)

    @contextmanager
    def reading(self) -> Iterator[DatasetReader]:
        """Surrounds every use of the dataset."""
        with _open_rasters_lock:
            cache_bytes = max([CACHE_BYTES[0], *(raster.cache_bytes for raster in _open_rasters)])
        settings = rasterio.Env(
            GDAL_DISABLE_READDIR_ON_OPEN="FALSE" if self._sidecars else "EMPTY_DIR",
            GDAL_CACHEMAX=cache_bytes,
            # The faster path returns made-up pixels for a truncated PNG.
            GDAL_PNG_WHOLE_IMAGE_OPTIM="NO",
        )
        try:
            with (
                raising_faults(self._openers),
                settings,
                _variables_of(self._context),
                _gdal_warnings() as warned,
            ):
                yield self._dataset
            if warning := _MADE_UP_PIXELS.search(warned.getvalue()):
                raise damaged(self.path, f"its decoder says: {warning[0]}")
        except (PermissionError, FileNotFoundError) as error:
            raise unreadable(self.path, error) from error
        except (*GDAL_ERRORS, OSError, UnicodeError) as error:
            raise damaged(self.path, error.__cause__ or error) from error

    def _open_image(self) -> DatasetReader:
        dataset = self._open(self.file, ("GTiff",) if isinstance(self.path, Url) else DRIVERS)
        if dataset is None and isinstance(self.path, Url):
            raise damaged(self.path, "its header cannot be read")
        if dataset is None:
            raise UnreadableRaster(
                self.path,
                "is not a readable TIFF, JPEG, PNG, JPEG 2000, WebP or BMP image; it may be truncated. "
                "Download it again, or convert it to GeoTIFF.",
            )
        if fault := _refusal(dataset, self.file.size):
            raise UnreadableRaster(self.path, fault)
        return dataset

    def _with_mask(self, file: LocalFile) -> Masked:
        mask = self._open(file, ("GTiff",))
        if mask is None or mask.shape != self._dataset.shape or _refusal(mask, file.size):
            raise UnreadableRaster(
                self.path,
                f"has a mask, {file.path.name}, that is no whole TIFF of the image's size. "
                "Get a whole copy of the mask, or remove it.",
            )
        return Masked(self._dataset, mask)

    def _open(self, file: RemoteFile | LocalFile, drivers: Sequence[str]) -> DatasetReader | None:
        opener = None
        if isinstance(file, DiskFile):
            name = file.path.absolute()
        else:
            suffix = ".tif" if isinstance(file, RemoteFile) else file.path.suffix.lower()
            shown = [f"{suffix}.aux.xml"] if self._sidecars else []
            sidecars = packed_sidecars(file.path, shown) if isinstance(file, Member) else {}
            name, opener = Path(STEM_IN_GDAL + suffix), Opener({suffix: file, **sidecars})
            self._openers.append(opener)
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            for driver in drivers:
                with suppress(RasterioIOError):
                    dataset = self._context.run(rasterio.open, name, driver=driver, opener=opener)
                    self._to_close.callback(dataset.close)
                    return dataset
        return None


@contextmanager
def _variables_of(context: Context) -> Iterator[None]:
    with ExitStack() as restored:
        for variable, value in context.items():
            restored.callback(variable.reset, variable.set(value))
        yield


@contextmanager
def _gdal_warnings() -> Iterator[io.StringIO]:
    """What GDAL warns of in this thread, which rasterio only logs."""
    text, thread = io.StringIO(), threading.get_ident()
    handler = logging.StreamHandler(text)
    handler.addFilter(lambda record: record.thread == thread)
    logger = logging.getLogger("rasterio._err")
    logger.setLevel(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield text
    finally:
        logger.removeHandler(handler)


def _pixel_bytes(dataset: DatasetReader) -> int:
    return int(dataset.count * np.dtype(dataset.dtypes[0]).itemsize)


def _cache_bytes(dataset: DatasetReader, *, remote: bool) -> int:
    """Room for one row of windows across the file, where a strip or a download would be done over."""
    if remote or dataset.block_shapes[0][1] >= dataset.width:
        return int(min(CACHE_BYTES[1], dataset.width * _pixel_bytes(dataset) * CACHED_ROWS))
    return 0


def _refusal(dataset: DatasetReader, size_bytes: int) -> str | None:
    if "OVERVIEW_FILE" in map(str.upper, dataset.tags(ns="OVERVIEWS")):
        return "refers to another file for its overviews. Save it as a self-contained GeoTIFF."
    if max(dataset.shape) > MAX_SIDE or dataset.width * dataset.height > MAX_PIXELS:
        return (
            f"is {dataset.width:,} x {dataset.height:,} px, over the limit of {MAX_SIDE:,} px a side "
            f"and {MAX_PIXELS:,} in all. Split it into several files."
        )
    if not 1 <= dataset.count <= MAX_BANDS or dataset.dtypes[0].startswith("complex"):
        return f"has {dataset.count} bands that do not make a picture. Save its red, green and blue bands."
    # A WebP image is decoded whole, whatever blocks it is said to have.
    block_pixels = math.prod(dataset.shape if dataset.driver == "WEBP" else dataset.block_shapes[0])
    if block_pixels * _pixel_bytes(dataset) > MAX_BLOCK_BYTES:
        return "is stored in blocks too large to read in pieces. Save it as a tiled GeoTIFF."
    if dataset.block_shapes[0][1] > MAX_STRIP_WIDTH:
        return f"is stored in strips of over {MAX_STRIP_WIDTH:,} px, the limit. Save it as a tiled GeoTIFF."
    blocks = dataset.width * dataset.height // block_pixels
    if blocks > MAX_BLOCKS:
        return f"is stored in more than {MAX_BLOCKS:,} blocks. Save it as a GeoTIFF with 512 px tiles."
    if blocks > max(size_bytes, MAX_SIDE):
        return f"is truncated: {size_bytes:,} bytes cannot index {blocks:,} blocks. Get a whole copy of it."
    return None
