"""The bytes of a cloud-optimised GeoTIFF of one 8-bit band with a colour table.

GDAL's COG driver visits every tile of a raster's bounding box to build overviews, even with SPARSE_OK: for
two blocks 100 km apart that is half a million tiles. This writer handles only the tiles that it is given; the
others are absent, and read as no data.
The layout is that of GDAL's COG driver, in BigTIFF.
"""

import struct
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from consensus.classes import NO_DATA, Mask

Tile = tuple[int, int, int]
"""(level, row, column). Level 0 has the full resolution, and each next one half of the last."""
Tag = tuple[int, int, ArrayLike]
"""(code, type, values)."""

ASCII, SHORT, LONG, DOUBLE, LONG8 = 2, 3, 4, 12, 16
_DTYPES = {ASCII: "u1", SHORT: "<u2", LONG: "<u4", DOUBLE: "<f8", LONG8: "<u8"}
_PROMISES = (
    b"LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n"
    b"BLOCK_TRAILER=LAST_4_BYTES_REPEATED\nKNOWN_INCOMPATIBLE_EDITION=NO\n "
)
_PREAMBLE = b"GDAL_STRUCTURAL_METADATA_SIZE=%06d bytes\n%s" % (len(_PROMISES), _PROMISES)
_FIRST_DIRECTORY = 16 + len(_PREAMBLE) + len(_PREAMBLE) % 2
_LEADER = _TRAILER = 4


@dataclass(frozen=True)
class RasterShape:
    width: int
    height: int
    """Both can be halved for each further level."""
    levels: int
    tile_pixels: int
    epsg: int
    west: float
    north: float
    meters_per_pixel: float

    def tiles(self, level: int) -> tuple[int, int]:
        """How many rows and columns of tiles the level has."""
        side = self.tile_pixels << level
        return -(-self.height // side), -(-self.width // side)


class CogWriter:
    """Takes tiles in any order, and keeps them compressed in `spool` until the file can be laid out."""

    def __init__(self, shape: RasterShape, colours: Mapping[int, Sequence[int]], spool: BinaryIO) -> None:
        self._shape, self._colours, self._spool = shape, colours, spool
        self._spooled: dict[Tile, tuple[int, int]] = {}

    def add(self, tile: Tile, values: Mask) -> None:
        self._spooled[tile] = self._spool.tell(), self._spool.write(zlib.compress(values.tobytes()))

    def write(self, file: BinaryIO) -> None:
        order = sorted(self._spooled, key=lambda tile: (-tile[0], tile))
        # The directories have the same length whatever the offsets in them are.
        file.write(self._head(order, len(self._head([], 0))))
        for tile in order:
            start, size = self._spooled[tile]
            self._spool.seek(start)
            packed = self._spool.read(size)
            file.write(struct.pack("<I", size) + packed + packed[-_TRAILER:])

    def _head(self, order: Sequence[Tile], offset: int) -> bytes:
        """All that comes before the tiles, which lie in `order` from `offset`."""
        levels = range(self._shape.levels)
        offsets = [np.zeros(self._shape.tiles(level), np.uint64) for level in levels]
        sizes = [np.zeros(self._shape.tiles(level), np.uint32) for level in levels]
        for tile in order:
            (level, row, column), (_, size) = tile, self._spooled[tile]
            offsets[level][row, column], sizes[level][row, column] = offset + _LEADER, size
            offset += _LEADER + size + _TRAILER
        start = struct.pack("<2sHHHQ", b"II", 43, 8, 0, _FIRST_DIRECTORY) + _PREAMBLE
        directories = [self._tags(level, offsets[level], sizes[level]) for level in levels]
        return start.ljust(_FIRST_DIRECTORY, b"\0") + _chained(directories)

    def _tags(self, level: int, offsets: ArrayLike, sizes: ArrayLike) -> list[Tag]:
        shape, palette = self._shape, np.zeros((256, 3), np.uint16)
        for value, colour in self._colours.items():
            palette[value] = np.multiply(colour, 257)
        # Projected, pixels are areas, and the EPSG code.
        geo_keys = [(1, 1, 0, 3), (1024, 0, 1, 1), (1025, 0, 1, 1), (3072, 0, 1, shape.epsg)]
        placement: list[Tag] = [
            (33550, DOUBLE, (shape.meters_per_pixel, shape.meters_per_pixel, 0)),  # ModelPixelScale
            (33922, DOUBLE, (0, 0, 0, shape.west, shape.north, 0)),  # ModelTiepoint
            (34735, SHORT, geo_keys),  # GeoKeyDirectory
        ]
        return [
            (254, LONG, int(level > 0)),  # NewSubfileType: an overview or not
            (256, LONG, shape.width >> level),  # ImageWidth
            (257, LONG, shape.height >> level),  # ImageLength
            (258, SHORT, 8),  # BitsPerSample
            (259, SHORT, 8),  # Compression: Deflate
            (262, SHORT, 3),  # PhotometricInterpretation: palette
            (277, SHORT, 1),  # SamplesPerPixel
            (320, SHORT, palette.T),  # ColorMap
            (322, SHORT, shape.tile_pixels),  # TileWidth
            (323, SHORT, shape.tile_pixels),  # TileLength
            (324, LONG8, offsets),  # TileOffsets
            (325, LONG, sizes),  # TileByteCounts
            *([] if level else placement),
            (42113, ASCII, list(b"%d\0" % NO_DATA)),  # GDAL_NODATA
        ]


def _chained(directories: Sequence[Sequence[Tag]]) -> bytes:
    """The directories one after the other, then the values that are too long to lie in them."""
    end = _FIRST_DIRECTORY + sum(16 + 20 * len(tags) for tags in directories)
    chain, long_values = bytearray(), bytearray()
    for tags in directories:
        chain += struct.pack("<Q", len(tags))
        for code, kind, values in tags:
            array = np.asarray(values, _DTYPES[kind])
            held = array.tobytes()
            if len(held) > 8:
                long_values += held
                held = struct.pack("<Q", end + len(long_values) - len(held))
            chain += struct.pack("<HHQ8s", code, kind, array.size, held)
        following = _FIRST_DIRECTORY + len(chain) + 8
        chain += struct.pack("<Q", following if following < end else 0)
    return bytes(chain + long_values)
