"""Writing photographs as PNG. Pillow tries every filter on each row: slower, and no smaller."""

import struct
import zlib

import numpy as np
from numpy.typing import NDArray

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_COLOUR_TYPES = {3: 2, 4: 6}
_AVERAGE_FILTER = 3


def encode_png(channels: NDArray[np.uint8]) -> bytes:
    """`channels` are (height, width, 3 or 4): RGB or RGBA."""
    height, width, count = channels.shape
    rows = np.full((height, 1 + width * count), _AVERAGE_FILTER, np.uint8)
    rows[:, 1:] = _residuals(channels).reshape(height, -1)
    # Photographs have few long repeats, so searching for them costs much and saves little.
    deflate = zlib.compressobj(1, strategy=zlib.Z_RLE)
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, _COLOUR_TYPES[count], 0, 0, 0),
        b"IDAT" + deflate.compress(rows.data) + deflate.flush(),
        b"IEND",
    )
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return _SIGNATURE + b"".join(framed)


def _residuals(channels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Each value less the mean of its left and upper neighbours (PNG specification, 9.3)."""
    sums = np.zeros(channels.shape, np.uint16)
    sums[1:] = channels[:-1]
    sums[:, 1:] += channels[:, :-1]
    return channels - (sums >> 1).astype(np.uint8)
