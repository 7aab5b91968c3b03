"""Reading a source's pixels in windows of bounded size."""

import math

import numpy as np
from PIL import Image
from rasterio.windows import Window

from imagery.images import Picture
from imagery.ingest.bands import read_colours
from imagery.ingest.collar import MARGIN, Collar
from imagery.ingest.errors import UnreadableRaster, changed
from imagery.ingest.hidden_damage import DeflateChecksums
from imagery.ingest.locations import Url
from imagery.ingest.rasters import Raster
from imagery.ingest.source import Source

Box = tuple[int, int, int, int]
"""(left, top, right, bottom) in pixels, the last two excluded."""

CHUNK_SIDE = 2560
MAX_OPEN_FILES = 12


class SourceReader:
    """A pixel comes out the same whichever window it is read in. Faults raise `UnreadableRaster`.

    A `rough` one is for comparing: it looks for no collar or holes, and takes a URL's overviews.
    """

    def __init__(self, source: Source, *, rough: bool = False) -> None:
        self.source = source
        self._takes_overviews = rough and isinstance(source.path, Url)
        self._raster = Raster(source.path)
        self._fault: UnreadableRaster | None = None
        file = self._raster.file
        if (file.size, file.version) != (source.size_bytes, source.version) and not source.is_unchanged():
            self.close()
            raise changed(source.path)
        kinds = (False, True) if source.white_corner else (False,)
        # On the edge of a single tile, a shadow or a roof would pass for a collar.
        holes_only = source.is_one_tile
        with self._raster.reading() as dataset:
            self._checksums = DeflateChecksums(dataset, file, source.path)
            self._collars = [
                Collar(dataset, source.bands, source.meters_per_pixel, white=white, holes_only=holes_only)
                for white in kinds
                if not rough
            ]

    def close(self) -> None:
        self._raster.close()

    def read(self, box: Box, step: int = 1) -> Picture:
        """The pixels in `box`, each square of `step` averaged into one."""
        left, top, right, bottom = box
        shape = (math.ceil((bottom - top) / step), math.ceil((right - left) / step))
        if self._takes_overviews:
            with self._raster.reading() as dataset:
                window = Window(left, top, right - left, bottom - top)
                colours, valid = read_colours(dataset, self.source.bands, window, shape)
            return Picture(np.stack(list(colours), axis=2), valid)
        picture = Picture(np.empty((*shape, 3), np.uint8), np.empty(shape, bool))
        side = max(1, CHUNK_SIDE // step) * step
        for y in range(top, bottom, side):
            for x in range(left, right, side):
                chunk = _reduced(self._read_chunk((x, y, min(x + side, right), min(y + side, bottom))), step)
                place = np.s_[
                    (y - top) // step : (y - top + side) // step,
                    (x - left) // step : (x - left + side) // step,
                ]
                # NumPy interleaves three planes several times faster one by one.
                for channel in range(3):
                    picture.pixels[place][..., channel] = chunk.pixels[..., channel]
                picture.valid[place] = chunk.valid
        return picture

    def _read_chunk(self, box: Box) -> Picture:
        left, top, right, bottom = box
        margin = MARGIN if self._collars else 0
        x, y = max(0, left - margin), max(0, top - margin)
        width = min(self.source.width, right + margin) - x
        height = min(self.source.height, bottom + margin) - y
        window = Window(x, y, width, height)
        if self._fault:
            raise self._fault
        try:
            with self._raster.reading() as dataset:
                colours, valid = read_colours(dataset, self.source.bands, window)
                if not isinstance(self.source.path, Url):  # It would be fetched twice.
                    self._checksums.check(window)
                for collar in self._collars:
                    if (found := collar.within(window, colours, valid)) is not None:
                        valid &= ~found
        except UnreadableRaster as error:
            self._fault = error  # GDAL keeps the pixels that it made up, and would not complain again.
            raise
        inner = np.s_[top - y : bottom - y, left - x : right - x]
        return Picture(np.moveaxis(colours, 0, 2)[inner], valid[inner])


class OpenReaders:
    """Keeps the files last used open, and no more."""

    def __init__(self) -> None:
        self._readers: dict[Source, SourceReader] = {}

    def __getitem__(self, source: Source) -> SourceReader:
        reader = self._readers.pop(source, None)
        if len(self._readers) == MAX_OPEN_FILES:
            self._readers.pop(next(iter(self._readers))).close()
        self._readers[source] = reader or SourceReader(source)
        return self._readers[source]

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].close()


def to_rgba(picture: Picture) -> Image.Image:
    """Pillow weighs colours by alpha when it shrinks an image, so no-data never darkens its neighbours."""
    planes = [*np.moveaxis(picture.pixels, 2, 0), picture.valid * np.uint8(255)]
    return Image.merge("RGBA", [Image.fromarray(plane) for plane in planes])


def from_rgba(image: Image.Image) -> Picture:
    rgba = np.asarray(image)
    return Picture(rgba[..., :3], rgba[..., 3] >= 128)


def _reduced(picture: Picture, step: int) -> Picture:
    return picture if step == 1 else from_rgba(to_rgba(picture).reduce(step))
